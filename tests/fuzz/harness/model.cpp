#include "model.hpp"

#include <set>
#include <utility>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::fuzz {
namespace {

using Kind = Term::Kind;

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

class Writer {
 public:
  explicit Writer(const Chain& chain) : chain_(chain) {}

  std::string kernel() {
    for (const Rule& rule : chain_.rules)
      line(1, fmt::format("{}({}) := {}", rule.name, rule.parameter, text_of(rule.body)));
    write(chain_.body, 1);
    std::string arguments = "    arg n, m: int32\n";
    for (const auto& [array, extents] : chain_.arrays) {
      arguments += fmt::format("    arg {}: int32[{}]\n", array, join(extents, ", ", text_of));
    }
    return fmt::format("kernel chain\n{}    assume n, m >= 0\n{}{}end\n", domains_, arguments, lines_);
  }

 private:
  struct Written {
    std::string id, target;
    std::set<std::string> reads;
  };

  void line(std::size_t depth, const std::string& text) { lines_ += std::string(4 * depth, ' ') + text + "\n"; }

  void declare(const std::string& iname, const Term& first, const Term& end) {
    domains_ += fmt::format("    domain <[{0}]: {1} <= {0} < {2}>\n", iname, text_of(first), text_of(end));
  }

  /// Notes what a term reads, and declares the loops of its reductions.
  void scan(const Term& term, std::set<std::string>& reads) {
    if (term.kind == Kind::load) reads.insert(term.word);
    if (term.kind == Kind::reduce) declare(term.operands[0].word, term.operands[1], term.operands[2]);
    for (const Rule& rule : chain_.rules) {
      if (term.kind == Kind::invoke && term.word == rule.name) scan(rule.body, reads);
    }
    for (const Term& operand : term.operands) scan(operand, reads);
  }

  void write(const std::vector<Node>& body, std::size_t depth) {
    for (const Node& node : body) {
      if (!node.is_loop && !node.condition) {
        write_statement(node, depth);
        continue;
      }
      line(depth, node.is_loop ? "for " + node.name : "if " + text_of(*node.condition));
      if (node.is_loop) {
        declare(node.name, node.first, node.end);
        write(node.body, depth + 1);
      } else {
        write_statement(node, depth + 1);
      }
      line(depth, "end");
    }
  }

  void write_statement(const Node& node, std::size_t depth) {
    Written own{node.name, node.target.word};
    scan(node.value, own.reads);
    if (node.condition) scan(*node.condition, own.reads);
    std::vector<std::string> waits_for;
    bool is_declared = chain_.arrays.contains(own.target);
    for (const Written& other : earlier_) {
      const bool conflicts =
          other.target == own.target || other.reads.contains(own.target) || own.reads.contains(other.target);
      if (chain_.is_totally_ordered ? &other == &earlier_.back() : conflicts) waits_for.push_back(other.id);
      is_declared = is_declared || other.target == own.target;
    }
    line(depth, fmt::format("{}{} = {}  {{id={}, dep=*{}}}", is_declared ? "" : "<int32> ", text_of(node.target),
                            text_of(node.value), node.name, join(waits_for, ":")));
    earlier_.push_back(std::move(own));
  }

  const Chain& chain_;
  std::string domains_, lines_;
  std::vector<Written> earlier_;
};

}  // namespace

Term constant(std::int64_t value) { return {.value = value}; }
Term name(std::string word) { return {Kind::name, std::move(word)}; }
Term binary(std::string op, Term left, Term right) {
  return {Kind::binary, std::move(op), {std::move(left), std::move(right)}};
}

Term plus(Term left, std::int64_t right) {
  if (left.kind == Kind::constant) return constant(left.value + right);
  return right == 0 ? left : binary(right > 0 ? "+" : "-", std::move(left), constant(right > 0 ? right : -right));
}

std::string Step::str() const {
  std::vector<std::string> parts = map_to_vector(positional, [](const script::Value& value) { return value.str(); });
  for (const auto& [keyword, value] : keywords) parts.push_back(fmt::format("{}={}", keyword, value));
  return fmt::format("{}({})", function, join(parts));
}

std::string to_lpy(const Chain& chain) {
  std::string text = Writer(chain).kernel();
  if (!chain.sizes.empty()) text += fmt::format("\nsizes n={}, m={}\n", chain.sizes[0].at("n"), chain.sizes[0].at("m"));
  text += "\nschedule random\n";
  for (const Step& step : chain.steps) text += fmt::format("    {}\n", step);
  return text + "end\n";
}

std::vector<const Node*> statements_in(const std::vector<Node>& body) {
  std::vector<const Node*> statements;
  for (const Node& node : body) {
    append(statements, node.is_loop ? statements_in(node.body) : std::vector{&node});
  }
  return statements;
}

}  // namespace loopwright::fuzz
