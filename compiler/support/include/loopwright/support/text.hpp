#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loopwright/support/symbol.hpp"

namespace loopwright {

std::string_view trim(std::string_view text);

/// The trimmed, non-empty parts between separators that stand outside all brackets.
std::vector<std::string> split_list(std::string_view text, char separator = ',');

/// Matches the whole of `text` against a pattern with `*` and `?`.
bool glob_matches(std::string_view pattern, std::string_view text);

/// The known name that `name` is most likely a slip for, or the empty symbol.
Symbol nearest_name(std::string_view name, const Symbols& known);

}  // namespace loopwright
