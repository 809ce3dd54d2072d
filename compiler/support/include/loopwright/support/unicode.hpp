#pragma once

// UTF-8, and the characters that word processors, web pages and papers put in the place of ASCII.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace loopwright::unicode {

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 1;
};

/// The first character of `text`, which is not empty; none if it is not UTF-8.
std::optional<Character> decode(std::string_view text);

struct Lookalike {
  std::string description;  ///< its name, itself and its code point
  std::string advice;       ///< "write - in its place"
  bool is_quote = false;
};

/// The one that `text`, which is not empty, starts with.
std::optional<Lookalike> lookalike_at(std::string_view text);

}  // namespace loopwright::unicode
