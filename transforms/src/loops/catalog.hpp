#pragma once

// Each file describes the transformations that it defines.

#include "loopwright/script/describe.hpp"
#include "loopwright/transforms/loops.hpp"

namespace loopwright {

template <>
struct script::Convert<InameTags> {
  static std::string type_name() { return "str or dict"; }
  static InameTags from(const Value& value);
};

namespace transforms {

script::Functions describe_splitting();
script::Functions describe_joining();
script::Functions describe_tagging();
script::Functions describe_priorities();
script::Functions describe_renaming();
script::Functions describe_fusion_candidates();
script::Functions describe_statement_inames();
script::Functions describe_maps();
script::Functions describe_reductions();
script::Functions describe_privatizing();
script::Functions describe_parameters();
script::Functions describe_distributing();
script::Functions describe_instructions();

}  // namespace transforms
}  // namespace loopwright
