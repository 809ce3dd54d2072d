#include "loopwright/analysis/meaning.hpp"

#include <algorithm>

#include "loopwright/analysis/dependencies.hpp"
#include "loopwright/analysis/possible_writes.hpp"
#include "loopwright/analysis/witness.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::analysis {
namespace {

using poly::Set;

constexpr std::string_view write_mark = "'";

/// The reads of one variable in the written order, and its writes as copies.
struct History {
  History(const Events& all, Symbol variable) : all(all), rank(all.kernel().variables.at(variable).axes.size()) {
    std::vector<Event> events =
        filtered(all.of(variable), [](const Event& event) { return event.written.position != nullptr; });
    if (all.kernel().variables.at(variable).is_temporary()) separate_reentered_loops(all, events, rank);
    for (const Event& event : events) {
      if (event.is_write) {
        writes.push_back(event.copy(write_mark));
      } else {
        reads.push_back(event);
      }
    }
  }

  Flow flow_to(const Event& read) const { return possible_writes(all, read, writes, rank); }

  const Events& all;
  std::size_t rank;
  std::vector<Event> reads, writes;
};

ir::KernelData with_order_settled(ir::KernelData kernel) {
  const DependencyGraph refuses_cycles(kernel);
  order_conflicting_groups(kernel);
  return kernel;
}

[[noreturn]] void refuse(const Events& events, const ir::Step& step, std::string_view fault, const Set& points,
                         const Event& one, const Event& other) {
  const Example example(events, points);
  throw Violation({step.span, fmt::format("{} {}", step.description, fault), example.notes(one, other),
                   "leave this variable as it is, or first copy the value that is needed into a temporary"},
                  example.witness(one, other));
}

/// Requires that between the definition and the read in `pairs`, nothing overwrites what the definition read.
void require_fresh_operands(const Events& events, const Event& read, const Source& source, const ir::Step& step) {
  const ir::KernelData& kernel = events.kernel();
  for (const Symbol operand : variables_read(kernel, kernel.statements[source.write->statement])) {
    const History history(events, operand);
    for (const Event& use : history.reads) {
      if (use.statement != source.write->statement) continue;
      const Event fetch = use.copy(write_mark);
      for (const Event& write : history.writes) {
        const Event overwrite = write.copy("+", /*with_bounds=*/true);
        const Set stale = source.pairs & fetch.where & overwrite.where &
                          all_equal(written_cell(fetch, history.rank), written_cell(overwrite, history.rank)) &
                          earlier(fetch.written, overwrite.written) & earlier(overwrite.written, read.written);
        if (stale.is_empty()) continue;
        refuse(events, step, fmt::format("would read '{}' after it has been overwritten", operand), stale, fetch,
               overwrite);
      }
    }
  }
}

/// The pairs of the source that `flow` does not have.
Set missing_from(const Flow& flow, const Source& source) {
  Set pairs = source.pairs;
  for (const Source& other : flow.sources) {
    if (other.write->statement == source.write->statement) pairs = pairs - other.pairs;
  }
  return pairs;
}

/// Whether `write` may change the element of `read` before the same read in a later iteration of `iname`.
bool comes_between(const Event& write, const Event& read, Symbol iname) {
  const Event again = read.copy("+");
  const Symbols& inames = read.access->loops.inames;
  Set points = read.where & again.where & write.where.project_out(write.bounds) & all_equal(read.cell, write.cell);
  for (std::size_t at = 0; at < inames.size(); ++at) {
    const poly::Affine first = read.dimensions[at], second = again.dimensions[at];
    points = points & (inames[at] == iname ? poly::less(first, second) : poly::equal(first, second));
  }
  return !(points & earlier(read.written, write.written) & earlier(write.written, again.written)).is_empty();
}

}  // namespace

