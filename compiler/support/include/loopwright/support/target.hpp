#pragma once

#include <cstdint>
#include <string_view>

#include "loopwright/support/span.hpp"

namespace loopwright {

enum class Target : std::uint8_t { c, opencl, cuda };

std::string_view name_of(Target target);
Target parse_target(std::string_view name, const Span& where = {});

}  // namespace loopwright
