#include "loopwright/transforms/catalog.hpp"

#include "catalog_lists.hpp"

namespace loopwright::transforms {

const script::Catalog& catalog() {
  static const script::Catalog all = [] {
    script::Catalog result;
    result.add("Loops", loop_functions());
    result.add("Data", data_functions());
    result.add("Statements and whole programs", program_functions());
    result.add("Calls", call_functions());
    result.add("Making kernels in scripts", creation_functions());
    result.set_effect(script::Effect::parallel, {"split_iname", "chunk_iname", "tag_inames", "untag_inames",
                                                 "add_inames_for_unused_hw_axes", "set_temporary_address_space"});
    result.set_effect(script::Effect::speed, {"join_inames",
                                              "duplicate_inames",
                                              "rename_iname",
                                              "rename_inames",
                                              "rename_inames_in_batch",
                                              "affine_map_inames",
                                              "map_domain",
                                              "make_reduction_inames_unique",
                                              "split_reduction_inward",
                                              "split_reduction_outward",
                                              "realize_reduction",
                                              "updates_to_reduction",
                                              "cut_launch",
                                              "split_temporary",
                                              "distribute_inames",
                                              "use_instruction",
                                              "add_prefetch",
                                              "precompute",
                                              "extract_subst",

                                              "expand_subst",
                                              "buffer_array",
                                              "collect_common_factors_on_increment",
                                              "fold_constants",
                                              "simplify_indices",
                                              "pipeline",
                                              "fetch_ahead",
                                              "stream_stores",
                                              "swizzle",
                                              "alias_temporaries",
                                              "allocate_temporaries_for_base_storage",
                                              "concatenate_arrays",

                                              "inline_callable_kernel"});
    return result;
  }();
  return all;
}

}  // namespace loopwright::transforms
