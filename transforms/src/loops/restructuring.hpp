#pragma once

// The descriptions of the steps in transforms/restructure.hpp.

#include "loopwright/script/describe.hpp"
#include "loopwright/transforms/restructure.hpp"

namespace loopwright::transforms {

script::Functions describe_updates();
script::Functions describe_launch_cuts();
script::Function describe_split_temporary();

}  // namespace loopwright::transforms
