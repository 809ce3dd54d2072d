#pragma once

// What the user sees of a search.

#include <string>

#include "loopwright/runtime/tune.hpp"

namespace loopwright::runtime {

/// One line of standard error that is drawn over and over, and wiped in the end. It shows only on a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(bool is_wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  void show(double fraction, const std::string& words);
  void wipe() { draw(""); }

 private:
  void draw(const std::string& line);

  bool is_shown_;
  std::string drawn_;
};

}  // namespace loopwright::runtime
