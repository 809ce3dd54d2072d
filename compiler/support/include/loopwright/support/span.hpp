#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace loopwright {

struct Source;

/// A range of bytes in a source. The default span is nowhere, and is false.
struct Span {
  std::shared_ptr<const Source> source;
  std::uint32_t begin = 0, end = 0;

  /// All of a new source. `given_at` is the call or literal that a string came from.
  static Span of(std::string name, std::string text, const Span& given_at);
  static Span of(std::string name, std::string text) { return of(std::move(name), std::move(text), {}); }

  explicit operator bool() const { return source != nullptr; }
  std::string_view text() const;
  Span slice(std::size_t offset, std::size_t length) const;  ///< `offset` counts from this span's start
  Span through(const Span& last) const;                      ///< from this span's start to the end of `last`
  std::string location() const;                              ///< "file:line:column"
};

/// A file or a string that the user wrote.
struct Source {
  std::string name;
  std::string text;
  Span given_at;
  int line = 0;  ///< for a C++ or Python caller, whose text we do not have
};

/// Where a public function was called: a script's line, or by default the C++ caller's.
class CallSite {
 public:
  /// The builtins stand in for std::source_location, which Clang before 15 cannot read.
  explicit CallSite(const char* file = __builtin_FILE(), int line = __builtin_LINE());
  CallSite(Span span) : span_(std::move(span)) {}

  const Span& span() const { return span_; }
  operator const Span&() const { return span_; }

 private:
  Span span_;
};

}  // namespace loopwright
