#include "model.hpp"

#include <algorithm>
#include <utility>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::fuzz {

using Kind = Term::Kind;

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

bool reads_data(const Term& term) { return term.kind == Kind::load || any_of(term.operands, reads_data); }

std::size_t fusion_point(const Chain& chain) {
  const auto start = std::ranges::find_if(chain.body, &Node::starts_kernel);
  return start != chain.body.end() ? static_cast<std::size_t>(start - chain.body.begin()) : 0;
}

std::vector<const Node*> statements_in(const std::vector<Node>& body) {
  std::vector<const Node*> statements;
  for (const Node& node : body) {
    append(statements, node.is_loop ? statements_in(node.body) : std::vector{&node});
  }
  return statements;
}

}  // namespace loopwright::fuzz
