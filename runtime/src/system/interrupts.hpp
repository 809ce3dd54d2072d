#pragma once

#include <csignal>
#include <mutex>

namespace loopwright::runtime {

/// While one lives, Ctrl-C is only noted. There is one at a time: a second thread waits for the first's to end.
class CaughtInterrupts {
 public:
  CaughtInterrupts();
  CaughtInterrupts(const CaughtInterrupts&) = delete;
  CaughtInterrupts& operator=(const CaughtInterrupts&) = delete;
  ~CaughtInterrupts();

  bool any() const;

 private:
  std::unique_lock<std::mutex> turn_;
  struct sigaction previous_{};
};

}  // namespace loopwright::runtime
