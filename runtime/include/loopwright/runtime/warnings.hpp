#pragma once

#include <functional>

#include "loopwright/support/error.hpp"

namespace loopwright {

using WarningHandler = std::function<void(const Diagnostic&)>;

/// Chooses who hears the warnings of executors, for the whole process, and returns the handler that it replaces.
/// An empty handler stands for the default, which prints to standard error. A handler may throw to stop the call.
WarningHandler set_warning_handler(WarningHandler handler);

/// Passes a warning to the handler.
void warn(const Diagnostic& warning);

}  // namespace loopwright
