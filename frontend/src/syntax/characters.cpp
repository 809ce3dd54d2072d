#include "characters.hpp"

#include <array>
#include <cstdint>
#include <optional>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::frontend {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 1;
};

/// The first character of `text`, which is not empty; none if it is not UTF-8.
std::optional<Character> decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Character{lead, 1};
  const std::size_t bytes = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes == 0 || bytes > text.size()) return std::nullopt;
  std::uint32_t code = lead & (0xFFU >> (bytes + 1));
  for (std::size_t at = 1; at < bytes; ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if ((byte & 0xC0U) != 0x80) return std::nullopt;
    code = code << 6U | (byte & 0x3FU);
  }
  return Character{code, bytes};
}

bool is_letter(std::uint32_t code) {
  if (code < 0x80) return code == '_' || ((code | 0x20U) >= 'a' && (code | 0x20U) <= 'z');
  struct Range {
    std::uint32_t first, last;
  };
  // The blocks of alphabets, letterlike symbols and ideographs; punctuation, operators and pictures lie between them.
  static constexpr std::array<Range, 8> alphabets = {{{0xB5, 0xB5},
                                                      {0xC0, 0xD6},
                                                      {0xD8, 0xF6},
                                                      {0xF8, 0x2AF},
                                                      {0x386, 0x1FFF},
                                                      {0x2100, 0x214F},
                                                      {0x3040, 0xD7FF},
                                                      {0x1D400, 0x1D7CB}}};
  return any_of(alphabets, [&](const Range& range) { return range.first <= code && code <= range.last; });
}

struct Lookalike {
  std::uint32_t code;
  std::string_view name, plain;
};

/// What word processors and web pages put in the place of ASCII.
constexpr std::array<Lookalike, 18> lookalikes = {{
    {0xA0, "no-break space", "an ordinary space"},
    {0xB2, "superscript two", "**2"},
    {0xB7, "middle dot", "*"},
    {0xD7, "multiplication sign", "*"},
    {0xF7, "division sign", "/"},
    {0x200B, "zero-width space", "nothing"},
    {0x2013, "en dash", "-"},
    {0x2014, "em dash", "-"},
    {0x2018, "typographic quote", "'"},
    {0x2019, "typographic quote", "'"},
    {0x201C, "typographic quote", "\""},
    {0x201D, "typographic quote", "\""},
    {0x2026, "ellipsis", "..."},
    {0x2192, "arrow", "->"},
    {0x2212, "typographic minus sign", "-"},
    {0x2260, "not-equal sign", "!="},
    {0x2264, "less-or-equal sign", "<="},
    {0x2265, "greater-or-equal sign", ">="},
}};

}  // namespace

std::size_t identifier_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const std::optional<Character> next = decode(text.substr(length));
    const bool continues = next && (is_letter(next->code) || (length > 0 && is_digit(text[length])));
    if (!continues) break;
    length += next->bytes;
  }
  return length;
}

bool is_typographic_quote(std::string_view text) {
  const std::optional<Character> next = decode(text);
  return next && next->code >= 0x2018 && next->code <= 0x201D;
}

Error stray_character(const Span& whole, std::size_t offset) {
  const std::string_view text = whole.text().substr(offset);
  const std::optional<Character> stray = decode(text);
  if (!stray) {
    return error(whole.slice(offset, 1), "the byte 0x{:02X} is not UTF-8", static_cast<unsigned char>(text.front()))
        .help("save the file as UTF-8");
  }
  const Span span = whole.slice(offset, stray->bytes);
  for (const Lookalike& lookalike : lookalikes) {
    if (lookalike.code != stray->code) continue;
    return error(span, "unexpected {} '{}' (U+{:04X})", lookalike.name, span.text(), stray->code)
        .help(fmt::format("write {} in its place", lookalike.plain));
  }
  if (stray->code < 0x20 || (stray->code >= 0x7F && stray->code < 0xA0)) {
    return error(span, "unexpected control character U+{:04X}", stray->code);
  }
  return error(span, "unexpected character '{}' (U+{:04X})", span.text(), stray->code);
}

}  // namespace loopwright::frontend
