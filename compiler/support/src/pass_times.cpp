#include "loopwright/support/pass_times.hpp"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <utility>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

thread_local PassTimes* listener = nullptr;

/// Of the process, since a deep recursion goes on in another thread.
double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// ", with a peak of 9.5 MiB", if the system tells. What getrusage tells may be the parent process's peak.
std::string peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  return status >> kibibytes ? fmt::format(", with a peak of {:.1f} MiB", kibibytes / 1024) : "";
}

}  // namespace

PassTimes::PassTimes() : outer_(std::exchange(listener, this)), since_(processor_seconds()) {}
PassTimes::~PassTimes() { listener = outer_; }

std::size_t PassTimes::switch_to(std::size_t row) {
  const double now = processor_seconds();
  rows_[present_].seconds += now - std::exchange(since_, now);
  return std::exchange(present_, row);
}

std::string PassTimes::report() {
  switch_to(present_);
  std::vector<Row> rows = rows_;
  std::ranges::rotate(rows, rows.begin() + 1);
  double total = 0;
  for (const Row& row : rows) total += row.seconds;
  std::string text = fmt::format("{:>10} {:>6} {:>6}  {}\n", "ms", "share", "calls", "pass");
  for (const Row& row : rows) {
    const double share = total > 0 ? row.seconds / total : 0;
    text += fmt::format("{:10.3f} {:5.1f}% {:6}  {}\n", 1e3 * row.seconds, 100 * share, row.calls, row.name);
  }
  return text + fmt::format("{:10.3f} {:13}  total{}\n", 1e3 * total, "", peak_memory());
}

PassTimer::PassTimer(std::string_view name) : times_(listener) {
  if (times_ == nullptr) return;
  std::vector<PassTimes::Row>& rows = times_->rows_;
  const auto row = static_cast<std::size_t>(std::ranges::find(rows, name, &PassTimes::Row::name) - rows.begin());
  if (row == rows.size()) rows.push_back({std::string(name)});
  ++rows[row].calls;
  outer_row_ = times_->switch_to(row);
}

PassTimer::~PassTimer() {
  if (times_ != nullptr) times_->switch_to(outer_row_);
}

}  // namespace loopwright
