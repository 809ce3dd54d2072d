#include "catalog_lists.hpp"

namespace loopwright::transforms {

script::Functions call_functions() { return {}; }

}  // namespace loopwright::transforms