void require_recomputable(const ir::KernelData& given, Symbol variable, const std::map<Symbol, Definition>& definitions,
                          const ir::Step& step) {
  const ir::KernelData kernel = with_order_settled(given);
  const Events events(kernel, nullptr);
  const History history(events, variable);
  for (const Event& read : history.reads) {
    const auto definition = definitions.find(kernel.statements[read.statement].name);
    if (definition == definitions.end()) continue;
    const Flow flow = history.flow_to(read);
    for (const Source& source : flow.sources) {
      if (kernel.statements[source.write->statement].name != definition->second.statement) {
        refuse(events, step, fmt::format("would miss another write to '{}'", variable), source.pairs, *source.write,
               read);
      }
      for (const Symbol iname : definition->second.inames) {
        const Set apart = source.pairs & poly::unequal(iname, Symbol(iname.str() + std::string(write_mark)));
        if (apart.is_empty()) continue;
        refuse(events, step, fmt::format("would lose what an earlier iteration of '{}' left in '{}'", iname, variable),
               apart, *source.write, read);
      }
      require_fresh_operands(events, read, source, step);
    }
    // A plain temporary has no earlier value that the read could have meant.
    const ir::Variable& declared = kernel.variables.at(variable);
    if ((declared.is_argument() || declared.initializer) && !flow.unwritten.is_empty()) {
      const Example example(events, flow.unwritten);
      throw error(step.span, "{} would lose the values that '{}' {} with", step.description, variable,
                  declared.is_argument() ? "is passed" : "starts")
          .note(read.access->element->span, fmt::format("{}{} reads {} before anything writes it", example.with_sizes(),
                                                        example.iteration(read), example.element(read)));
    }
  }
}

void require_same_flow(const ir::KernelData& before, const ir::KernelData& after, Symbol variable,
                       const ir::Step& step) {
  const ir::KernelData old_kernel = with_order_settled(before);
  const ir::KernelData new_kernel = with_order_settled(after);
  const Events old_events(old_kernel, nullptr);
  const Events new_events(new_kernel, nullptr);
  const History old_history(old_events, variable);
  const History new_history(new_events, variable);
  for (const Event& read : old_history.reads) {
    const std::vector<Events::Site>& old_sites = old_events.sites(variable);
    const auto at = std::ranges::find(old_sites, read.access, &Events::Site::second) - old_sites.begin();
    const Access* counterpart = new_events.sites(variable).at(static_cast<std::size_t>(at)).second;
    const auto new_read = std::ranges::find(new_history.reads, counterpart, &Event::access);
    if (new_read == new_history.reads.end()) continue;  // it has become the twin of another read
    const Flow old_flow = old_history.flow_to(read), new_flow = new_history.flow_to(*new_read);
    const std::string fault = fmt::format("changes which value of '{}' is read", variable);
    for (const Source& source : old_flow.sources) {
      if (const Set lost = missing_from(new_flow, source); !lost.is_empty())
        refuse(old_events, step, fault, lost, *source.write, read);
    }
    // A write that may not happen hides no other, so it can come between with nothing lost.
    for (const Source& source : new_flow.sources) {
      if (source.write->is_exact) continue;
      if (const Set gained = missing_from(old_flow, source) - unreached(old_flow); !gained.is_empty())
        refuse(new_events, step, fault, gained, *source.write, *new_read);
    }
  }
}

bool changes_between_iterations(const ir::KernelData& given, Symbol statement, const ir::Expr& reduction,
                                Symbol iname) {
  const Symbols operands = variables_read(given, {.value = reduction});
  const auto writes_operand = [&](const ir::Statement& one) { return contains_any(operands, variables_written(one)); };
  if (!any_of(given.statements, writes_operand)) return false;
  const ir::KernelData kernel = with_order_settled(given);
  const Events events(kernel, nullptr);
  return any_of(operands, [&](Symbol operand) {
    const History history(events, operand);
    return any_of(history.reads, [&](const Event& read) {
      const bool is_inside = contains_all(read.access->loops.inames, reduction->loops->inames) ||
                             reduction->loops->domain.mentions(operand);
      return kernel.statements[read.statement].name == statement && is_inside &&
             any_of(history.writes, [&](const Event& write) { return comes_between(write, read, iname); });
    });
  });
}

}  // namespace loopwright::analysis
