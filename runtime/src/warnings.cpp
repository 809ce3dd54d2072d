#include "loopwright/runtime/warnings.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright {
namespace {

struct CurrentHandler {
  std::mutex mutex;
  WarningHandler handler;
};

CurrentHandler& current() {
  static CurrentHandler instance;
  return instance;
}

}  // namespace

WarningHandler set_warning_handler(WarningHandler handler) {
  const std::scoped_lock lock(current().mutex);
  return std::exchange(current().handler, std::move(handler));
}

void warn(const Diagnostic& warning) {
  std::unique_lock lock(current().mutex);
  const WarningHandler handler = current().handler;
  lock.unlock();
  if (handler) return handler(warning);
  std::fputs(fmt::format("{}\n", trim(warning.render())).c_str(), stderr);
}

}  // namespace loopwright
