#pragma once

#include <string_view>

#include "loopwright/support/span.hpp"

namespace loopwright {

/// The line on which a span starts, cut into what is before, inside and after the span.
struct Place {
  std::size_t line = 0;
  std::string_view before, inside, after;
};

Place place_of(const Span& span);

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }
std::size_t count_characters(std::string_view utf8);

}  // namespace loopwright
