#include "catalog_lists.hpp"
#include "data/bank_conflicts.hpp"
#include "data/describe.hpp"
#include "loops/restructuring.hpp"

namespace loopwright::transforms {

script::Functions data_functions() {
  return {
      describe_add_prefetch(),
      describe_precompute(),
      describe_buffer_array(),
      describe_extract_subst(),
      describe_assignment_to_subst(),
      describe_expand_subst(),
      describe_find_rules_matching(),
      describe_find_one_rule_matching(),
      describe_collect_common_factors_on_increment(),
      describe_fold_constants(),
      describe_simplify_indices(),
      describe_tag_array_axes(),
      describe_set_array_axis_names(),
      describe_split_array_axis(),
      describe_split_array_dim(),
      describe_add_padding(),
      describe_find_padding_multiple(),
      describe_add_padding_to_avoid_bank_conflicts(),
      describe_concatenate_arrays(),
      describe_change_arg_to_image(),
      describe_set_temporary_address_space(),
      describe_pipeline(),
      describe_fetch_ahead(),
      describe_stream_stores(),
      describe_swizzle(),
      describe_split_temporary(),
      describe_alias_temporaries(),
      describe_allocate_temporaries_for_base_storage(),
      describe_save_and_reload_temporaries(),
  };
}

}  // namespace loopwright::transforms
