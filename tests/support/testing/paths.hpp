#pragma once

#include <string>
#include <string_view>

namespace loopwright::testing {

/// The full name of a file or folder of the checkout, such as "examples/matmul.lpy".
std::string source_path(std::string_view relative);
/// The same for the build folder.
std::string built_path(std::string_view relative);

}  // namespace loopwright::testing
