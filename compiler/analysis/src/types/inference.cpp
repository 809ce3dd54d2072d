// Type inference. Untyped variables are solved in the order in which they depend on each other; those that depend on
// themselves are widened together until nothing changes.

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/context_types.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "types/expression_types.hpp"
#include "types/stage_types.hpp"

namespace loopwright::analysis {
namespace {

using Indices = std::vector<std::size_t>;

/// The strongly connected components of a graph, each after those that it has edges to (Tarjan, with no recursion).
std::vector<Indices> components_of(const std::vector<Indices>& edges) {
  const std::size_t unseen = edges.size(), finished = unseen + 1;
  Indices low(edges.size(), unseen), open;
  struct Visit {
    std::size_t node, place, next_edge;
  };
  std::vector<Visit> path;
  const auto enter = [&](std::size_t node) {
    low[node] = open.size();
    path.push_back({node, open.size(), 0});
    open.push_back(node);
  };
  std::vector<Indices> components;
  for (std::size_t root = 0; root < edges.size(); ++root) {
    if (low[root] == unseen) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_edge < edges[visit.node].size()) {
        const std::size_t next = edges[visit.node][visit.next_edge];
        if (low[next] == unseen) {
          enter(next);
        } else {
          low[visit.node] = std::min(low[visit.node], low[next]);
          ++visit.next_edge;
        }
        continue;
      }
      if (low[visit.node] == visit.place) {
        components.emplace_back(open.begin() + static_cast<std::ptrdiff_t>(visit.place), open.end());
        for (const std::size_t member : components.back()) low[member] = finished;
        open.resize(visit.place);
      }
      path.pop_back();
    }
  }
  return components;
}

/// For each buffer, the array that it stands in for: the one that it is stored to, or else loaded from.
std::unordered_map<Symbol, Symbol> buffered_arrays(const ir::KernelData& kernel) {
  std::unordered_set<Symbol> buffers;
  for (const ir::Statement& statement : kernel.statements) {
    for (const ir::Expr& target : statement.targets) {
      if (statement.duty != ir::Duty::fill && target.is(ir::Kind::staged)) buffers.insert(target[0]->symbol);
    }
  }
  std::unordered_map<Symbol, Symbol> arrays;
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.duty != ir::Duty::fill && statement.duty != ir::Duty::drain) continue;
    const Symbol target = ir::element_of(statement.targets[0])->symbol;
    if (statement.duty == ir::Duty::drain) {
      ir::visit(statement.value, ir::Kind::staged, [&](const ir::Expr& read) {
        if (buffers.contains(read[0]->symbol) && read[0]->symbol != target) arrays[read[0]->symbol] = target;
      });
    } else if (buffers.contains(target) && (statement.value.is_element() || statement.value.is(ir::Kind::staged))) {
      arrays.try_emplace(target, ir::element_of(statement.value)->symbol);
    }
  }
  return arrays;
}

class Inference {
 public:
  explicit Inference(ir::KernelData& kernel) : kernel_(kernel), expressions_(kernel), arrays_(buffered_arrays(kernel)) {
    for (const auto& [buffer, array] : arrays_) {
      const DType dtype = kernel.variables.at(owner_of(buffer)).dtype;
      if (!kernel.variables.at(buffer).dtype) set_type(buffer, dtype);
    }
    for (const ir::Statement& statement : kernel.statements) add_writes(statement);
    link_reads();
  }

  void run() {
    for (const Indices& component : components_of(sources_)) solve(component);
    for (const Unknown& unknown : unknowns_) require_one_type_if_shared(unknown);
  }

 private:
  /// One result of `value` goes to an untyped variable.
  struct Write {
    std::size_t variable, result;
    ir::Expr value;
    const ir::Statement* statement;
    bool is_queued = false;
  };

