#include "auto/model/model.hpp"

#include <algorithm>
#include <numeric>

#include "loops/updates.hpp"
#include "loopwright/analysis/possible_writes.hpp"
#include "loopwright/analysis/witness.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::automatic {
namespace {

using analysis::Event;
using ir::Expr;
using poly::Affine;
using poly::Set;

constexpr double unknown_extent = 32;
constexpr std::int64_t unknown_stride = 1000;

double latency_of(const Expr& expr) {
  if (expr.is(ir::Kind::load)) return 0;
  double longest = 0;
  ir::for_each_operand(expr, [&](const Expr& operand) { longest = std::max(longest, latency_of(operand)); });
  if (expr.is(ir::Kind::call) || expr.is(ir::Op::power)) return longest + 8;
  return longest + (expr.is(ir::Op::divide) ? 4 : expr->operands.empty() ? 0 : 1);
}

/// Whether the reduction over these loops is commutative, and neither in nor around another.
bool may_reorder(const Expr& value, const Symbols& loops) {
  static const std::vector<std::string> commutative = {"sum", "product", "min", "max", "any", "all"};
  bool may = false;
  ir::visit(value, ir::Kind::reduce, [&](const Expr& node) {
    may = may || (node->loops->inames == loops && contains(commutative, node->symbol.str()) && !node[0].holds_loops());
  });
  return may;
}

Symbols loops_of(const ir::Statement& statement, const analysis::LoopNest& nest, std::size_t position,
                 std::size_t depth = SIZE_MAX) {
  Symbols loops;
  const std::vector<std::size_t>& path = nest.positions[position].path;
  for (std::size_t level = 0; level < std::min(depth, path.size()); ++level) {
    const auto origin = std::ranges::find(statement.loops.origin, nest.nodes[path[level]].loop, &ir::Origin::loop);
    add_each_unique(loops, common(statement.loops.inames, origin->value.symbols()));
  }
  return loops;
}

/// In how many of its outermost loops each read of a temporary is sure to see a write of the same iteration.
std::size_t private_depth(const analysis::Events& all, const std::vector<Event>& events) {
  std::size_t depth = SIZE_MAX;
  for (const Event& event : events) depth = std::min(depth, event.written.shared_depth(events[0].written));
  const auto is_start = [](const Event& event) { return event.is_write && !event.is_update; };
  const auto starts = map_to_vector(filtered(events, is_start), [](const Event& start) { return start.copy("'"); });
  for (const Event& read : events) {
    if (read.is_write || depth == 0) continue;
    const analysis::Flow flow = analysis::possible_writes(all, read, starts, read.access->subscripts.size());
    if (!flow.unwritten.is_empty()) return 0;
    for (const analysis::Source& source : flow.sources) {
      while (!analysis::together(read.written, source.write->written, depth).includes(source.pairs)) --depth;
    }
  }
  return depth;
}

}  // namespace

poly::Point typical_sizes(const ir::KernelData& kernel, const std::map<std::string, std::int64_t>& given) {
  std::size_t depth = 1;
  for (const ir::Statement& statement : kernel.statements)
    ir::for_each_nest(kernel, statement, [&](const ir::Loops& nest) { depth = std::max(depth, nest.inames.size()); });
  const std::int64_t large = depth == 1 ? 1 << 24 : depth == 2 ? 4096 : 2048;
  poly::Point sizes;
  for (const Symbol size : kernel.sizes()) {
    const poly::Interval allowed = poly::constant_range(kernel.assumptions, size);
    const std::int64_t guess = std::max(std::min(large, allowed.high.value_or(large)), allowed.low.value_or(1));
    const auto found = given.find(size.str());
    // Strides are products of sizes, and must stay within 64 bits.
    constexpr std::int64_t largest = std::int64_t{1} << 40;
    sizes[size] =
        std::clamp(found != given.end() ? found->second : kernel.variables.at(size).approximately.value_or(guess),
                   -largest, largest);
  }
  return sizes;
}

Model::Model(const Kernel& typed, poly::Point sizes)
    : kernel_(typed), sizes_(sizes.begin(), sizes.end()), events_(*kernel_, nullptr) {
  std::vector<std::size_t> order(kernel_->statements.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t position) { return events_.written().positions[position].node; });
  numbers_.resize(order.size());
  for (std::size_t number = 0; number < order.size(); ++number) numbers_[order[number]] = number;
  for (const std::size_t position : order) whole_.tasks.push_back(task_of(position));
  for (const std::size_t position : order) pin_loops(position);
  for (const ir::Variable& variable : kernel_->variables) add_dependences(variable);
}

