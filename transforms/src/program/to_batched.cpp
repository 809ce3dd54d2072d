#include <algorithm>
#include <set>
#include <unordered_set>

#include "loopwright/analysis/wrapping.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "program/catalog.hpp"
#include "shared/argument_uses.hpp"
#include "shared/each_kernel.hpp"
#include "shared/inames.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using ir::Kind;

/// Declares the size that counts the batches, if it is new.
poly::Affine declare_count(ir::KernelData& kernel, const Expression& nbatches, const Span& call) {
  const auto count = nbatches ? ir::to_affine(nbatches.syntax()) : std::nullopt;
  if (!count || (count->is_constant() && count->constant() < 0)) {
    throw error(call, "the number of batches must be an integer of 0 or more, or the name of a size");
  }
  for (const Symbol name : count->symbols()) {
    if (kernel.is_size(name)) continue;
    require_free_name(kernel, name.str(), call);
    kernel.variables.insert(0, {.name = name, .role = ir::Role::value_argument, .dtype = DType::int32(), .span = call});
  }
  return *count;
}

/// The temporaries that batches could share if they ran at once. One that may be private needs no batch axis.
Symbols shared_temporaries(const ir::KernelData& kernel, const ir::Step& step) {
  std::unordered_set<Symbol> staged;
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.duty == ir::Duty::fill) staged.insert(ir::element_of(statement.targets.front())->symbol);
  }
  Symbols shared;
  for (const ir::Variable& variable : kernel.variables) {
    if (!variable.is_temporary() || variable.is_read_only) continue;
    if (variable.initializer) {
      throw impossible(step, "only the first batch would see the initializer of '{}'", variable.name)
          .help("declare it read_only, or fill it with a statement");
    }
    const bool may_be_global =
        variable.space == ir::AddressSpace::automatic && !variable.axes.empty() && !staged.contains(variable.name);
    if (may_be_global || variable.space == ir::AddressSpace::global) shared.push_back(variable.name);
  }
  return shared;
}

/// The subscripts that mention the argument will no longer be affine, and would then wrap.
void pin_subscripts_with(ir::KernelData& kernel, Symbol argument) {
  ir::rewrite(kernel, [&](const Expr& node) {
    if (!node.names_element()) return node;
    return ir::map_operands(node, [&](const Expr& subscript) {
      return contains(ir::free_names(subscript), argument) ? analysis::exact_subscript(kernel, subscript) : subscript;
    });
  });
}

void add_batch_axis(ir::KernelData& kernel, Symbol name, const poly::Affine& count, const ir::Step& step) {
  require_no_c_text_on(kernel, name, step);
  ir::Variable variable = kernel.variables.at(name);
  if (variable.initializer || (variable.axes.empty() && gives_a_range(kernel, name))) {
    throw error(step.span, "'{}' cannot vary with the batch, because it {}", name,
                variable.initializer ? "has an initializer" : "is a size");
  }
  if (variable.role == ir::Role::value_argument) {
    pin_subscripts_with(kernel, name);
    replace_value_argument(kernel, name, ir::load(name));
    variable.role = ir::Role::array_argument;
    variable.space = ir::AddressSpace::global;
  }
  ir::Axis batch{.extent = ir::to_expr(count)};
  for (const ir::Axis& axis : variable.axes) {
    batch.nesting = std::max(batch.nesting, axis.nesting + 1);
    batch.stride_from_call = batch.stride_from_call || axis.stride_from_call || (axis.stride && variable.is_argument());
  }
  variable.axes.insert(variable.axes.begin(), batch);
  kernel.variables.put(std::move(variable));
}

void add_batch_subscripts(ir::KernelData& kernel, const Symbols& batched, Symbol iname, const ir::Step& step) {
  ir::rewrite(kernel, [&](const Expr& node) {
    const bool is_batched = contains(batched, node->symbol);
    if (is_batched && node.is(Kind::linear_load)) {
      throw error(step.span, "'{}' cannot vary with the batch, because it has a linear subscript", node->symbol)
          .note(node->span, "the subscript is here");
    }
    if (!node.is(Kind::staged) && !(is_batched && (node.is(Kind::load) || node.is(Kind::index_of)))) return node;
    // Moved data is filled once for each batch, so the batch joins its key.
    ir::Exprs operands = node->operands;
    operands.insert(operands.begin() + (node.is(Kind::staged) ? 1 : 0), ir::name(iname));
    return ir::with_operands(node, std::move(operands));
  });
}

void add_outermost_loop(ir::KernelData& kernel, Symbol iname, const poly::Affine& count) {
  const std::unordered_set<Symbol> written = written_loops_of(kernel);
  const ir::Origin batch{ir::first_free_name(iname.str(), [&](Symbol name) { return written.contains(name); }), iname};
  for (const Symbol loop : std::set(written.begin(), written.end()))
    kernel.written_priorities.push_back({batch.loop, loop});
  const poly::Set batches = poly::below(iname, count);
  for (ir::Statement statement : ir::Table(kernel.statements)) {
    ir::Loops& loops = statement.loops;
    loops.inames.insert(loops.inames.begin(), iname);
    loops.domain = batches & loops.domain;
    if (statement.duty == ir::Duty::written) loops.origin.insert(loops.origin.begin(), batch);
    kernel.statements.put(std::move(statement));
  }
}

}  // namespace

script::Functions describe_to_batched() {
  using namespace script;
  return {describe<&to_batched>(
      "to_batched", "Runs the kernel once for each entry of a new first axis of some arguments.",
      Positional{"nbatches", "a number, or the name of a size"},
      Positional{"batch_varying_args", "the arguments that get the axis"},
      Keyword{"batch_iname_prefix", &BatchOptions::batch_iname_prefix, "the name of the new loop"},
      Keyword{"sequential", &BatchOptions::sequential, "the batches run in order, and share the temporaries"},
      Example{"{[i, k]: 0<=i, k<n}", "y[i] = sum(k, a[i, k]*x[k])", R"(to_batched("count", "x, y"))"})};
}

}  // namespace transforms

Kernel to_batched(const Kernel& kernel, const Expression& nbatches, const Names& batch_varying_args,
                  const BatchOptions& options, const CallSite& call) {
  using namespace transforms;
  const ir::Step step{fmt::format("batching '{}'", kernel.name()), call};
  return edit_entry(kernel, call, [&](ir::KernelData& data) {
    Symbols batched = options.sequential ? Symbols() : shared_temporaries(data, step);
    for (const Text& name : batch_varying_args) add_unique(batched, data.require_variable(name.view(), call).name);
    const poly::Affine count = declare_count(data, nbatches, call);
    if (const Symbols counting = common(batched, count.symbols()); !counting.empty()) {
      throw error(call, "'{}' cannot vary with the batch, because it counts the batches", counting.front());
    }
    const Symbol iname = data.fresh_name(require_identifier(options.batch_iname_prefix, call).str());
    data.inames.insert(0, {.name = iname, .span = call});
    for (const Symbol name : batched) add_batch_axis(data, name, count, step);
    add_batch_subscripts(data, batched, iname, step);
    add_outermost_loop(data, iname, count);
  });
}

}  // namespace loopwright
