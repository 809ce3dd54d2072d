#pragma once

// Source in free or fixed form, as one line for each statement.

#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/fortran/reader.hpp"

namespace loopwright::fortran {

/// A statement without its label, comments and continuation marks.
struct Line {
  enum class Kind : std::uint8_t { statement, begin_tag, end_tag };
  /// From `at` on, the text is that of `span`.
  struct Piece {
    std::size_t at = 0;
    Span span;
  };

  Kind kind = Kind::statement;
  std::string text;  ///< of a `!$loopy begin tagged:` or its end, the tag
  int label = 0;
  bool has_blanks = true;  ///< fixed form loses them, so a keyword may run into a name
  std::vector<Piece> pieces;

  Span span(std::size_t from, std::size_t to) const;
  Span span() const { return span(0, text.size()); }
};

/// Runs the preprocessor first, if the source or the options call for it.
std::vector<Line> read_lines(const Span& source, const Options& options);

/// What follows `$loopy` in a comment that starts with it.
std::optional<std::string_view> loopy_directive(std::string_view comment);

}  // namespace loopwright::fortran
