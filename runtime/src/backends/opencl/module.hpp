#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/module.hpp"
#include "backends/opencl/api.hpp"

namespace loopwright::runtime {

std::unique_ptr<Module> build_opencl_module(cl::Context context, cl::Device device, const codegen::Source& source,
                                            const std::vector<std::string>& options);

}  // namespace loopwright::runtime
