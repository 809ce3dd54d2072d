#pragma once

// A cursor in one statement. Fortran reserves no word, and fixed form has no blanks to end one, so the parser says what
// it is looking for.

#include <optional>
#include <string>
#include <string_view>

#include "fortran/lines.hpp"
#include "loopwright/support/error.hpp"
#include "loopwright/support/symbol.hpp"

namespace loopwright::fortran {

struct Name {
  Symbol spelling;
  std::string key;  ///< in lower case
  Span span;

  const std::string& str() const { return spelling.str(); }
};

class Scanner {
 public:
  explicit Scanner(const Line& line) : line_(&line) {}

  /// What is left, from the next character that is no blank.
  std::string_view rest() const;
  bool at_end() const { return rest().empty(); }
  void advance(std::size_t characters);

  /// Punctuation, or an operator such as `.and.` in any case.
  bool is_next(std::string_view spelling) const;
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  void expect_end() const;
  /// A keyword in any case. The blanks of "end do" are optional.
  bool accept_word(std::string_view words);
  std::optional<Name> accept_name();
  Name name();
  /// The `name =` before an argument.
  std::optional<Name> accept_keyword();
  /// Digits alone, as in a label or in `real*8`.
  std::optional<int> accept_digits();
  /// Passes over brackets and what they hold, if they come next.
  bool skip_brackets();

  /// Whether the rest assigns to a variable, whatever keyword it starts like.
  bool is_assignment() const;

  std::size_t position() const;
  Span span_from(std::size_t start) const { return line_->span(start, at_); }
  const Line& line() const { return *line_; }
  /// "expected `what`, but found ..."
  Error unexpected(std::string_view what) const;

 private:
  const Line* line_;
  std::size_t at_ = 0;
};

}  // namespace loopwright::fortran
