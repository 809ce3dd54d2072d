#include "c_tokens.hpp"

#include <algorithm>

namespace loopwright::codegen {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::size_t length_through(std::string_view text, std::string_view end) {
  const std::size_t at = text.find(end, 2);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n");
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (text.starts_with("->")) return 2;
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  if (!is_identifier_character(text[0])) return 1;
  while (length < text.size() &&
         (is_identifier_character(text[length]) || (is_digit(text[0]) && text[length] == '.'))) {
    ++length;
  }
  return length;
}

}  // namespace

bool is_identifier_character(char character) {
  return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

std::string map_identifiers(std::string_view text,
                            FunctionRef<std::string(std::string_view, std::string_view)> replace) {
  std::string result;
  for (std::string_view previous; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (is_identifier_character(token[0]) && !is_digit(token[0])) {
      result += replace(token, previous);
    } else {
      result += token;
    }
    if (token != " " && token != "\t" && token != "\n") previous = token;
  }
  return result;
}

}  // namespace loopwright::codegen
