#pragma once

// NVIDIA's compiler library, which needs no GPU. It is large, so it is loaded only when it is first asked for.

#include <string>
#include <vector>

namespace loopwright::runtime {

bool nvrtc_is_installed();

/// Machine code for the architecture (90 for sm_90). Throws a BuildFailure if the source is rejected.
std::string compile_to_cubin(const std::string& source, int architecture, const std::vector<std::string>& options);

}  // namespace loopwright::runtime
