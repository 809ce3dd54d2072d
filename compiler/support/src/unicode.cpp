#include "loopwright/support/unicode.hpp"

#include <array>

#include "loopwright/support/format.hpp"
#include "place.hpp"

namespace loopwright::unicode {
namespace {

struct Entry {
  std::uint32_t first, last;
  std::string_view name, plain;
};

constexpr std::string_view quote = "typographic quote", space = "an ordinary space", nothing = "nothing";

constexpr auto entries = std::to_array<Entry>({
    {0xA0, 0xA0, "no-break space", space},
    {0xAB, 0xAB, quote, "\""},
    {0xAD, 0xAD, "soft hyphen", nothing},
    {0xB2, 0xB2, "superscript two", "**2"},
    {0xB3, 0xB3, "superscript three", "**3"},
    {0xB4, 0xB4, "acute accent", "'"},
    {0xB7, 0xB7, "middle dot", "*"},
    {0xBB, 0xBB, quote, "\""},
    {0xD7, 0xD7, "multiplication sign", "*"},
    {0xF7, 0xF7, "division sign", "/"},
    {0x2C6, 0x2C6, "circumflex accent", "^"},
    {0x2000, 0x2008, "typographic space", space},
    {0x2009, 0x200A, "thin space", space},
    {0x200B, 0x200B, "zero-width space", nothing},
    {0x200C, 0x200D, "zero-width joiner", nothing},
    {0x200E, 0x200F, "direction mark", nothing},
    {0x2010, 0x2011, "typographic hyphen", "-"},
    {0x2012, 0x2012, "figure dash", "-"},
    {0x2013, 0x2013, "en dash", "-"},
    {0x2014, 0x2015, "em dash", "-"},
    {0x2018, 0x201B, quote, "'"},
    {0x201C, 0x201F, quote, "\""},
    {0x2026, 0x2026, "ellipsis", "..."},
    {0x2028, 0x2029, "line separator", "a line break"},
    {0x202A, 0x202E, "direction mark", nothing},
    {0x202F, 0x202F, "narrow no-break space", space},
    {0x2032, 0x2032, "prime", "'"},
    {0x2033, 0x2033, "double prime", "\""},
    {0x2044, 0x2044, "fraction slash", "/"},
    {0x2060, 0x2060, "word joiner", nothing},
    {0x2190, 0x2190, "arrow", "="},
    {0x2192, 0x2192, "arrow", "->"},
    {0x2212, 0x2212, "typographic minus sign", "-"},
    {0x2215, 0x2215, "division slash", "/"},
    {0x2217, 0x2217, "typographic asterisk", "*"},
    {0x2227, 0x2227, "logical-and sign", "'and'"},
    {0x2228, 0x2228, "logical-or sign", "'or'"},
    {0x2260, 0x2260, "not-equal sign", "!="},
    {0x2264, 0x2264, "less-or-equal sign", "<="},
    {0x2265, 0x2265, "greater-or-equal sign", ">="},
    {0x22C5, 0x22C5, "middle dot", "*"},
    {0x27E8, 0x27E8, "angle bracket", "<"},
    {0x27E9, 0x27E9, "angle bracket", ">"},
    {0x3000, 0x3000, "ideographic space", space},
    {0xFB00, 0xFB06, "ligature", "its letters"},
    {0xFEFF, 0xFEFF, "byte order mark", nothing},
    {0xFF01, 0xFF5E, "full-width character", "its ASCII form"},
});

}  // namespace

std::optional<Character> decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Character{lead, 1};
  const std::size_t bytes = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes == 0 || bytes > text.size()) return std::nullopt;
  std::uint32_t code = lead & (0xFFU >> (bytes + 1));
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!continues_character(byte)) return std::nullopt;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool is_overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (is_overlong || is_surrogate || code > 0x10FFFF) return std::nullopt;
  return Character{code, bytes};
}

std::optional<Lookalike> lookalike_at(std::string_view text) {
  const std::optional<Character> next = decode(text);
  if (!next || next->bytes == 1) return std::nullopt;
  for (const Entry& entry : entries) {
    if (next->code < entry.first || next->code > entry.last) continue;
    return Lookalike{fmt::format("{} '{}' (U+{:04X})", entry.name, text.substr(0, next->bytes), next->code),
                     fmt::format("write {} in its place", entry.plain), entry.name == quote};
  }
  return std::nullopt;
}

}  // namespace loopwright::unicode
