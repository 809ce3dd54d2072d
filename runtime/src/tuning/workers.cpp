#include "tuning/workers.hpp"

#include <algorithm>

#include "loopwright/runtime/cache.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

using Fate = TuneCandidate::Fate;

constexpr double start_limit_seconds = 60;

/// What a killed worker leaves behind goes with the folder. Kernels pass between workers through a cache, so there must
/// be one.
std::vector<std::string> settings_for(const ScratchFolder& folder) {
  std::vector<std::string> settings{"TMPDIR=" + folder.file(".")};
  if (!cache_info().problem.empty()) {
    settings.push_back("LOOPWRIGHT_CACHE_DIR=" + folder.file("cache"));
    settings.emplace_back("LOOPWRIGHT_CACHE_SIZE=");
  }
  return settings;
}

}  // namespace

Workers::Workers(std::vector<std::string> command, const Setup& setup, const TuneOptions& options, std::size_t count)
    : command_(std::move(command)),
      settings_(settings_for(folder_)),
      setup_(encode(setup, folder_)),
      budget_seconds_(options.budget_seconds),
      timeout_seconds_(options.timeout_seconds),
      slots_(count) {
  for (std::size_t number = 0; number < count; ++number)
    slots_[number].log = folder_.file(fmt::format("log-{}", number));
}

/// A driver takes a while to clear up after a process, so let them all die at once.
Workers::~Workers() {
  for (const Slot& slot : slots_) {
    if (slot.child) slot.child->kill();
  }
}

std::vector<std::optional<Verdict>> Workers::run(const std::vector<Task>& tasks, FunctionRef<bool()> is_over) {
  Round round{tasks, {}, std::vector<std::optional<Verdict>>(tasks.size())};
  for (std::size_t task = 0; task < tasks.size(); ++task) round.waiting.push_back(task);
  while (!is_over()) {
    std::vector<const LineChannel*> busy;
    for (Slot& slot : slots_) {
      if (!slot.task && !slot.is_retired && !round.waiting.empty()) assign(slot, round);
      if (slot.task) busy.push_back(&slot.child->channel());
    }
    if (busy.empty()) break;
    wait_for_any(busy, std::chrono::milliseconds(100));
    for (Slot& slot : slots_) {
      if (slot.task) advance(slot, round);
    }
  }
  for (Slot& slot : slots_) {
    if (std::exchange(slot.task, std::nullopt)) slot.child.reset();
  }
  return std::move(round.verdicts);
}

void Workers::assign(Slot& slot, Round& round) {
  slot.task = round.waiting.front();
  round.waiting.pop_front();
  if (slot.child) return ask(slot, encode(round.tasks[*slot.task]), Awaiting::verdict);
  slot.child = std::make_unique<Child>(command_, settings_, slot.log);
  slot.awaiting = Awaiting::greeting;
  slot.waited = {};
}

void Workers::ask(Slot& slot, const std::string& line, Awaiting answer) {
  slot.child->channel().send(line);
  slot.awaiting = answer;
  slot.waited = {};
}

void Workers::advance(Slot& slot, Round& round) {
  LineChannel& channel = slot.child->channel();
  if (const std::optional<std::string> line = channel.receive(LineChannel::Wait::never))
    return hear(slot, round, *line);
  const bool has_started = slot.awaiting == Awaiting::verdict;
  const double limit = has_started ? time_limit(round.tasks[*slot.task].kind) : start_limit_seconds;
  if (!channel.is_closed() && slot.waited.seconds() < limit) return;
  const Verdict verdict = channel.is_closed() ? Verdict{Fate::crashed, slot.child->end()}
                                              : Verdict{Fate::timed_out, fmt::format("no result in {:.3g} s", limit)};
  has_started ? conclude(slot, round, verdict) : retire(slot, round, verdict.reason);
}

void Workers::hear(Slot& slot, Round& round, const std::string& line) {
  if (slot.awaiting == Awaiting::greeting) {
    if (line == greeting()) return ask(slot, setup_, Awaiting::readiness);
    return retire(slot, round, fmt::format("it is {}, and this is {}", line, greeting()));
  }
  const Verdict verdict = decode_verdict(line);
  if (slot.awaiting == Awaiting::verdict) return conclude(slot, round, verdict);
  if (!verdict.has_passed()) return retire(slot, round, verdict.reason);
  ask(slot, encode(round.tasks[*slot.task]), Awaiting::verdict);
}

/// A kernel that is wrong may have written anywhere.
void Workers::conclude(Slot& slot, Round& round, const Verdict& verdict) {
  double& longest = longest_.at(static_cast<std::size_t>(round.tasks[*slot.task].kind));
  if (verdict.has_passed()) longest = std::max(longest, slot.waited.seconds());
  if (!verdict.has_passed() && verdict.fate != Fate::refused) slot.child.reset();
  round.verdicts[*slot.task] = verdict;
  slot.task.reset();
}

/// A device may have no room for another context. Then fewer workers do the work, but the first is needed.
void Workers::retire(Slot& slot, Round& round, const std::string& reason) {
  slot.child.reset();
  if (&slot == &slots_.front()) {
    const Error fault = error({}, "'{}' failed to start as a worker of the tuner: {}", command_.front(), reason);
    const std::string output(trim(read_file(slot.log)));
    throw output.empty() ? fault : fault.note({}, fmt::format("it said:\n{}", output));
  }
  slot.is_retired = true;
  round.waiting.push_front(*slot.task);
  slot.task.reset();
}

/// Until one task of a kind has passed, nothing tells a slow one from one that hangs.
double Workers::time_limit(Task::Kind kind) const {
  if (timeout_seconds_) return *timeout_seconds_;
  const double longest = longest_.at(static_cast<std::size_t>(kind));
  if (longest == 0) return std::max(budget_seconds_ / 2, 20.0);
  return std::max(std::clamp(budget_seconds_ / 5, 3.0, 60.0), 4 * longest);
}

}  // namespace loopwright::runtime
