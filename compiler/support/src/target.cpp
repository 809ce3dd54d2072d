#include "loopwright/support/target.hpp"

#include <array>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

constexpr std::array<std::string_view, 3> names{"c", "opencl", "cuda"};

}  // namespace

std::string_view name_of(Target target) { return names.at(static_cast<std::size_t>(target)); }

Target parse_target(std::string_view name, const Span& where) {
  for (const Target target : {Target::c, Target::opencl, Target::cuda}) {
    if (name == name_of(target)) return target;
  }
  throw unknown_name(where, "target", name, Symbols(names.begin(), names.end()));
}

}  // namespace loopwright
