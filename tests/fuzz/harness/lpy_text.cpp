// A chain as the text of an `.lpy` file.

#include <set>
#include <span>
#include <utility>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "model.hpp"

namespace loopwright::fuzz {
namespace {

using Kind = Term::Kind;
using Words = std::set<std::string>;

std::string text_of(const Term& term);

std::string operand_text(const Term& term) {
  const bool is_compound = term.kind == Kind::binary || term.kind == Kind::select || term.value < 0;
  return is_compound ? "(" + text_of(term) + ")" : text_of(term);
}

std::string text_of(const Term& term) {
  const std::vector<Term>& parts = term.operands;
  switch (term.kind) {
    case Kind::constant:
      return std::to_string(term.value);
    case Kind::name:
      return term.word;
    case Kind::load:
      return parts.empty() ? term.word : fmt::format("{}[{}]", term.word, join(parts, ", ", text_of));
    case Kind::binary:
      if (term.word == "min" || term.word == "max")
        return fmt::format("{}imum({})", term.word, join(parts, ", ", text_of));
      return fmt::format("{} {} {}", operand_text(parts[0]), term.word, operand_text(parts[1]));
    case Kind::select:
      return fmt::format("{} if {} else {}", operand_text(parts[1]), text_of(parts[0]), operand_text(parts[2]));
    case Kind::reduce:
      return fmt::format("{}({}, {})", term.word, parts[0].word, text_of(parts[3]));
    case Kind::invoke:
      break;
  }
  return fmt::format("{}({})", term.word, text_of(parts[0]));
}

std::string domain_line(const std::string& iname, const Term& first, const Term& end) {
  return fmt::format("    domain <[{0}]: {1} <= {0} < {2}>\n", iname, text_of(first), text_of(end));
}

/// A call's value as its function sees it: each load is a parameter, and is added to `passed`.
Term inside_function(Term term, const Node& call, std::vector<Term>& passed) {
  if (term.kind == Kind::name) return name(inner_iname_of(call));
  if (term.kind == Kind::load) {
    passed.push_back(std::move(term));
    return {Kind::load, fmt::format("given{}", passed.size()), {name(inner_iname_of(call))}};
  }
  for (Term& operand : term.operands) operand = inside_function(std::move(operand), call, passed);
  return term;
}

class Writer {
 public:
  Writer(const Chain& chain, std::span<const Node> body) : chain_(chain) {
    for (const Rule& rule : chain_.rules)
      line(1, fmt::format("{}({}) := {}", rule.name, rule.parameter, text_of(rule.body)));
    write(body, 1, {});
  }

  std::string kernel(std::string_view name) const {
    std::string arguments = "    arg n, m: int32\n";
    for (const auto& [array, extents] : chain_.arrays) {
      arguments += fmt::format("    arg {}: int32[{}]{}\n", array, join(extents, ", ", text_of),
                               array == atomic_array ? ", for_atomic=True" : "");
    }
    return fmt::format("{}kernel {}\n{}    assume n, m >= 0\n{}{}end\n", functions_, name, domains_, arguments, lines_);
  }

  /// The `data_flow` of a fusion: the arrays that this kernel writes and `reader` reads.
  std::string flow_to(const Writer& reader) const {
    Words flows;
    for (const Written& own : earlier_) {
      if (any_of(reader.earlier_, [&](const Written& other) { return other.reads.contains(own.target); }))
        flows.insert(fmt::format(R"(("{}", 0, 1))", own.target));
    }
    return join(flows);
  }

 private:
  struct Written {
    std::string id, target;
    Words reads;
  };

  void line(std::size_t depth, const std::string& text) { lines_ += std::string(4 * depth, ' ') + text + "\n"; }

