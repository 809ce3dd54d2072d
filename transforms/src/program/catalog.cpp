#include "program/catalog.hpp"

#include "catalog_lists.hpp"
#include "loops/restructuring.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {

script::Functions program_functions() {
  script::Functions all;
  for (const auto describe :
       {describe_kernel_fusion, describe_batching, describe_ready_kernels, describe_statement_edits, describe_ordering,
        describe_launch_cuts, describe_dtypes, describe_argument_edits, describe_options, describe_differentiation}) {
    append(all, describe());
  }
  return all;
}

}  // namespace loopwright::transforms
