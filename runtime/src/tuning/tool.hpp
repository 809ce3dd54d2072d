#pragma once

// What the build knows about the `loopwright` tool, whose processes run the candidates.

#include <string>
#include <string_view>

namespace loopwright::runtime {

std::string_view release();  ///< "0.1.0"

/// The one in LOOPWRIGHT_TOOL, beside this program, on PATH, or where the build has put it.
std::string find_tool();

}  // namespace loopwright::runtime
