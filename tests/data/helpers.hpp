#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/transforms/data.hpp"
#include "loopwright/transforms/program.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {

using Strings = std::vector<std::string>;

/// Arrays of small whole float64 numbers, by their shapes, and any other arguments.
inline Arguments inputs(const std::map<std::string, Shape>& shapes, Arguments others = {}) {
  std::uint64_t seed = 0;
  for (const auto& [name, shape] : shapes) {
    others.emplace(name, host(random_values(static_cast<std::size_t>(Layout::packed(shape).size()), ++seed), shape));
  }
  return others;
}

inline std::vector<double> values_of(const Arguments& arguments, const std::string& name) {
  return std::get<Array>(arguments.at(name)).get<double>();
}

inline Strings extents_of(const Kernel& kernel, std::string_view variable) {
  Strings extents;
  for (const ir::Axis& axis : kernel->require_variable(variable, {}).axes) extents.push_back(axis.extent.str());
  return extents;
}

/// A statement's loops, sorted, each with its tag if it has one: "i_outer:g.0".
inline Strings loops_of(const Kernel& kernel, std::string_view id) {
  Strings loops;
  for (const Symbol iname : kernel->require_statement(id, {}).loops.inames) {
    const ir::Tag tag = kernel->tag_of(iname);
    loops.push_back(tag == ir::Tag() ? iname.str() : iname.str() + ":" + tag.str());
  }
  std::ranges::sort(loops);
  return loops;
}

inline bool has(const Kernel& kernel, std::string_view name) { return kernel->is_taken(Symbol(name)); }

/// Splits `iname` over the groups and work-items of one axis.
inline Kernel tile(const Kernel& kernel, const char* iname, int length, int axis = 0) {
  return split_iname(kernel, iname, length,
                     {.outer_tag = "g." + std::to_string(axis), .inner_tag = "l." + std::to_string(axis)});
}

}  // namespace loopwright::testing
