#include "text/soundness.hpp"

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::ir::text {
namespace {

void require(bool holds, std::string_view fault) {
  if (!holds) throw error({}, "{}", fault);
}

bool are_all_there(const Exprs& exprs) { return !contains(exprs, Expr()); }

bool has_its_operands(const Node& node) {
  const std::size_t count = node.operands.size();
  switch (node.kind) {
    case Kind::literal:
    case Kind::name:
      return count == 0;
    case Kind::linear_load:
    case Kind::sub_array:
    case Kind::cast:
    case Kind::member:
      return count == 1;
    case Kind::reduce:
    case Kind::staged:
      return count >= 1;
    case Kind::apply:
      if (node.op == Op::negate || node.op == Op::bit_not || node.op == Op::logical_not) return count == 1;
      return count == (node.op == Op::select ? 3 : 2);
    default:
      return true;
  }
}

}  // namespace

void check_sound(const Span& span) {
  require(span.source && span.begin <= span.end && span.end <= span.source->text.size(), "it lies outside its source");
}

void check_sound(const poly::Term& term) {
  require(!term.name != !term.quotient, "it needs either a name or a quotient");
  require(!term.quotient || term.quotient->denominator > 1, "its denominator is below 2");
}

void check_sound(const Node& node) {
  require(has_its_operands(node) && are_all_there(node.operands), "it has the wrong number of operands");
  require((node.kind == Kind::reduce || node.kind == Kind::sub_array) == (node.loops != nullptr),
          "its loops do not suit its kind");
}

void check_sound(const Tag& tag) {
  require(tag.number >= 0 && (!tag.is_hardware() || tag.number <= 2), "its number is out of range");
}

void check_sound(const Axis& axis) { require(axis.pad_to >= 1, "its padding is below 1"); }

void check_sound(const Variable& variable) { require(variable.stages >= 1, "it has fewer than one stage"); }

void check_sound(const Statement& statement) {
  const auto has_value = [](const Binding& binding) { return static_cast<bool>(binding.value); };
  require((statement.kind != StatementKind::assignment || statement.value) && are_all_there(statement.targets) &&
              are_all_there(statement.predicates) && are_all_there(statement.reads) &&
              all_of(statement.bindings, has_value),
          "an expression is missing");
}

void check_sound(const Rule& rule) { require(static_cast<bool>(rule.body), "it has no body"); }

void check_sound(const Callee& callee) { require(callee.kernel != nullptr, "it has no kernel"); }

}  // namespace loopwright::ir::text
