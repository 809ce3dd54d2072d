#include "refine/conversions.hpp"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "common/typed.hpp"
#include "loopwright/analysis/builtins.hpp"
#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/signature.hpp"
#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "refine/atomic_updates.hpp"
#include "refine/scalar_operations.hpp"

namespace loopwright::lower {
namespace {

using analysis::Builtin;
using ir::Expr;
using ir::Exprs;
using ir::Op;

/// A lowered expression, and its type by the rules. They differ for a sum of truth values, which stays a count until
/// something needs a bool, and for a plain constant, which is not rounded until its use is known.
struct Value {
  Expr expr;
  analysis::Type type;

  Expr as(DType dtype) const {
    if (!type.plain || dtype.kind() == DType::Kind::record) return converted(expr, dtype);
    return converted(typed_literal(*type.plain, dtype.lanes() > 1 ? dtype.element() : dtype), dtype);
  }
  Value lane(std::size_t index) const { return {lane_of(expr, index), type}; }
};
using Values = std::vector<Value>;

class Converter {
 public:
  explicit Converter(const ir::KernelData& kernel) : kernel_(kernel) {}

  void convert(ir::Statement& statement) const {
    for (Expr& predicate : statement.predicates) predicate = lower(predicate, {}).as(DType::boolean());
    for (ir::Binding& binding : statement.bindings) binding.value = typed(binding.value);
    for (Expr& read : statement.reads) read = typed(read);
    for (Expr& target : statement.targets) target = typed(target);
    if (!statement.value) return;
    if (statement.targets.size() != 1) return convert_call(statement);

    const Expr& target = statement.targets[0];
    const Value value = lower(statement.value, target->dtype);
    try {
      statement.value = value.as(target->dtype);
    } catch (const Error& failure) {
      throw error(statement.span, "cannot assign {}, of type {}, to '{}', of type {}",
                  analysis::excerpt(statement.value), value.type.dtype, ir::element_of(target)->symbol, target->dtype)
          .help(failure.diagnostic().help);
    }
    if (statement.atomicity == ir::Atomicity::update) statement.value = as_single_update(target, statement.value);
  }

 private:
  Expr typed(const Expr& expr) const {
    const Value value = lower(expr, {});
    return value.as(value.type.dtype);
  }

  /// A call with several results, or none. The printer converts each scalar result to its target's type.
  void convert_call(ir::Statement& statement) const {
    const Expr call = statement.value;
    const Values operands = lower_operands(call, {});
    const analysis::Signature signature = signature_of(call, operands, {});
    analysis::require_results(call, signature.results.size(), statement.targets.size());
    for (std::size_t result = 0; result < signature.results.size(); ++result) {
      const DType given = signature.results[result].dtype, wanted = statement.targets[result]->dtype;
      const bool are_scalars = given.fields().empty() && wanted.fields().empty();
      if (given == wanted || (are_scalars && (!given.is_complex() || wanted.is_complex()))) continue;
      throw error(statement.span, "result {} of '{}' has type {}, and cannot be assigned to '{}', of type {}",
                  result + 1, call->symbol, given, ir::element_of(statement.targets[result])->symbol, wanted);
    }
    statement.value = rebuilt(call, operands, signature);
    if (!kernel_.c_functions.contains(call->symbol)) statement.value = with_key_in_words(statement.value);
  }

  /// A random number generator is passed its counter, and then each word of the key that it uses.
  static Expr with_key_in_words(const Expr& call) {
    Exprs operands{call[0]};
    for (int word = 0; word < analysis::find_builtin(call->symbol)->generator.key_words; ++word) {
      operands.push_back(lane_of(call[1], static_cast<std::size_t>(word)));
    }
    return ir::with_operands(call, std::move(operands));
  }

  Values lower_operands(const Expr& expr, DType assignee) const {
    Values operands;
    operands.reserve(expr->operands.size());
    ir::for_each_operand(expr, [&](const Expr& operand) {
      const bool is_key = expr.is(ir::Kind::staged) && !operands.empty();
      if (is_key) return operands.push_back({operand});
      if (expr.names_element() && !operand.holds(ir::Kind::load)) return operands.push_back(lower_subscript(operand));
      operands.push_back(lower(operand, analysis::assignee_of(kernel_, expr, operands.size(), assignee)));
    });
    return operands;
  }

  /// Generated kernels repeat a few subscripts many times, and those then share one tree.
  const Value& lower_subscript(const Expr& subscript) const {
    const auto found = subscripts_.find(subscript);
    return found != subscripts_.end()
               ? found->second
               : subscripts_[subscript] = lower(analysis::exact_subscript(kernel_, subscript), {});
  }

  analysis::Signature signature_of(const Expr& expr, const Values& operands, DType assignee) const {
    return analysis::signature_of(kernel_, expr, map_to_vector(operands, [](const Value& value) { return value.type; }),
                                  assignee);
  }

  Value lower(const Expr& expr, DType assignee) const {
    const Values operands = lower_operands(expr, assignee);
    const analysis::Signature signature = signature_of(expr, operands, assignee);
    analysis::require_results(expr, signature.results.size(), 1);
    const analysis::Type& type = signature.results[0];
    if (type.plain) return {typed_literal(*type.plain, type.dtype), type};
    return {build(expr, operands, signature), type};
  }

