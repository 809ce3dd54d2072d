#pragma once

#include <string>
#include <vector>

#include "backends/opencl/api.hpp"

namespace loopwright::runtime {

/// From the cache, or else from the driver's compiler. Throws a BuildFailure if the source is rejected.
cl::Owned<cl::Program> build_opencl_program(cl::Context context, cl::Device device, const std::string& source,
                                            const std::vector<std::string>& options);

}  // namespace loopwright::runtime