  struct Unknown {
    Symbol name;
    Symbols buffers;          ///< their writes count as its own, and they get its type
    Indices writes, readers;  ///< of `writes_`
    /// What has been assigned so far. Plain literals are kept apart, since they promote differently.
    Type data, literals;
    bool is_being_solved = false;
  };

  void set_type(Symbol name, DType dtype) {
    kernel_.variables.edit(name, [&](ir::Variable& variable) { variable.dtype = dtype; });
  }

  /// The variable whose type this one has: itself, unless it is a buffer.
  Symbol owner_of(Symbol name) const {
    for (std::size_t steps = 0; steps < arrays_.size() && arrays_.contains(name); ++steps) name = arrays_.at(name);
    return name;
  }

  void add_writes(const ir::Statement& statement) {
    if (statement.kind != ir::StatementKind::assignment) return;
    for (std::size_t result = 0; result < statement.targets.size(); ++result) {
      const ir::Expr& target = statement.targets[result];
      const ir::Variable* variable = kernel_.variables.find(ir::element_of(target)->symbol);
      if (variable == nullptr || variable->dtype || target.is(ir::Kind::member)) continue;
      const Symbol owner = owner_of(variable->name);
      if (owner != variable->name && statement.duty == ir::Duty::fill) continue;
      const std::size_t position = positions_.try_emplace(owner, unknowns_.size()).first->second;
      if (position == unknowns_.size()) unknowns_.push_back({owner});
      if (positions_.try_emplace(variable->name, position).second)
        unknowns_[position].buffers.push_back(variable->name);
      unknowns_[position].writes.push_back(writes_.size());
      writes_.push_back({position, result, ir::expand_rules(statement.value, kernel_.rules), &statement});
    }
  }

  void link_reads() {
    sources_.resize(unknowns_.size());
    for (std::size_t write = 0; write < writes_.size(); ++write) {
      ir::visit(writes_[write].value, [&](const ir::Expr& node) {
        if (!node.is_element()) return;
        const auto found = positions_.find(node->symbol);
        if (found == positions_.end()) return;
        sources_[writes_[write].variable].push_back(found->second);
        unknowns_[found->second].readers.push_back(write);
      });
    }
  }

  Estimate estimate(const Write& write) try {
    const Estimates results = expressions_.of(write.value, [&](Symbol name) {
      const auto found = positions_.find(name);
      return found != positions_.end() && unknowns_[found->second].is_being_solved;
    });
    if (results.size() == 1 && !results[0].type.dtype) return results[0];
    require_results(write.value, results.size(), write.statement->targets.size());
    return results[write.result];
  } catch (const Error& failure) {
    throw failure.or_at(write.statement->span);
  }

  /// Widens the variable to hold what `write` gives. Returns false if that depends on an unknown type.
  bool take_in(const Write& write) {
    const Estimate given = estimate(write);
    if (!given.type.dtype) return given.is_pending;
    Unknown& unknown = unknowns_[write.variable];
    Type& so_far = given.type.plain ? unknown.literals : unknown.data;
    so_far = {so_far.dtype ? promote(so_far.dtype, given.type.dtype, write.statement->span) : given.type.dtype,
              given.type.plain};
    return true;
  }

  /// Shows the variable's type to its readers, and queues those in its component if it has changed.
  void publish(const Unknown& unknown) {
    DType dtype = unknown.data.dtype ? unknown.data.dtype : unknown.literals.dtype;
    if (unknown.data.dtype && unknown.literals.dtype) {
      dtype = common_type(unknown.data, unknown.literals, writes_[unknown.writes.back()].statement->span);
    }
    if (dtype == kernel_.variables.at(unknown.name).dtype) return;
    set_type(unknown.name, dtype);
    for (const Symbol buffer : unknown.buffers) set_type(buffer, dtype);
    for (const std::size_t reader : unknown.readers) {
      Write& write = writes_[reader];
      if (unknowns_[write.variable].is_being_solved && !std::exchange(write.is_queued, true)) queue_.push_back(reader);
    }
  }

