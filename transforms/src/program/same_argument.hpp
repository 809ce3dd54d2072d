#pragma once

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// One argument that serves as both of two, under the first's name. Whatever either leaves open, the other decides,
/// and of two extents it has the larger under `assumptions`. A disagreement is refused at `step`.
ir::Variable as_one_argument(ir::Variable first, const ir::Variable& second, const poly::Set& assumptions,
                             const ir::Step& step);

}  // namespace loopwright::transforms
