#include "testing/paths.hpp"

namespace loopwright::testing {

std::string source_path(std::string_view relative) { return LOOPWRIGHT_SOURCE_DIR "/" + std::string(relative); }
std::string built_path(std::string_view relative) { return LOOPWRIGHT_BINARY_DIR "/" + std::string(relative); }

}  // namespace loopwright::testing
