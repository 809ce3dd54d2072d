#pragma once

#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// Prepares kernels for fusion: afterwards they share only the names of arguments and inames. There is a suffix for
/// each kernel, or none at all.
void separate_names(std::vector<ir::KernelData>& parts, const std::vector<Text>& suffixes, const Span& call);

}  // namespace loopwright::transforms
