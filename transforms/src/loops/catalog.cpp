#include "catalog_lists.hpp"

namespace loopwright::transforms {

script::Functions loop_functions() { return {}; }

}  // namespace loopwright::transforms
