#pragma once

// Each file describes the transformations that it defines.

#include "loopwright/script/describe.hpp"
#include "loopwright/transforms/program.hpp"

namespace loopwright::transforms {

script::Functions describe_kernel_fusion();
script::Functions describe_batching();
script::Functions describe_ready_kernels();
script::Functions describe_statement_edits();
script::Functions describe_ordering();
script::Functions describe_dtypes();
script::Functions describe_argument_edits();
script::Functions describe_options();
script::Functions describe_differentiation();

}  // namespace loopwright::transforms
