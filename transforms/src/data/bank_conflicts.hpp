#pragma once

#include "loopwright/script/describe.hpp"

namespace loopwright::transforms {

/// For loopy's scripts. In C++, `add_padding` and `swizzle` say the same of one array.
script::Function describe_add_padding_to_avoid_bank_conflicts();

}  // namespace loopwright::transforms
