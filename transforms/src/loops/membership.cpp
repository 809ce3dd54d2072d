#include "loops/membership.hpp"

#include <algorithm>
#include <tuple>

#include "loops/inames.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {
namespace {

Symbol name_of(Symbol iname) { return iname; }
Symbol name_of(const ir::Origin& origin) { return origin.loop; }

/// Adds `item` before the first entry that follows it in `model`.
template <class T>
void insert_as_in(const std::vector<T>& model, std::vector<T>& items, const T& item) {
  const Symbols order = map_to_vector(model, [](const T& entry) { return name_of(entry); });
  const auto place = std::find(order.begin(), order.end(), name_of(item));
  const auto follows = [&](const T& other) { return std::find(place, order.end(), name_of(other)) != order.end(); };
  items.insert(std::find_if(items.begin(), items.end(), follows), item);
}

/// Of the nests that hold `iname`, the one that has most in common with `loops`; a neighbour's if there is one.
ir::Loops closest_nest(const ir::KernelData& kernel, Symbol iname, const ir::Loops& loops, const Symbols& neighbours) {
  const std::unordered_set<Symbol> preferred(neighbours.begin(), neighbours.end());
  ir::Loops best;
  std::tuple<bool, bool, std::size_t> best_score;
  for_each_nest(kernel, [&](const ir::Statement& statement, const ir::Loops& nest) {
    if (!contains(nest.inames, iname)) return;
    const std::tuple score(!nest.origin.empty(), preferred.contains(statement.name),
                           common(nest.inames, loops.inames).size());
    if (!best.inames.empty() && score <= best_score) return;
    best = nest;
    best_score = score;
  });
  if (!best.inames.empty()) return best;
  const auto idle = std::find_if(kernel.idle_loops.begin(), kernel.idle_loops.end(),
                                 [&](const ir::Loops& declared) { return contains(declared.inames, iname); });
  return idle != kernel.idle_loops.end() ? *idle : best;
}

/// Makes a written loop of its own of each of `inames` that would only repeat an iteration.
void count_repetitions(const ir::KernelData& kernel, ir::Loops& loops, const Symbols& inames) {
  for (const Symbol iname : inames) {
    if (any_of(loops.origin, [&](const ir::Origin& origin) { return origin.value.mentions(iname); })) continue;
    const std::unordered_set<Symbol> taken = written_loops_of(kernel);
    const Symbol loop = ir::first_free_name(iname.str(), [&](Symbol name) { return taken.contains(name); });
    loops.origin.push_back({loop, iname, loops.origin.empty() ? 0 : loops.origin.back().depth});
  }
}

/// Where a statement that is outside some parts of a split loop stands in that loop: at their first iteration, or at
/// their last if it waits for something in them.
poly::Substitution place_among(const ir::KernelData& kernel, const ir::Loops& model, const ir::Statement& statement) {
  poly::Substitution place;
  for (const Symbol part : without(model.inames, statement.loops.inames)) {
    const poly::Interval range = poly::constant_range(model.domain, part);
    const auto is_inside = [&](Symbol id) { return contains(kernel.statements.at(id).loops.inames, part); };
    if (range.is_finite()) place[part] = any_of(statement.dependencies, is_inside) ? *range.high : *range.low;
  }
  return place;
}

/// Joins the written loops of `model` that run along `iname`.
void join_written_loops(const ir::KernelData& kernel, const ir::Loops& model, Symbol iname, ir::Statement& statement) {
  ir::Loops& loops = statement.loops;
  const bool counts_parts = statement.is_barrier() || is_update(kernel, statement);
  for (ir::Origin origin : model.origin) {
    const auto is_same_loop = [&](const ir::Origin& own) { return own.loop == origin.loop; };
    if (!origin.value.mentions(iname) || any_of(loops.origin, is_same_loop)) continue;
    if (origin.value != iname && !counts_parts) continue;
    origin.value = origin.value.substitute(place_among(kernel, model, statement));
    if (without(common(origin.value.symbols(), model.inames), loops.inames).empty()) {
      insert_as_in(model.origin, loops.origin, origin);
    }
  }
}

/// `inames`, and the parts of the same written loops that are on hardware axes.
Symbols with_hardware_parts(const ir::KernelData& kernel, const Symbols& inames, const Symbols& neighbours) {
  Symbols all = inames;
  for (const Symbol iname : inames) {
    for (const ir::Origin& origin : closest_nest(kernel, iname, {}, neighbours).origin) {
      if (!origin.value.mentions(iname)) continue;
      add_each_unique(all,
                      filtered(origin.value.symbols(), [&](Symbol part) { return kernel.tag_of(part).is_hardware(); }));
    }
  }
  return all;
}

}  // namespace

bool is_update(const ir::KernelData& kernel, const ir::Statement& statement) {
  return !common(analysis::variables_written(statement), analysis::variables_read(kernel, statement)).empty();
}

void enter_loops(const ir::KernelData& kernel, ir::Statement& statement, const Symbols& inames,
                 const Symbols& neighbours, const Span& where) {
  ir::Loops& loops = statement.loops;
  // Every work-item comes to a barrier, whether or not its iname is listed.
  const Symbols added =
      without(statement.is_barrier() ? with_hardware_parts(kernel, inames, neighbours) : inames, loops.inames);
  ir::for_each_nest(kernel, statement, [&](const ir::Loops& nest) {
    if (const Symbols swept = common(added, nest.inames); !swept.empty()) {
      throw error(where, "'{}' cannot be put inside {}, which it sweeps itself", statement.name, quote_each(swept))
          .note(statement.span, "the statement is here");
    }
  });
  if (added.empty()) return;
  loops.domain = loops.domain & ir::domain_of(kernel, added, loops.inames);
  std::vector<ir::Loops> models;
  for (const Symbol iname : added) {
    models.push_back(closest_nest(kernel, iname, loops, neighbours));
    insert_as_in(models.back().inames, loops.inames, iname);
  }
  if (statement.duty != ir::Duty::written) return;
  for (std::size_t at = 0; at < added.size(); ++at) join_written_loops(kernel, models[at], added[at], statement);
  if (is_update(kernel, statement)) count_repetitions(kernel, loops, added);
}

void leave_loops(const ir::KernelData& kernel, ir::Statement& statement, const Symbols& inames, const Span& where) {
  Symbols needed{statement.exits};
  ir::for_each_expression(
      statement, [&](const ir::Expr& expr) { append(needed, ir::free_names(ir::expand_rules(expr, kernel.rules))); });
  if (const Symbols used = common(inames, needed); !used.empty()) {
    throw error(where, "'{}' cannot be taken out of {}, which it mentions", statement.name, quote_each(used))
        .note(statement.span, "the statement is here");
  }
  ir::Loops& loops = statement.loops;
  loops.inames = without(loops.inames, inames);
  loops.domain = loops.domain.project_out(inames);
  std::erase_if(loops.origin,
                [&](const ir::Origin& origin) { return !common(origin.value.symbols(), inames).empty(); });
  if (statement.duty == ir::Duty::written && is_update(kernel, statement)) {
    count_repetitions(kernel, loops, loops.inames);
  }
}

}  // namespace loopwright::transforms
