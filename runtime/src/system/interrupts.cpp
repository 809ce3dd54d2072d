#include "system/interrupts.hpp"

#include <atomic>

namespace loopwright::runtime {
namespace {

std::mutex turns;
std::atomic<bool> has_come = false;

}  // namespace

CaughtInterrupts::CaughtInterrupts() : turn_(turns) {
  has_come = false;
  struct sigaction noting{};
  noting.sa_handler = [](int /*signal*/) { has_come = true; };
  noting.sa_flags = SA_RESTART;
  sigaction(SIGINT, &noting, &previous_);
}

CaughtInterrupts::~CaughtInterrupts() { sigaction(SIGINT, &previous_, nullptr); }

bool CaughtInterrupts::any() const { return has_come; }

}  // namespace loopwright::runtime
