#include "catalog_lists.hpp"

namespace loopwright::transforms {

script::Functions data_functions() { return {}; }

}  // namespace loopwright::transforms
