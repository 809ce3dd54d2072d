#include "loopwright/frontend/lexer.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"
#include "syntax/characters.hpp"

namespace loopwright::frontend {
namespace {

/// Longest first.
constexpr std::array<std::string_view, 23> long_punctuation = {"...", "**=", "//=", "<<=", ">>=", "**", "//", "<<",
                                                               ">>",  "<=",  ">=",  "==",  "!=",  ":=", "->", "+=",
                                                               "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^="};
constexpr std::string_view short_punctuation = "+-*/%&|^~<>=()[]{},:;.@$?!";
constexpr std::string_view openers = "([{", closers = ")]}";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

class Scanner {
 public:
  Scanner(const Text& text, Tokens::Dialect dialect)
      : whole_(text.span()), text_(text.view()), reads_sets_(dialect == Tokens::Dialect::sets) {
    if (text_.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
  }

  std::vector<Token> run() {
    while (skip_blanks()) scan_token();
    if (!open_.empty()) throw error(open_.back().span, "this '{}' is never closed", open_.back().text);
    end_line();
    add(Token::Kind::end, at_);
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }
  Span span_of(std::size_t start, std::size_t length) const { return whole_ ? whole_.slice(start, length) : Span(); }

  void add(Token::Kind kind, std::size_t start) {
    tokens_.push_back({kind, text_.substr(start, at_ - start), span_of(start, at_ - start)});
  }

  void end_line() {
    if (reads_sets_ || !open_.empty() || tokens_.empty() || tokens_.back().is(Token::Kind::newline)) return;
    add(Token::Kind::newline, at_);
  }

  /// Returns whether a token follows.
  bool skip_blanks() {
    while (at_ < text_.size()) {
      const char next = peek();
      if (next == '#') {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (next == '\n' || next == '\r') {
        end_line();
        ++at_;
      } else if (next == ' ' || next == '\t' || next == '\f') {
        ++at_;
      } else if (next != '\\' || !skip_continuation()) {
        return true;
      }
    }
    return false;
  }

  bool skip_continuation() {
    const std::size_t end = std::min(text_.find_first_not_of(" \t\r", at_ + 1), text_.size());
    if (end < text_.size() && text_[end] != '\n') return false;
    at_ = std::min(end + 1, text_.size());
    return true;
  }

  void scan_token() {
    const std::size_t start = at_;
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)) && !reads_sets_)) {
      scan_number();
      add(Token::Kind::number, start);
    } else if (const std::optional<std::size_t> prefix = string_prefix()) {
      at_ += *prefix;
      scan_string(start);
      add(Token::Kind::string, start);
    } else if (const std::size_t length = identifier_length(rest())) {
      at_ += length;
      while (reads_sets_ && peek() == '\'') ++at_;
      add(Token::Kind::name, start);
    } else {
      scan_punctuation();
      add(Token::Kind::punctuation, start);
      match_bracket(tokens_.back());
    }
  }

