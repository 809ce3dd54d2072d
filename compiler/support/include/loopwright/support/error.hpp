#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "loopwright/support/span.hpp"

namespace loopwright {

enum class Cause : std::uint8_t;  // in cause.hpp

/// A message with its place, the places that explain it, and a way out.
struct Diagnostic {
  struct Note {
    Span span;
    std::string text;
  };

  Span span;
  std::string message;
  std::vector<Note> notes;
  std::string help;
  std::string warning_name;  ///< empty for an error; otherwise the name that silences the warning
  Cause cause{};

  /// The text for a terminal: "file:line:column: error: ...", with each source line quoted.
  std::string render() const;
};

/// Every failure of the library. `what()` is the rendered diagnostic.
class Error : public std::exception {
 public:
  explicit Error(Diagnostic diagnostic);
  Error(Span span, std::string message);

  Error note(Span span, std::string text) const;
  Error help(std::string text) const;
  Error because(Cause cause) const;
  Error or_at(const Span& span) const;  ///< gives a place to an error that has none

  const Diagnostic& diagnostic() const { return diagnostic_; }
  const char* what() const noexcept override { return rendered_.c_str(); }

 private:
  Diagnostic diagnostic_;
  std::string rendered_;
};

}  // namespace loopwright
