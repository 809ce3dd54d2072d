#pragma once

#include <map>
#include <string>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/support/span.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

struct LoadKernelOptions {
  std::string schedule;  ///< by default the first that fits the target; "none" gives the reference
  std::string kernel;    ///< by default the file's last
  std::map<std::string, std::string> definitions;  ///< values for its parameters, as `-D` gives them
};

/// The kernel of an `.lpy` file, a `.loopy` script or a Fortran file, with its schedule for `target`.
Kernel load_kernel(const std::string& path, Target target, const LoadKernelOptions& options = {},
                   const CallSite& call = CallSite());

}  // namespace loopwright
