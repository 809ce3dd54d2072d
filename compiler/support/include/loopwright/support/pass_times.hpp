#pragma once

// Where the compiler's time goes: what `--time-passes` prints.

#include <string>
#include <string_view>
#include <vector>

namespace loopwright {

/// While one lives, it takes the processor time of the passes that its thread runs.
class PassTimes {
 public:
  PassTimes();
  PassTimes(const PassTimes&) = delete;
  PassTimes& operator=(const PassTimes&) = delete;
  ~PassTimes();

  /// A table with a row for each name, in the order of first use, and the total. No row includes another.
  std::string report();

 private:
  friend class PassTimer;

  struct Row {
    std::string name;
    int calls = 0;
    double seconds = 0;
  };

  /// Charges the time since the last switch to the present row, and returns that row.
  std::size_t switch_to(std::size_t row);

  PassTimes* outer_;
  std::vector<Row> rows_{{"other", 1}};
  std::size_t present_ = 0;
  double since_;
};

/// The time for which one lives goes to `name`. It costs nothing unless a `PassTimes` listens.
class PassTimer {
 public:
  explicit PassTimer(std::string_view name);
  PassTimer(const PassTimer&) = delete;
  PassTimer& operator=(const PassTimer&) = delete;
  ~PassTimer();

 private:
  PassTimes* times_;
  std::size_t outer_row_ = 0;
};

template <class Work>
auto timed(std::string_view name, const Work& work) {
  const PassTimer timer(name);
  return work();
}

}  // namespace loopwright
