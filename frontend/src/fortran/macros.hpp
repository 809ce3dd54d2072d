#pragma once

// The macros of the C preprocessor.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/support/span.hpp"

namespace loopwright::fortran {

/// Names, numbers, strings, runs of blanks, and single other characters. Joined, they are the text again.
using Words = std::vector<std::string>;

/// Drops C's comments, of which one may stay open from line to line. Outside directives, a comment of Fortran's is one
/// word.
Words split_words(std::string_view line, bool is_directive, bool& is_in_comment);

class Macros {
 public:
  /// From what follows `#define`.
  void define(const Words& words, const Span& where);
  void undefine(const std::string& name) { macros_.erase(name); }
  bool contains(const std::string& name) const { return macros_.contains(name); }

  std::string expand(const Words& words, const Span& where);
  /// The condition of an `#if`.
  bool holds(const Words& condition, const Span& where);
  /// Counts text that the preprocessor makes, and refuses more than any real program needs.
  void spend(std::size_t bytes, const Span& where);

 private:
  struct Macro {
    bool takes_arguments = false;
    Words parameters, body;
    bool is_expanding = false;
  };
  struct Token {
    std::string text;
    bool is_final = false;  ///< it named a macro inside that macro's own expansion
    Macro* ends = nullptr;  ///< no text, but the end of this macro's expansion
  };
  using Tokens = std::vector<Token>;

  Tokens expand(Tokens tokens, const Span& where, int depth);
  std::vector<Tokens> take_arguments(Tokens& pending, const std::string& name, const Span& where);
  Tokens substitute(const Macro& macro, const std::vector<Tokens>& arguments, const Span& where, int depth);

  std::map<std::string, Macro> macros_;
  std::size_t spent_ = 0;
};

/// The value of an integer expression of C, in which any name is 0.
bool evaluate_condition(std::string_view text, const Span& where);

}  // namespace loopwright::fortran