  Expr build(const Expr& expr, const Values& operands, const analysis::Signature& signature) const {
    const DType dtype = signature.results[0].dtype;
    switch (expr->kind) {
      case ir::Kind::literal:
        return typed_literal(expr->value, dtype);
      case ir::Kind::cast:
        return operands[0].as(dtype);
      case ir::Kind::member:
        return typed_member(operands[0].expr, analysis::field_of(operands[0].type.dtype, expr->symbol, expr->span));
      case ir::Kind::apply:
        return build_operator(expr, operands, signature);
      case ir::Kind::call:
        if (kernel_.c_functions.contains(expr->symbol)) break;
        return build_builtin(*analysis::find_builtin(expr->symbol), operands, signature);
      case ir::Kind::sub_array:
        throw error(expr->span, "the sub-array {} can only be passed to a callee", analysis::excerpt(expr));
      default:
        break;
    }
    return rebuilt(expr, operands, signature);
  }

  static Exprs arguments(const Values& operands, const analysis::Signature& signature) {
    Exprs result;
    for (const Value& operand : operands) {
      const DType parameter = signature.parameters[result.size()];
      result.push_back(parameter ? operand.as(parameter) : operand.expr);
    }
    return result;
  }

  static Expr rebuilt(const Expr& expr, const Values& operands, const analysis::Signature& signature) {
    ir::Node node = *expr;
    node.operands = arguments(operands, signature);
    node.dtype = signature.results.empty() ? DType() : signature.results[0].dtype;
    return Expr(std::move(node));
  }

  /// Applies `compute` to each lane in the working type, and wraps or rounds what it gives.
  static Expr by_lanes(const Values& operands, const analysis::Signature& signature, FunctionRef<Expr(Exprs)> compute) {
    const DType dtype = signature.parameters[0];
    const auto scalar = [](DType whole) { return whole.lanes() > 1 ? whole.element() : whole; };
    const DType result = scalar(signature.results[0].dtype);
    Exprs lanes;
    for (std::size_t lane = 0; std::cmp_less(lane, dtype.lanes()); ++lane) {
      Exprs parts;
      for (const Value& operand : operands) {
        parts.push_back(operand.lane(lane).as(working_type(scalar(signature.parameters[parts.size()]))));
      }
      const Expr value = compute(std::move(parts));
      lanes.push_back(result == DType::boolean() ? value : converted(value, result));
    }
    return dtype.lanes() > 1 ? ir::construct(dtype, std::move(lanes)) : lanes[0];
  }

  static Expr build_operator(const Expr& expr, const Values& operands, const analysis::Signature& signature) {
    if (expr.is(Op::select)) return rebuilt(expr, operands, signature);
    if (signature.parameters[0] == DType::boolean()) return on_truth_values(expr->op, arguments(operands, signature));
    return by_lanes(operands, signature, [&](Exprs parts) { return scalar_operator(expr->op, std::move(parts)); });
  }

  Expr build_builtin(const Builtin& builtin, const Values& operands, const analysis::Signature& signature) const {
    if (builtin.family == Builtin::Family::constructor)
      return ir::construct(builtin.dtype, arguments(operands, signature));
    if (builtin.family == Builtin::Family::index) return index_without_padding(operands[0].expr);
    Expr value = by_lanes(operands, signature, [&](Exprs parts) { return scalar_function(builtin, std::move(parts)); });
    return builtin.family == Builtin::Family::dot && value->dtype.lanes() > 1 ? sum_of(value->operands) : value;
  }

  static Expr sum_of(const Exprs& terms) {
    const DType dtype = terms[0]->dtype, working = working_type(dtype);
    Expr sum = converted(terms[0], working);
    for (std::size_t term = 1; term < terms.size(); ++term) {
      sum = typed_operation(Op::add, {sum, converted(terms[term], working)}, working);
    }
    return converted(sum, dtype);
  }

  /// `indexof_vec` counts a vector of three as three elements, though it takes the room of four.
  Expr index_without_padding(const Expr& index) const {
    const bool is_padded = any_of(kernel_.variables.at(index->symbol).axes, [](const ir::Axis& axis) {
      return axis.kind == ir::AxisKind::vector && axis.extent && axis.extent.as_integer() == 3;
    });
    if (!is_padded) return index;
    const Expr vectors = scalar_operator(Op::floor_divide, {index, typed_literal(std::int64_t{4}, index->dtype)});
    return scalar_operator(Op::subtract, {index, vectors});
  }

  const ir::KernelData& kernel_;
  mutable std::unordered_map<Expr, Value> subscripts_;
};

}  // namespace

void make_conversions_explicit(ir::KernelData& kernel) {
  const Converter converter(kernel);
  for (const Symbol id : kernel.statements.names()) {
    kernel.statements.edit(id, [&](ir::Statement& statement) {
      try {
        converter.convert(statement);
      } catch (const Error& failure) {
        throw failure.or_at(statement.span);
      }
    });
  }
}

}  // namespace loopwright::lower
