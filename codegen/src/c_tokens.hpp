#pragma once

#include <string>
#include <string_view>

#include "loopwright/support/function_ref.hpp"

namespace loopwright::codegen {

bool is_identifier_character(char character);

/// Copies the user's C text, and puts `replace(identifier, previous token)` for each identifier outside comments,
/// strings and numbers.
std::string map_identifiers(std::string_view text,
                            FunctionRef<std::string(std::string_view, std::string_view)> replace);

}  // namespace loopwright::codegen
