#pragma once

#include <cstdint>

#include "loopwright/support/error.hpp"

namespace loopwright {

/// The kind of mistake behind an error, for a caller that tells them apart. Python has exception classes for them.
enum class Cause : std::uint8_t {
  other,
  wrong_type,          ///< an argument is missing, unknown, or of a type or layout that does not fit
  wrong_value,         ///< an argument has the right type, and a value that does not fit
  out_of_bounds,       ///< a subscript leaves its array
  unknown_type,        ///< a variable's type cannot be inferred
  missing_barrier,     ///< work-groups depend on each other with no global barrier between
  missing_definition,  ///< a temporary is read where nothing has written it
  unordered_access,    ///< two statements touch one element, and neither depends on the other
  dependency_cycle,
  mismatch,  ///< a kernel disagrees with its reference
  internal,  ///< the fault is Loopwright's own
};

/// Runs `action`, and gives the cause to an error of it that has none.
template <class Action>
auto with_cause(Cause cause, const Action& action) {
  try {
    return action();
  } catch (const Error& failure) {
    if (failure.diagnostic().cause != Cause::other) throw;
    throw failure.because(cause);
  }
}

}  // namespace loopwright
