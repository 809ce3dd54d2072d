#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/module.hpp"

namespace loopwright::runtime {

std::unique_ptr<Module> build_c_module(const codegen::Source& source, const std::vector<std::string>& options);

}  // namespace loopwright::runtime
