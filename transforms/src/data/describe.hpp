#pragma once

// The catalog entry of each data transformation, which stands beside its function.

#include "loopwright/script/describe.hpp"
#include "loopwright/transforms/data.hpp"

namespace loopwright::transforms {

script::Function describe_add_prefetch();
script::Function describe_precompute();
script::Function describe_buffer_array();
script::Function describe_extract_subst();
script::Function describe_assignment_to_subst();
script::Function describe_expand_subst();
script::Function describe_find_rules_matching();
script::Function describe_find_one_rule_matching();
script::Function describe_collect_common_factors_on_increment();
script::Function describe_fold_constants();
script::Function describe_simplify_indices();
script::Function describe_tag_array_axes();
script::Function describe_set_array_axis_names();
script::Function describe_split_array_axis();
script::Function describe_split_array_dim();
script::Function describe_add_padding();
script::Function describe_find_padding_multiple();
script::Function describe_concatenate_arrays();
script::Function describe_change_arg_to_image();
script::Function describe_set_temporary_address_space();
script::Function describe_pipeline();
script::Function describe_fetch_ahead();
script::Function describe_stream_stores();
script::Function describe_swizzle();
script::Function describe_alias_temporaries();
script::Function describe_allocate_temporaries_for_base_storage();
script::Function describe_save_and_reload_temporaries();

}  // namespace loopwright::transforms
