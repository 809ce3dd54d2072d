// The values of number and string tokens.

#include <algorithm>
#include <charconv>
#include <limits>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::frontend {
namespace {

Error malformed(const Token& token) {
  return error(token.span, "'{}' is not a number", token.text)
      .help("a number may end in f, d, j or jf; write a product with '*'");
}

NumberValue integer_value(const Token& token, std::string_view digits, int base) {
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (failure == std::errc::result_out_of_range) {
    throw error(token.span, "the integer {} does not fit in 64 bits", token.text).help("write it as a decimal");
  }
  if (failure != std::errc() || end != digits.data() + digits.size()) throw malformed(token);
  const bool needs_unsigned = value > static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  return {static_cast<std::int64_t>(value), needs_unsigned ? DType::integer(8, false) : DType()};
}

NumberValue decimal_value(const Token& token, std::string_view text) {
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure == std::errc::result_out_of_range) throw error(token.span, "{} is outside float64's range", token.text);
  if (failure != std::errc()) throw malformed(token);
  const std::string_view suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  if (suffix.starts_with('d') && is_digit(suffix.back()))
    throw malformed(token).help(
        "an exponent starts with 'e', as in 1e-3d; put blanks around a '+' or '-' that is none");
  if (suffix.empty()) return {value, {}};
  if (suffix == "d") return {value, DType::float64()};
  if (suffix == "j" || suffix == "jd") return {std::complex(0.0, value), DType::complex_of(DType::float64())};
  if (suffix != "f" && suffix != "jf" && suffix != "fj") throw malformed(token);

  float narrow = 0;
  if (std::from_chars(text.data(), end, narrow).ec != std::errc()) {
    throw error(token.span, "{} is outside float32's range", token.text);
  }
  value = narrow;
  if (suffix == "f") return {value, DType::float32()};
  return {std::complex(0.0, value), DType::complex_of(DType::float32())};
}

/// Appends what the escape at the start of `text` stands for, and gives its length. As in Python, a backslash that
/// starts no escape stays.
std::size_t append_escape(std::string& value, std::string_view text, const Token& token) {
  constexpr std::string_view letters = "\\'\"abfnrtv", meanings = "\\'\"\a\b\f\n\r\t\v";
  if (text.starts_with("\\\r\n")) return 3;
  if (text[1] == '\n') return 2;
  if (is_digit(text[1]) || std::string_view("xuUN").find(text[1]) != std::string_view::npos) {
    throw error(token.span, "the escape '{}' is not supported", text.substr(0, 2)).help("write the character itself");
  }
  const std::size_t known = letters.find(text[1]);
  value += known == std::string_view::npos ? '\\' : meanings[known];
  return known == std::string_view::npos ? 1 : 2;
}

}  // namespace

NumberValue number_value(const Token& token) {
  std::string text;
  for (const char character : token.text) {
    if (character != '_') text += lower_case(character);
  }
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : text.starts_with("0b") ? 2 : 10;
  if (base != 10) return integer_value(token, std::string_view(text).substr(2), base);
  return std::all_of(text.begin(), text.end(), is_digit) ? integer_value(token, text, base)
                                                         : decimal_value(token, text);
}

Text string_value(const Token& token, Precedence precedence) {
  const std::string_view prefix = token.text.substr(0, token.text.find_first_of("'\""));
  if (prefix.find_first_of("fFbB") != std::string_view::npos) {
    throw error(token.span, "a string with the prefix '{}' needs Python", prefix)
        .help("write a plain string, or use the Python module");
  }
  const std::string_view quoted = token.text.substr(prefix.size());
  const std::size_t quote = quoted.size() >= 6 && quoted[1] == quoted[0] && quoted[2] == quoted[0] ? 3 : 1;
  const Span inside = token.span.slice(prefix.size() + quote, quoted.size() - 2 * quote);
  std::string_view text = inside.text();
  const bool is_raw = prefix.find_first_of("rR") != std::string_view::npos;
  if (is_raw || text.find('\\') == std::string_view::npos) return {inside, precedence};

  std::string value;
  while (!text.empty()) {
    if (text.front() == '\\' && text.size() > 1) {
      text.remove_prefix(append_escape(value, text, token));
    } else {
      value += text.front();
      text.remove_prefix(1);
    }
  }
  return {Span::of("<string>", std::move(value), token.span), precedence};
}

}  // namespace loopwright::frontend
