#pragma once

// The memory of the tree interpreter, which notices a race whatever order the work-items happen to run in.

#include <cstdint>
#include <set>
#include <stdexcept>
#include <vector>

namespace loopwright::fuzz {

struct Race : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Who touches a cell, and when.
struct Visit {
  std::int64_t launch = 0, group = 0, item = 0;
  std::int64_t barriers = 0;  ///< how many the group has passed, of those that order this kind of memory
  bool is_atomic = false;
  std::int64_t number = 0;  ///< of the read, among all that the program makes
};

/// The numbers of the reads that race with a write.
using RacingReads = std::set<std::int64_t>;

class Cell {
 public:
  /// What memory holds before it is written: wrong enough to show in any result that depends on it.
  static constexpr std::int64_t garbage = 0x2BADF00D;
  std::int64_t value = garbage;

  void note_read(const Visit& visit, RacingReads& racing);
  /// Returns whether it races with a write of another value.
  bool note_write(const Visit& visit, std::int64_t stored, RacingReads& racing);

 private:
  struct Write {
    Visit visit;
    std::int64_t stored = 0;
  };

  void forget_launches_before(const Visit& visit);

  std::int64_t launch_ = 0;
  std::vector<Visit> reads_;
  std::vector<Write> writes_;
};

using Cells = std::vector<Cell>;

}  // namespace loopwright::fuzz