  /// Notes what a term reads, and declares the loops of its reductions.
  void scan(const Term& term, Words& reads) {
    if (term.kind == Kind::load) reads.insert(term.word);
    if (term.kind == Kind::reduce) {
      domains_ += domain_line(term.operands[0].word, term.operands[1], term.operands[2]);
    }
    for (const Rule& rule : chain_.rules) {
      if (term.kind == Kind::invoke && term.word == rule.name) scan(rule.body, reads);
    }
    for (const Term& operand : term.operands) scan(operand, reads);
  }

  /// `bounds` are the temporaries that the loops around `body` read.
  void write(std::span<const Node> body, std::size_t depth, const Words& bounds) {
    for (const Node& node : body) {
      if (node.is_loop) domains_ += domain_line(node.name, node.first, node.end);
      if (node.is_call) {
        for (const Node& statement : node.body) line(depth, call_text(node) + options_of(statement, bounds));
      } else if (node.is_loop) {
        Words more = bounds;
        scan(node.end, more);
        line(depth, "for " + node.name);
        write(node.body, depth + 1, more);
        line(depth, "end");
      } else {
        if (node.condition) line(depth, "if " + text_of(*node.condition));
        const std::string assignment = assignment_text(node);
        line(depth + (node.condition ? 1 : 0), assignment + options_of(node, bounds));
        if (node.condition) line(depth, "end");
      }
    }
  }

  std::string assignment_text(const Node& node) const {
    const bool is_declared = chain_.arrays.contains(node.target.word) ||
                             any_of(earlier_, [&](const Written& other) { return other.target == node.target.word; });
    return fmt::format("{}{} = {}", is_declared ? "" : "<int32> ", text_of(node.target), text_of(node.value));
  }

  /// Also writes the function.
  std::string call_text(const Node& call) {
    const Node& statement = call.body.front();
    std::vector<Term> passed;
    const std::string value = text_of(inside_function(statement.value, call, passed));
    functions_ += fmt::format("function {}\n{}    result[{}] = {}\nend\n\n", function_of(call),
                              domain_line(inner_iname_of(call), call.first, call.end), inner_iname_of(call), value);
    const auto sub_array = [&](const Term& load) { return fmt::format("[{}]: {}", call.name, text_of(load)); };
    return fmt::format("{} = {}({})", sub_array(statement.target), function_of(call), join(passed, ", ", sub_array));
  }

  std::string options_of(const Node& node, const Words& bounds) {
    Written own{node.name, node.target.word, bounds};
    scan(node.value, own.reads);
    if (node.condition) scan(*node.condition, own.reads);
    std::vector<std::string> waits_for;
    for (const Written& other : earlier_) {
      const bool conflicts =
          other.target == own.target || other.reads.contains(own.target) || own.reads.contains(other.target);
      if (chain_.is_totally_ordered ? &other == &earlier_.back() : conflicts) waits_for.push_back(other.id);
    }
    earlier_.push_back(std::move(own));
    return fmt::format("  {{id={}, dep=*{}{}}}", node.name, join(waits_for, ":"),
                       node.target.word == atomic_array ? ", atomic" : "");
  }

  const Chain& chain_;
  std::string functions_, domains_, lines_;
  std::vector<Written> earlier_;
};

std::string kernels_of(const Chain& chain) {
  const std::span body(chain.body);
  const std::size_t cut = fusion_point(chain);
  if (cut == 0) return Writer(chain, body).kernel("chain");
  const Writer first(chain, body.first(cut));
  const Writer second(chain, body.subspan(cut));
  return fmt::format("{}\n{}\nkernel chain = fuse_kernels([first, second], data_flow=[{}])\n", first.kernel("first"),
                     second.kernel("second"), first.flow_to(second));
}

}  // namespace

std::string to_lpy(const Chain& chain) {
  std::string text = kernels_of(chain);
  if (!chain.sizes.empty()) text += fmt::format("\nsizes n={}, m={}\n", chain.sizes[0].at("n"), chain.sizes[0].at("m"));
  text += "\nschedule random\n";
  for (const Step& step : chain.steps) text += fmt::format("    {}\n", step);
  return text + "end\n";
}

}  // namespace loopwright::fuzz
