#include "loopwright/analysis/accesses.hpp"

#include <unordered_set>

#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stack.hpp"

namespace loopwright::analysis {
namespace {

using ir::Expr;
using ir::Kind;
using ir::Op;
using EvaluationVisitor = FunctionRef<void(const Evaluation&)>;

/// A loop may read its bounds.
bool may_read(const Expr& expr) {
  return expr.holds(Kind::load) || expr.holds(Kind::linear_load) || expr.holds(Kind::invoke) || expr.holds_loops();
}

/// What is known at a place inside a statement.
struct Context {
  ir::Loops loops;
  poly::Set where;
  bool is_conditional = false;
};

class Collector {
 public:
  /// `only` is the variable whose accesses are wanted, if not all are.
  Collector(const ir::KernelData& kernel, Symbol only, std::optional<EvaluationVisitor> visitor = {})
      : kernel_(kernel), only_(only), visitor_(visitor) {}

  std::vector<Access> collect(const ir::Statement& statement) {
    Context context{statement.loops, statement.loops.domain};
    read_bounds(statement.loops, context, statement.span);
    for (const Expr& predicate : statement.predicates) {
      read(expanded(predicate), context);
      context = assuming(context, expanded(predicate), true);
    }
    if (statement.value) read(expanded(statement.value), context);
    // What C text does with the arrays that it names is its own affair.
    context.is_conditional = context.is_conditional || statement.kind == ir::StatementKind::c_text;
    for (const ir::Binding& binding : statement.bindings) read(expanded(binding.value), context);
    for (const Expr& named : statement.reads) read(expanded(named), context);
    for (const Expr& target : statement.targets) touch(expanded(target), context, {.is_write = true});
    for (Access& write : writes_) reads_.push_back(std::move(write));
    return std::move(reads_);
  }

 private:
  Expr expanded(const Expr& expr) const { return ir::expand_rules(expr, kernel_.rules); }

  auto dimensions_of(const Context& context) const {
    return [this, &context](const Expr& node) {
      return node.is(Kind::name) ? is_integer_name(kernel_, context.loops.domain, node->symbol)
                                 : context.loops.domain.mentions(node->symbol);
    };
  }

  Context assuming(Context context, const Expr& condition, bool holds) const {
    constexpr std::uint32_t tallest = 100;
    if (const std::optional<poly::Set> points = points_where(kernel_, context.loops.domain, condition)) {
      context.where = holds ? context.where & *points : context.where - *points;
    } else if (condition->height < tallest && condition.is(Op::logical_not)) {
      return assuming(std::move(context), condition[0], !holds);
    } else if (condition->height < tallest && condition.is(holds ? Op::logical_and : Op::logical_or)) {
      return assuming(assuming(std::move(context), condition[0], holds), condition[1], holds);
    } else {
      context.is_conditional = true;
    }
    return context;
  }

  Context inside(const Context& context, const Expr& node) {
    read_bounds(*node->loops, context, node->span);
    return {context.loops.around(*node->loops), context.where & node->loops->domain, context.is_conditional};
  }

  void read_bounds(const ir::Loops& loops, const Context& context, const Span& span) {
    for (const Symbol name : loops.domain.symbols()) {
      if (kernel_.is_data(name)) touch(ir::load(name).at(span), context, {});
    }
  }

  void read(const Expr& expr, const Context& context) {
    if (!visitor_ && !may_read(expr)) return;
    if (ir::element_of(expr).is_element()) return touch(expr, context, {});
    if (ir::is_lazy(expr)) {
      std::size_t at = 0;
      return ir::for_each_operand(expr, [&](const Expr& operand) {
        const bool holds = at == 1 && !expr.is(Op::logical_or);
        read(operand, at++ == 0 ? context : assuming(context, expr[0], holds));
      });
    }
    const std::optional<Context> inner = expr->loops ? std::optional(inside(context, expr)) : std::nullopt;
    const Context& own = inner ? *inner : context;
    if (visitor_) (*visitor_)({expr, own.loops, own.where, own.is_conditional, subscript_depth_ > 0});
    ir::for_each_operand(expr, [&](const Expr& operand) { read(operand, own); });
  }

