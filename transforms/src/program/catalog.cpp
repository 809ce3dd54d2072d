#include "catalog_lists.hpp"

namespace loopwright::transforms {

script::Functions program_functions() { return {}; }

}  // namespace loopwright::transforms
