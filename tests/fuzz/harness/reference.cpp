#include "reference.hpp"

#include <algorithm>
#include <limits>
#include <random>
#include <stdexcept>
#include <utility>

namespace loopwright::fuzz {
namespace {

using Kind = Term::Kind;

std::int64_t combine(const std::string& op, std::int64_t left, std::int64_t right) {
  if (op == "+" || op == "sum") return static_cast<std::int32_t>(left + right);
  if (op == "-") return static_cast<std::int32_t>(left - right);
  if (op == "*") return static_cast<std::int32_t>(left * right);
  if (op == "%") return ((left % right) + right) % right;
  if (op == "<") return left < right ? 1 : 0;
  if (op == "==") return left == right ? 1 : 0;
  return op == "min" ? std::min(left, right) : std::max(left, right);
}

/// Whatever is undefined throws std::out_of_range.
class Interpreter {
 public:
  Interpreter(const Chain& chain, Bindings sizes, std::vector<Touch>* trace)
      : chain_(chain), names_(std::move(sizes)), trace_(trace) {}

  Tables run(Tables arguments) {
    arguments_ = std::move(arguments);
    run(chain_.body);
    return std::move(arguments_);
  }

  std::int64_t evaluate(const Term& term) {
    const std::vector<Term>& parts = term.operands;
    switch (term.kind) {
      case Kind::constant:
        return term.value;
      case Kind::name:
        return names_.at(term.word);
      case Kind::load:
        return element(term, false);
      case Kind::binary:
        return combine(term.word, evaluate(parts[0]), evaluate(parts[1]));
      case Kind::select:
        return evaluate(parts[evaluate(parts[0]) != 0 ? 1 : 2]);
      case Kind::reduce:
        return reduce(term);
      case Kind::invoke:
        break;
    }
    const Rule& rule = *std::find_if(chain_.rules.begin(), chain_.rules.end(),
                                     [&](const Rule& each) { return each.name == term.word; });
    names_[rule.parameter] = evaluate(parts[0]);
    const std::int64_t value = evaluate(rule.body);
    names_.erase(rule.parameter);
    return value;
  }

 private:
  template <class Body>
  void loop(const std::string& iname, const Term& first, const Term& end, const Body& body) {
    for (std::int64_t index = evaluate(first); index < evaluate(end); ++index) {
      names_[iname] = index;
      body();
    }
    names_.erase(iname);
  }

  void run(const std::vector<Node>& body) {
    for (const Node& node : body) {
      if (node.is_loop) {
        loop(node.name, node.first, node.end, [&] { run(node.body); });
        continue;
      }
      statement_ = node.name;
      if (node.condition && evaluate(*node.condition) == 0 && (trace_ == nullptr || !reads_data(*node.condition)))
        continue;
      const std::int64_t value = evaluate(node.value);
      element(node.target, true) = static_cast<std::int32_t>(value);
    }
  }

  std::int64_t reduce(const Term& term) {
    const std::vector<Term>& parts = term.operands;
    std::int64_t result = term.word == "sum" ? 0 : std::numeric_limits<std::int32_t>::min();
    loop(parts[0].word, parts[1], parts[2], [&] { result = combine(term.word, result, evaluate(parts[3])); });
    return result;
  }

  std::int32_t& element(const Term& load, bool writes) {
    Subscripts subscripts;
    for (const Term& subscript : load.operands) subscripts.push_back(evaluate(subscript));
    if (trace_ != nullptr) trace_->push_back({statement_, names_, load.word, subscripts, writes});
    const auto found = arguments_.find(load.word);
    if (found == arguments_.end()) {
      return writes ? temporaries_[{load.word, subscripts}] : temporaries_.at({load.word, subscripts});
    }
    Table& table = found->second;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (subscripts[axis] < 0 || subscripts[axis] >= table.shape[axis]) throw std::out_of_range(load.word);
      offset = (offset * table.shape[axis]) + subscripts[axis];
    }
    return table.values[static_cast<std::size_t>(offset)];
  }

  const Chain& chain_;
  Bindings names_;
  std::vector<Touch>* trace_;
  std::string statement_;
  Tables arguments_;
  std::map<std::pair<std::string, Subscripts>, std::int32_t> temporaries_;
};

}  // namespace

Tables inputs_for(const Chain& chain, const Bindings& sizes) {
  constexpr int largest = 50;
  std::mt19937_64 engine(chain.seed);
  Tables tables;
  for (const auto& [array, extents] : chain.arrays) {
    Table& table = tables[array];
    std::int64_t count = 1;
    for (const Term& extent : extents) {
      table.shape.push_back(Interpreter(chain, sizes, nullptr).evaluate(extent));
      count *= table.shape.back();
    }
    table.values.resize(static_cast<std::size_t>(count));
    for (std::int32_t& value : table.values)
      value = static_cast<std::int32_t>(engine() % ((2 * largest) + 1)) - largest;
  }
  return tables;
}

std::optional<Tables> interpret(const Chain& chain, const Bindings& sizes, std::vector<Touch>* trace) {
  try {
    return Interpreter(chain, sizes, trace).run(inputs_for(chain, sizes));
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace loopwright::fuzz
