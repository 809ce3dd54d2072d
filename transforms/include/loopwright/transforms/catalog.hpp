#pragma once

#include "loopwright/script/catalog.hpp"

namespace loopwright::transforms {

/// Every transformation, as scripts call it.
const script::Catalog& catalog();

}  // namespace loopwright::transforms
