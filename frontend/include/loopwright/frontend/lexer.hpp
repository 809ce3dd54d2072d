#pragma once

// Python's tokens, for kernel text, domains and scripts alike.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/support/dtype.hpp"
#include "loopwright/support/error.hpp"

namespace loopwright::frontend {

struct Token {
  enum class Kind : std::uint8_t {
    name,    ///< keywords too
    number,  ///< with any letters that follow it
    string,  ///< with its prefix and quotes
    punctuation,
    newline,  ///< ends each line that has a token; none comes inside brackets or after a backslash
    end,
  };
  Kind kind = Kind::end;
  std::string_view text;  ///< lives as long as the source does
  Span span;

  /// Whether it is this keyword or punctuation.
  bool is(std::string_view spelling) const { return text == spelling; }
  bool is(Kind other) const { return kind == other; }
  std::string describe() const;  ///< "'x'", "the end of the line"
};

/// A cursor over the tokens of a text. Comments are dropped, and brackets are known to match.
class Tokens {
 public:
  enum class Dialect : std::uint8_t {
    python,
    sets,  ///< as isl reads: `2i` is two tokens, a name may end in primes, and line breaks mean nothing
  };
  /// Deeper nesting is refused, so that a parser may recurse on it.
  static constexpr int max_depth = 200;

  explicit Tokens(const Text& text, Dialect dialect = Dialect::python);

  /// Past the last token, all are of Kind::end.
  const Token& peek(std::size_t ahead = 0) const;
  const Token& previous() const;
  const Token& next();
  bool accept(std::string_view spelling);
  bool accept(Token::Kind kind);
  const Token& expect(std::string_view spelling);
  /// `what` completes "expected ...".
  const Token& expect(Token::Kind kind, std::string_view what);
  /// "expected `what`, but found ...", at the next token.
  Error unexpected(std::string_view what) const;

  std::size_t position() const { return position_; }
  void seek(std::size_t position) { position_ = position; }
  /// The text from `first` to the last token that was taken.
  Text text_from(const Token& first) const;
  /// Takes the tokens before the next newline, and gives their text.
  Text rest_of_line();
  Precedence precedence() const { return precedence_; }

 private:
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  Precedence precedence_;
};

/// What a string token stands for. It points into the token's own source unless it has escapes.
Text string_value(const Token& token, Precedence precedence = Precedence::python);

struct NumberValue {
  Number value;
  DType dtype;  ///< set by a suffix (`f`, `d`, `j`, `jf`), or to uint64 for an integer that needs it
};
NumberValue number_value(const Token& token);

/// Whether `text` is one name token.
bool is_identifier(std::string_view text);

}  // namespace loopwright::frontend