double Model::extent_of(const Affine& value, const Set& points) const {
  const poly::Interval range = poly::constant_range(points.substitute(sizes_), value.substitute(sizes_));
  return range.is_finite() ? std::max(static_cast<double>(range.size()), 1.0) : unknown_extent;
}

bool Model::suits_the_host(Symbol loop) const { return !contains(unbounded_, loop); }

std::string Model::obstacle(const Region& region, Symbol loop) const {
  if (contains(unbounded_, loop)) return "its end depends on the data";
  if (contains(region.pinned, loop)) return "it holds a barrier, or C text";
  for (const bool wants_flow : {true, false}) {
    for (const Dependence& dependence : region.dependences) {
      if (wants_flow && !dependence.is_flow) continue;
      const Set pairs = dependence.carried_by(loop);
      if (pairs.is_empty()) continue;
      const auto& [source, sink] = conflicts_[dependence.conflict];
      return analysis::Example(events_, pairs).notes(source, sink)[0].text;
    }
  }
  return {};
}

Task Model::task_of(std::size_t position) const {
  const ir::Statement statement = ir::expand_rules(kernel_->statements[position], kernel_->rules);
  Task task{.number = numbers_[position],
            .id = statement.name,
            .loops = loops_of(statement, events_.written(), position),
            .domain = statement.loops.domain & kernel_->assumptions};
  add_each_unique(task.loops, statement.loops.inames);
  ir::for_each_nest(*kernel_, statement, [&](const ir::Loops& nest) { measure(task, nest); });
  for (const analysis::Access& access : analysis::accesses_of(*kernel_, statement)) {
    if (!access.subscripts.empty()) task.references.push_back(reference_of(access));
  }
  if (statement.kind != ir::StatementKind::assignment) return task;
  task.latency = std::max(latency_of(statement.value), 1.0);
  task.may_fold = may_reorder(statement.value, task.folded);
  if (statement.targets.size() != 1) return task;
  const DType type = kernel_->variables.at(ir::element_of(statement.targets[0])->symbol).dtype;
  task.element_bytes = std::max<std::int64_t>(static_cast<std::int64_t>(type.size()), 4);
  if (task.folded.empty() && transforms::as_update(*kernel_, statement))
    task.accumulating = without(task.loops, ir::free_names(statement.targets[0]));
  return task;
}

/// `nest` is the statement's own, or a reduction with the loops around it.
void Model::measure(Task& task, const ir::Loops& nest) const {
  Symbols loops = task.loops, outer;
  add_each_unique(loops, nest.inames);
  const Set points = nest.domain.substitute(sizes_);
  double iterations = 1;
  for (const Symbol loop : loops) {
    const std::optional<poly::Window> window = poly::constant_window(points, loop, outer);
    const double extent = window ? std::max(static_cast<double>(window->size), 1.0) : unknown_extent;
    iterations *= task.extents.try_emplace(loop, extent).first->second;
    outer.push_back(loop);
  }
  for (const poly::Conjunction& piece : points.pieces()) {
    for (const poly::Constraint& constraint : piece) {
      if (const Symbols bound = common(loops, constraint.value.symbols()); bound.size() > 1)
        add_each_unique(task.ragged, bound);
    }
  }
  if (contains_any(task.ragged, loops)) iterations /= 2;  // a triangle, most likely
  if (iterations < task.iterations) return;
  task.iterations = iterations;
  task.folded = without(loops, task.loops);
}

Reference Model::reference_of(const analysis::Access& access) const {
  ir::Substitution numbers;
  for (const auto& [size, value] : sizes_) numbers.emplace(size, ir::integer(value.constant()));
  const ir::Variable& array = kernel_->variables.at(access.variable());
  const ir::Exprs strides = ir::strides_of(array);
  const ir::Exprs& subscripts = access.element->operands;
  Reference reference{array.name, access.is_write};
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    // Only whether a stride is 1 matters, and this keeps the offset small.
    const bool is_linear = access.element.is(ir::Kind::linear_load);
    const bool is_fastest =
        is_linear || (strides[axis] ? strides[axis].as_integer() == 1 : array.axes[axis].nesting == 0);
    const std::int64_t stride = is_fastest ? 1 : unknown_stride * (array.axes[axis].nesting + 1);
    if (const std::optional<Affine> subscript = ir::to_affine(ir::substitute(subscripts[axis], numbers))) {
      reference.offset = reference.offset + *subscript * stride;
    } else {
      add_each_unique(reference.scattered, ir::free_names(subscripts[axis]));
    }
  }
  return reference;
}

