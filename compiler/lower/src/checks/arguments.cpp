// What the kernel does with its arguments.

#include "checks/checks.hpp"
#include "loopwright/lower/before_lowering.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {
namespace {

using Site = analysis::Events::Site;

const Site* first_write(const Schedule& schedule, Symbol variable) {
  for (const Site& site : schedule.events.sites(variable)) {
    if (site.second->is_write) return &site;
  }
  return nullptr;
}

/// A stage's fill and drain are left out of the history of its own temporary.
bool can_read_before_writing(const Schedule& schedule, Symbol variable) {
  if (all_of(schedule.events.sites(variable), [](const Site& site) { return site.second->is_write; })) return false;
  const std::vector<Event> events = filtered(schedule.events.of(variable), [](const Event& event) {
    return !event.stage() || event.stage() != event.duty_stage;
  });
  std::vector<Event> writes;
  for (const Event& event : events) {
    if (event.is_write && event.is_exact && !event.is_update) writes.push_back(event.copy("'"));
  }
  return any_of(events, [&](const Event& event) {
    if (event.is_write || unwritten_points(schedule, event, writes).is_empty()) return false;
    // What a fill reads matters only if a use can see it.
    const ir::Statement& reader = schedule.statement_of(event);
    if (reader.duty != ir::Duty::fill || reader.serves) return true;
    const Symbol buffer = ir::element_of(reader.targets[0])->symbol;
    return buffer == variable || can_read_before_writing(schedule, buffer);
  });
}

Argument describe(const Schedule& schedule, const ir::Variable& variable) {
  Argument argument = outline_of(variable);
  argument.is_input = true;
  if (!argument.is_array) return argument;
  const bool is_written = first_write(schedule, variable.name) != nullptr;
  argument.is_output = variable.is_output.value_or(is_written);
  if (variable.is_input) {
    argument.is_input = *variable.is_input || !argument.is_output;
  } else if (is_written) {
    argument.is_input = can_read_before_writing(schedule, variable.name);
  }
  return argument;
}

}  // namespace

ir::Table<Argument> describe_arguments(const Schedule& schedule) {
  ir::Table<Argument> arguments;
  for (const ir::Variable& variable : schedule.kernel.variables) {
    const Site* write = first_write(schedule, variable.name);
    if (write != nullptr && variable.is_read_only) {
      throw error(schedule.kernel.statements[write->first].span,
                  "'{}' is declared read-only, but this statement writes it", variable.name);
    }
    if (variable.is_argument()) arguments.put(describe(schedule, variable));
  }
  return arguments;
}

void check_identical_arguments(const Schedule& schedule, Symbol one, Symbol other) {
  for (const auto& [written, second] : {std::pair(one, other), std::pair(other, one)}) {
    if (first_write(schedule, written) == nullptr) continue;
    Error refusal = error({}, "one array is passed for both '{}' and '{}', and writing '{}' would change the result",
                          one, other, written)
                        .help("pass a copy for one of them");
    if (first_write(schedule, second) != nullptr) throw refusal.or_at(schedule.kernel.variables.at(written).span);
    for (const Event& write : schedule.events.of(written)) {
      if (!write.is_write) continue;
      for (const Event& event : schedule.events.of(second)) {
        const Event read = event.copy("'", true);
        const poly::Set points = write.where & read.where & analysis::all_equal(write.cell, read.cell);
        poly::Set spoiled =
            points & schedule.same_launch(write, read) & different_place(write, read, ~analysis::Axes());
        if (spoiled.is_empty())
          spoiled = find_earlier(points, write.scheduled, read.scheduled).value_or(poly::Set::nothing());
        if (spoiled.is_empty()) continue;
        const Diagnostic::Note note = analysis::Example(schedule.events, spoiled).notes(write, read)[0];
        throw refusal.or_at(schedule.statement_of(write).span).note(note.span, note.text);
      }
    }
  }
}

}  // namespace loopwright::lower
