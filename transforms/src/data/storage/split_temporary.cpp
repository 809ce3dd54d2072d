// One scalar often serves several loops in turn. Under names of its own, each can be scheduled without the others.

#include <map>
#include <numeric>

#include "data/catalog.hpp"
#include "loopwright/analysis/flow.hpp"
#include "loopwright/ir/traverse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"
#include "shared/known_types.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using analysis::Event;

/// Whether a step could miss a use of the temporary, or its memory is not its own.
bool is_hard_to_rename(const ir::KernelData& kernel, const ir::Variable& temporary, const std::vector<Event>& events) {
  bool is_in_rule = false;
  for (const ir::Rule& rule : kernel.rules)
    ir::visit(rule.body, [&](const ir::Expr& node) { is_in_rule = is_in_rule || node->symbol == temporary.name; });
  return is_in_rule || temporary.initializer || temporary.base_storage || any_of(events, [&](const Event& event) {
           const ir::Statement& statement = kernel.statements[event.statement];
           return statement.kind != ir::StatementKind::assignment || statement.duty != ir::Duty::written ||
                  event.stage() || event.access->loops.domain.mentions(temporary.name);
         });
}

/// For each statement, the first of those that it shares values with. Only a plain write that is sure to happen
/// starts a new value; every other access belongs to the value that it finds.
std::vector<std::size_t> ranges_of(const ir::KernelData& kernel, const ir::Variable& temporary,
                                   const std::vector<Event>& events, const Span& call) {
  const auto is_start = [](const Event& event) { return event.is_write && !event.is_update && event.is_exact; };
  const auto starts = map_to_vector(filtered(events, is_start), [](const Event& start) { return start.copy("'"); });
  std::vector<std::size_t> firsts(kernel.statements.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  for (const Event& member : events) {
    if (is_start(member)) continue;
    const analysis::Flow flow = analysis::last_writes(member, starts, temporary.axes.size());
    if (!flow.unwritten.is_empty()) {
      throw error(call, "'{}' cannot be split, because no write is sure to come before this use", temporary.name)
          .note(kernel.statements[member.statement].span, "the use is here");
    }
    for (const analysis::Source& source : flow.sources) {
      const std::size_t one = firsts[member.statement], other = firsts[source.write->statement];
      std::ranges::replace(firsts, std::max(one, other), std::min(one, other));
    }
  }
  return firsts;
}

void rename_in(ir::Statement& statement, Symbol old_name, Symbol new_name) {
  ir::rewrite(statement, [&](const ir::Expr& node) {
    if (!node.names_element() || node->symbol != old_name) return node;
    ir::Node renamed = *node;
    renamed.symbol = new_name;
    return ir::Expr(std::move(renamed));
  });
}

/// `result` starts as a copy of `kernel`.
void split(const ir::KernelData& kernel, const ir::Variable& temporary, const Span& call, ir::KernelData& result) {
  const analysis::Events all(kernel, nullptr);
  const std::vector<Event> events = all.of(temporary.name);
  if (is_hard_to_rename(kernel, temporary, events)) {
    throw error(call, "'{}' cannot be split, because plain assignments are not all that use its memory", temporary.name)
        .help("it must be in no rule, loop bound, prefetch or C text, and have no initializer or base storage");
  }
  const std::vector<std::size_t> ranges = ranges_of(kernel, temporary, events, call);
  std::map<std::size_t, Symbol> names;
  for (const Event& event : events) {
    const auto [entry, is_new] = names.try_emplace(ranges[event.statement], temporary.name);
    if (is_new && names.size() > 1) {
      ir::Variable copy = temporary;
      copy.name = entry->second = result.fresh_name(temporary.name.str());
      result.variables.put(std::move(copy));
    }
    const Symbol name = entry->second;
    result.statements.edit(kernel.statements[event.statement].name,
                           [&](ir::Statement& statement) { rename_in(statement, temporary.name, name); });
  }
  if (names.size() < 2)
    throw error(call, "all the uses of '{}' share their values, so there is nothing to split", temporary.name);
}

}  // namespace

script::Functions describe_split_temporary() {
  using namespace script;
  return {describe<&split_temporary>(
      "split_temporary", "Gives each independent use of a temporary `t` a name of its own: `t`, `t_0`, ...",
      Positional{"var_name", "the temporary"},
      Example{"{[i]: 0<=i<n}",
              "for i\n<> t = a[i]  {id=one}\nx[i] = t*t  {id=two, dep=one}\nt = b[i]  {id=three, dep=two}\n"
              "y[i] = t*t  {dep=three}\nend",
              R"(split_temporary("t"))"})};
}

}  // namespace transforms

Kernel split_temporary(const Kernel& kernel, const Text& var_name, const CallSite& call) {
  return transforms::edit_owner(kernel, call, {var_name.symbol()}, [&](ir::KernelData& owner) {
    const ir::KernelData before = owner;
    ir::Variable temporary = transforms::require_temporary(before, var_name, call);
    temporary.dtype = transforms::known_type_of(before, temporary.name);  // which all the writes have a say in
    owner.variables.put(temporary);
    transforms::split(before, temporary, call, owner);
  });
}

}  // namespace loopwright