void Model::pin_loops(std::size_t position) {
  const ir::Statement& statement = kernel_->statements[position];
  ir::for_each_nest(*kernel_, statement, [&](const ir::Loops& nest) {
    Symbols loops = whole_.tasks[numbers_[position]].loops;
    add_each_unique(loops, nest.inames);
    for (const poly::Conjunction& piece : nest.domain.pieces()) {
      for (const poly::Constraint& constraint : piece) {
        const Symbols names = constraint.value.symbols(), bound = common(loops, names);
        if (!bound.empty() && any_of(names, [&](Symbol name) { return kernel_->is_data(name); }))
          add_unique(unbounded_, bound.back());
      }
    }
  });
  if (statement.exits) {
    add_unique(unbounded_, statement.exits);
    tie_loop(position, statement.exits);
  }
  add_each_unique(whole_.pinned, unbounded_);
  // A barrier in a parallel loop has another meaning, and text that writes nothing is there for its side effects.
  const bool is_fixture =
      statement.is_barrier() || (statement.kind == ir::StatementKind::c_text && statement.targets.empty());
  if (!is_fixture) return;
  add_each_unique(whole_.pinned, statement.loops.inames);
  for (const Symbol loop : statement.loops.inames) tie_loop(position, loop);
}

/// Keeps all the statements of a loop in it, and in those around it.
void Model::tie_loop(std::size_t position, Symbol loop) {
  Tie tie{numbers_[position], numbers_[position], whole_.tasks[numbers_[position]].loops};
  tie.loops.erase(std::ranges::find(tie.loops, loop) + 1, tie.loops.end());
  for (const Task& task : whole_.tasks) {
    if (!contains(task.loops, loop)) continue;
    tie.first = std::min(tie.first, task.number);
    tie.last = std::max(tie.last, task.number);
  }
  whole_.ties.push_back(std::move(tie));
}

/// Returns along how many loops the temporary is private.
std::size_t Model::tie_users(const ir::Variable& temporary, const std::vector<Event>& events) {
  if (!temporary.is_temporary() || temporary.initializer || temporary.base_storage ||
      temporary.space == ir::AddressSpace::global || temporary.space == ir::AddressSpace::local)
    return 0;
  const std::size_t depth = private_depth(events_, events);
  if (depth == 0) return 0;
  const std::size_t position = events[0].statement;
  Tie tie{numbers_[position], numbers_[position],
          loops_of(kernel_->statements[position], events_.written(), position, depth), temporary.name};
  for (const Event& event : events) {
    tie.first = std::min(tie.first, numbers_[event.statement]);
    tie.last = std::max(tie.last, numbers_[event.statement]);
  }
  whole_.ties.push_back(std::move(tie));
  return depth;
}

void Model::add_dependences(const ir::Variable& variable) {
  const std::vector<Event> events = events_.of(variable.name);
  if (!any_of(events, [](const Event& event) { return event.is_write; })) return;
  const std::size_t depth = tie_users(variable, events);
  for (const Event& each : events) {
    const Event sink = each.copy("'", true);
    for (const Event& source : events) {
      if (source.is_write || sink.is_write) add_conflict(source, sink, depth);
    }
  }
}

void Model::add_conflict(const Event& source, const Event& sink, std::size_t private_depth) {
  const auto is_atomic = [&](const Event& event) {
    return event.is_update && kernel_->statements[event.statement].atomicity == ir::Atomicity::update;
  };
  if (is_atomic(source) && is_atomic(sink)) return;
  const Set points = source.where & sink.where & analysis::all_equal(source.cell, sink.cell);
  if (points.is_empty()) return;
  const bool is_own = source.statement == sink.statement;
  const std::size_t levels = source.written.shared_depth(sink.written) + (is_own ? 0 : 1);
  conflicts_.push_back({source, sink});
  for (std::size_t level = private_depth; level < levels; ++level) {
    const Set pairs = points & analysis::earlier_at(source.written, sink.written, level);
    if (pairs.is_empty()) continue;
    whole_.dependences.push_back({numbers_[source.statement], numbers_[sink.statement], pairs,
                                  source.is_write && !sink.is_write, is_own && source.is_update && sink.is_update,
                                  conflicts_.size() - 1});
  }
}

}  // namespace loopwright::automatic