  /// All writes are first seen with the whole component pending. Otherwise `s = 0` would make `s/2 + x[i]` a float64.
  void solve(const Indices& component) {
    for (const std::size_t member : component) unknowns_[member].is_being_solved = true;
    bool is_known = true;
    for (const std::size_t member : component) {
      for (const std::size_t write : unknowns_[member].writes) is_known = take_in(writes_[write]) && is_known;
    }
    if (is_known) {
      for (const std::size_t member : component) publish(unknowns_[member]);
    }
    for (; !queue_.empty(); queue_.pop_front()) {
      Write& write = writes_[queue_.front()];
      write.is_queued = false;
      take_in(write);
      publish(unknowns_[write.variable]);
    }
    for (const std::size_t member : component) unknowns_[member].is_being_solved = false;
  }

  /// A stage that uses a temporary again must not change the type of what else is kept there.
  void require_one_type_if_shared(const Unknown& unknown) {
    const auto is_fill = [&](std::size_t write) { return writes_[write].statement->duty == ir::Duty::fill; };
    if (unknown.writes.size() < 2 || !any_of(unknown.writes, is_fill)) return;
    const DType whole = kernel_.variables.at(unknown.name).dtype;
    const auto is_buffered = [&](std::size_t write) {
      return !is_fill(write) && writes_[write].statement->targets[0].is(ir::Kind::staged);
    };
    if (any_of(unknown.writes, is_buffered)) return;
    for (const std::size_t at : unknown.writes) {
      const Write& write = writes_[at];
      const DType own = estimate(write).type.dtype;
      if (!whole || own == whole || depends_on_context(kernel_, write.value)) continue;
      throw error(write.statement->span, "'{}' cannot hold the {} values of '{}', because it is shared with {} values",
                  unknown.name, own, write.statement->name, whole)
          .help("choose another temporary_name");
    }
  }

  ir::KernelData& kernel_;
  ExpressionTypes expressions_;
  const std::unordered_map<Symbol, Symbol> arrays_;  ///< of the buffers
  std::vector<Unknown> unknowns_;
  std::unordered_map<Symbol, std::size_t> positions_;
  std::vector<Write> writes_;
  std::vector<Indices> sources_;  ///< for each unknown, those that its writes read
  std::deque<std::size_t> queue_;
};

/// The names in an expression, but for those that are integers because a subscript is computed from them.
void collect_values(const ir::Expr& expr, std::unordered_set<Symbol>& found, bool is_index = false) {
  if (expr.is(ir::Kind::name) && !is_index) found.insert(expr->symbol);
  const bool is_arithmetic = expr.is(ir::Kind::apply) && !ir::gives_truth(expr->op);
  const bool passes_on = expr.names_element() || (is_index && is_arithmetic);
  ir::for_each_operand(expr, [&](const ir::Expr& operand) { collect_values(operand, found, passes_on); });
}

