#pragma once

// As much of C as it takes to find the names in a user's text.

#include <string>
#include <string_view>
#include <vector>

#include "loopwright/support/function_ref.hpp"
#include "loopwright/support/span.hpp"

namespace loopwright::c_tokens {

bool is_identifier_character(char character);
bool is_identifier(std::string_view token);

/// Views of `text`, without its blanks and comments.
std::vector<std::string_view> split_tokens(std::string_view text);
/// The position of the bracket that closes the one at `open`; the number of tokens if there is none.
std::size_t closing_bracket(const std::vector<std::string_view>& tokens, std::size_t open);
/// Of a token that is a view of `whole.text()`.
Span span_of(const Span& whole, std::string_view token);

/// Copies the user's C text, and puts `replace(identifier, previous token)` for each identifier outside comments,
/// strings and numbers.
std::string map_identifiers(std::string_view text,
                            FunctionRef<std::string(std::string_view, std::string_view)> replace);

}  // namespace loopwright::c_tokens
