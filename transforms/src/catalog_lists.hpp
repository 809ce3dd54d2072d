#pragma once

// Each folder lists its own transformations, in its catalog.cpp. They are called by name, because a static library
// drops objects that only register themselves.

#include "loopwright/script/catalog.hpp"

namespace loopwright::transforms {

script::Functions loop_functions();
script::Functions data_functions();
script::Functions program_functions();
script::Functions call_functions();
script::Functions creation_functions();

}  // namespace loopwright::transforms