  void scan_number() {
    const auto skip_digits = [&] {
      while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) ++at_;
    };
    skip_digits();
    if (reads_sets_) return;
    if (peek() == '.' && peek(1) != '.') ++at_;
    skip_digits();
    // Fortran's `1d-3` is one token too, so that it is refused and not read as `1d - 3`.
    const bool is_exponent = lower_case(peek()) == 'e' || lower_case(peek()) == 'd';
    if (is_exponent && (peek(1) == '+' || peek(1) == '-') && is_digit(peek(2))) at_ += 2;
    skip_digits();
    at_ += identifier_length(rest());
  }

  /// The number of letters before the quote, if a string starts here.
  std::optional<std::size_t> string_prefix() const {
    if (reads_sets_) return std::nullopt;
    std::size_t length = 0;
    while (length < 2 && std::string_view("rRbBuUfF").find(peek(length)) != std::string_view::npos) ++length;
    return peek(length) == '"' || peek(length) == '\'' ? std::optional(length) : std::nullopt;
  }

  void scan_string(std::size_t start) {
    const bool is_long = peek(1) == peek() && peek(2) == peek();
    const std::string_view quote = text_.substr(at_, is_long ? 3 : 1);
    at_ += quote.size();
    const Span opening = span_of(start, at_ - start);
    while (!rest().starts_with(quote)) {
      if (at_ >= text_.size() || (peek() == '\n' && !is_long)) throw unclosed_string(opening, start);
      const std::size_t escaped = peek() != '\\' ? 0 : peek(1) == '\r' && peek(2) == '\n' ? 2 : 1;
      at_ = std::min(at_ + 1 + escaped, text_.size());
    }
    at_ += quote.size();
  }

  /// After a string that a typographic quote was meant to close, the line's other quotes pair up wrongly.
  Error unclosed_string(const Span& opening, std::size_t start) const {
    for (std::size_t at = text_.rfind('\n', start) + 1; at < at_; ++at) {
      if (is_typographic_quote(text_.substr(at))) return stray_character(whole_, at);
    }
    return error(opening, "this string is never closed");
  }

  void scan_punctuation() {
    if (reads_sets_ && (rest().starts_with("&&") || rest().starts_with("||") || rest().starts_with("/\\") ||
                        rest().starts_with("\\/"))) {
      at_ += 2;
      return;
    }
    const char first = peek();
    for (const std::string_view spelling : long_punctuation) {
      if (spelling.front() != first || !rest().starts_with(spelling)) continue;
      at_ += spelling.size();
      return;
    }
    if (short_punctuation.find(first) == std::string_view::npos) throw stray_character(whole_, at_);
    ++at_;
  }

  void match_bracket(const Token& token) {
    if (openers.find(token.text.front()) != std::string_view::npos) {
      if (open_.size() == Tokens::max_depth) {
        throw error(token.span, "brackets nest more than {} deep", Tokens::max_depth)
            .help("give an inner part a name of its own");
      }
      open_.push_back(token);
      return;
    }
    const std::size_t kind = closers.find(token.text.front());
    if (kind == std::string_view::npos) return;
    if (open_.empty()) throw error(token.span, "this '{}' closes nothing", token.text);
    if (open_.back().text.front() != openers[kind]) {
      throw error(token.span, "this '{}' does not match the '{}' before it", token.text, open_.back().text)
          .note(open_.back().span, "that bracket opens here");
    }
    open_.pop_back();
  }

  Span whole_;
  std::string_view text_;
  bool reads_sets_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_, open_;
};

}  // namespace

std::string Token::describe() const {
  if (kind == Kind::newline) return "the end of the line";
  if (kind == Kind::end) return "the end of the text";
  return kind == Kind::string ? "a string" : fmt::format("'{}'", text);
}

Tokens::Tokens(const Text& text, Dialect dialect)
    : tokens_(Scanner(text, dialect).run()), precedence_(text.precedence()) {}

const Token& Tokens::peek(std::size_t ahead) const { return tokens_[std::min(position_ + ahead, tokens_.size() - 1)]; }

const Token& Tokens::previous() const { return tokens_[position_ == 0 ? 0 : position_ - 1]; }

const Token& Tokens::next() {
  const Token& token = peek();
  if (!token.is(Token::Kind::end)) ++position_;
  return token;
}

bool Tokens::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  next();
  return true;
}

bool Tokens::accept(Token::Kind kind) {
  if (!peek().is(kind)) return false;
  next();
  return true;
}

const Token& Tokens::expect(std::string_view spelling) {
  if (!peek().is(spelling)) throw unexpected(fmt::format("'{}'", spelling));
  return next();
}

const Token& Tokens::expect(Token::Kind kind, std::string_view what) {
  if (!peek().is(kind)) throw unexpected(what);
  return next();
}

Error Tokens::unexpected(std::string_view what) const {
  return error(peek().span, "expected {}, but found {}", what, peek().describe());
}

Text Tokens::text_from(const Token& first) const {
  if (&first == &peek()) return Text(first.span, precedence_).slice(0, 0);
  return {first.span.through(previous().span), precedence_};
}

Text Tokens::rest_of_line() {
  const Token& first = peek();
  while (!peek().is(Token::Kind::newline) && !peek().is(Token::Kind::end)) next();
  return text_from(first);
}

bool is_identifier(std::string_view text) { return !text.empty() && identifier_length(text) == text.size(); }

}  // namespace loopwright::frontend