  void touch(const Expr& expr, const Context& context, Access access) {
    if (expr.is(Kind::sub_array)) return touch(expr[0], inside(context, expr), std::move(access));
    if (expr.is(Kind::member)) access.field = expr->symbol;
    if (expr.is(Kind::staged)) access.stage = expr;
    if (!expr.is_element()) return touch(expr[0], context, std::move(access));

    ++subscript_depth_;
    ir::for_each_operand(expr, [&](const Expr& subscript) { read(subscript, context); });
    --subscript_depth_;
    if (only_ && expr->symbol != only_) return;
    access.element = expr;
    access.loops = context.loops;
    access.where = context.where;
    access.is_conditional = context.is_conditional;
    if (expr.is(Kind::load) && !expr->operands.empty()) {
      access.subscripts = map_to_vector(
          expr->operands, [&](const Expr& subscript) { return ir::to_affine(subscript, dimensions_of(context)); });
    } else if (const ir::Variable* variable = kernel_.variables.find(expr->symbol)) {
      access.subscripts.resize(variable->axes.size());
    }
    (access.is_write ? writes_ : reads_).push_back(std::move(access));
  }

  const ir::KernelData& kernel_;
  Symbol only_;
  std::optional<EvaluationVisitor> visitor_;
  std::vector<Access> reads_, writes_;
  int subscript_depth_ = 0;
};

class ReadCollector {
 public:
  explicit ReadCollector(const ir::KernelData& kernel) : kernel_(kernel) {}

  void add_bounds(const ir::Loops& loops) {
    for (const Symbol name : loops.domain.symbols()) {
      if (kernel_.is_data(name)) add(name);
    }
  }

  void add_reads(const Expr& expr) {
    if (!may_read(expr)) return;
    if (expr.is_element()) add(expr->symbol);
    if (expr->loops) add_bounds(*expr->loops);
    if (expr.is(Kind::invoke) && seen_.insert(expr->symbol).second)
      with_ample_stack([&] { add_reads(kernel_.rules.at(expr->symbol).body); });
    ir::for_each_operand(expr, [&](const Expr& operand) { add_reads(operand); });
  }

  Symbols take() { return std::move(names_); }

 private:
  void add(Symbol name) {
    if (seen_.insert(name).second) names_.push_back(name);
  }

  const ir::KernelData& kernel_;
  Symbols names_;
  std::unordered_set<Symbol> seen_;  ///< variables and rules
};

}  // namespace

bool Access::is_affine() const {
  return all_of(subscripts, [](const std::optional<poly::Affine>& subscript) { return subscript.has_value(); });
}

std::vector<Access> accesses_of(const ir::KernelData& kernel, const ir::Statement& statement) {
  return Collector(kernel, {}).collect(statement);
}

std::vector<Access> accesses_to(Symbol variable, const ir::KernelData& kernel, const ir::Statement& statement) {
  return Collector(kernel, variable).collect(statement);
}

void for_each_evaluation(const ir::KernelData& kernel, const ir::Statement& statement,
                         FunctionRef<void(const Evaluation&)> visitor) {
  Collector(kernel, {}, visitor).collect(statement);
}

Symbols variables_read(const ir::KernelData& kernel, const ir::Statement& statement) {
  ReadCollector reads(kernel);
  reads.add_bounds(statement.loops);
  ir::for_each_expression(statement, [&](const Expr& expr) {
    const bool is_target = any_of(statement.targets, [&](const Expr& target) { return &target == &expr; });
    if (&expr == &statement.serves) return;
    if (!is_target) return reads.add_reads(expr);
    for (const Expr& subscript : ir::element_of(expr)->operands) reads.add_reads(subscript);
  });
  return reads.take();
}

Symbols variables_written(const ir::Statement& statement) {
  Symbols names;
  for (const Expr& target : statement.targets) add_unique(names, ir::element_of(target)->symbol);
  return names;
}

bool is_integer_name(const ir::KernelData& kernel, const poly::Set& domain, Symbol name) {
  const ir::Variable* variable = kernel.variables.find(name);
  if (variable == nullptr) return true;
  return variable->dtype ? variable->dtype.is_integer() : domain.mentions(name) || kernel.assumptions.mentions(name);
}

}  // namespace loopwright::analysis