/// Blames the inputs that have no type, and only if there are none a variable that nothing gives one to. A temporary
/// that no statement touches needs no type, and is dropped. A value that none reads outside subscripts, such as a
/// parameter that a domain lists and does not use, is taken for a size.
void refuse_untyped(ir::KernelData& kernel) {
  std::unordered_set<Symbol> read, written;
  for (const ir::Statement& statement : kernel.statements) {
    for (const Symbol name : variables_read(kernel, statement)) read.insert(name);
    for (const Symbol name : variables_written(statement)) written.insert(name);
    ir::for_each_expression(statement,
                            [&](const ir::Expr& expr) { collect_values(ir::expand_rules(expr, kernel.rules), read); });
  }
  Symbols inputs, updated, temporaries, outputs, untouched, unread_values;
  for (const ir::Variable& variable : kernel.variables) {
    if (variable.dtype) continue;
    const bool is_read = read.contains(variable.name), is_written = written.contains(variable.name);
    if (variable.role == ir::Role::value_argument && !is_read) {
      unread_values.push_back(variable.name);
    } else if (variable.is_argument()) {
      (!is_written ? inputs : is_read ? updated : outputs).push_back(variable.name);
    } else if (is_read && !is_written) {
      throw error(variable.span, "the temporary '{}' is read but never written, and has no type", variable.name);
    } else {
      (is_written ? temporaries : untouched).push_back(variable.name);
    }
  }
  if (const Symbols& names = inputs.empty() ? updated : inputs; !names.empty()) {
    throw error(kernel.variables.at(names[0]).span, "the type of {} is not known", quote_each(names))
        .help(fmt::format("declare it, or give it with add_dtypes or --dtype {}=float32", names[0]))
        .because(Cause::unknown_type);
  }
  if (const Symbols& names = temporaries.empty() ? outputs : temporaries; !names.empty()) {
    throw error(kernel.variables.at(names[0]).span, "cannot infer the type of {} from what is assigned",
                quote_each(names))
        .help(fmt::format("declare the type, as in '<float64> {} = ...'", names[0]))
        .because(Cause::unknown_type);
  }
  for (const Symbol name : untouched) kernel.variables.erase(name);
  for (const Symbol name : unread_values) {
    kernel.variables.edit(name, [&](ir::Variable& value) { value.dtype = index_type_of(kernel); });
  }
}

bool is_untyped(const ir::Variable& variable) { return !variable.dtype; }

}  // namespace

std::unordered_set<Symbol> sizes_in(const ir::KernelData& kernel) {
  std::unordered_set<Symbol> sizes;
  std::unordered_set<const void*> seen;
  const auto add = [&](const Symbols& names) { sizes.insert(names.begin(), names.end()); };
  const auto add_set = [&](const poly::Set& set) {
    if (seen.insert(set.identity()).second) add(set.symbols());
  };
  const auto add_inner_loops = [&](const ir::Expr& node) {
    if (node->loops) add_set(node->loops->domain);
  };
  add_set(kernel.assumptions);
  for (const ir::Loops& loops : kernel.idle_loops) add_set(loops.domain);
  for (const ir::Rule& rule : kernel.rules) ir::visit(rule.body, add_inner_loops);
  for (const ir::Statement& statement : kernel.statements) {
    add_set(statement.loops.domain);
    ir::visit(statement, add_inner_loops);
  }
  for (const ir::Variable& variable : kernel.variables) {
    if (variable.offset) add(ir::free_names(variable.offset));
    for (const ir::Axis& axis : variable.axes) {
      for (const ir::Expr* part : {&axis.extent, &axis.base, &axis.stride}) {
        if (*part) add(ir::free_names(*part));
      }
    }
  }
  return sizes;
}

void infer_types(ir::KernelData& kernel, bool must_finish) {
  const std::unordered_set<Symbol> sizes = sizes_in(kernel);
  for (const Symbol name : kernel.sizes()) {
    if (!sizes.contains(name) || kernel.variables.at(name).dtype) continue;
    kernel.variables.edit(name, [&](ir::Variable& size) { size.dtype = index_type_of(kernel); });
  }
  const Symbols untyped =
      filtered(kernel.variables.names(), [&](Symbol name) { return is_untyped(kernel.variables.at(name)); });
  if (!untyped.empty()) {
    Inference(kernel).run();
    if (must_finish && any_of(kernel.variables, is_untyped)) refuse_untyped(kernel);
    fit_stages_to_uses(kernel, untyped);
  }
  if (!must_finish) return;

  for (const ir::Variable& variable : kernel.variables) {
    if (!sizes.contains(variable.name) || variable.dtype.is_integer()) continue;
    throw error(variable.span, "'{}' bounds a loop or sizes an array, so it must be an integer, but has type {}",
                variable.name, variable.dtype);
  }
}

}  // namespace loopwright::analysis
