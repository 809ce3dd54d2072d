#include "loops/catalog.hpp"

#include "catalog_lists.hpp"
#include "loops/restructuring.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {

script::Functions loop_functions() {
  script::Functions all;
  for (const auto describe :
       {describe_splitting, describe_joining, describe_tagging, describe_priorities, describe_renaming,
        describe_fusion_candidates, describe_statement_inames, describe_maps, describe_reductions, describe_updates,
        describe_privatizing, describe_parameters, describe_distributing, describe_instructions}) {
    append(all, describe());
  }
  return all;
}

}  // namespace loopwright::transforms
