#pragma once

// Strings that know where they were written, so that an error can point into them.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "loopwright/support/span.hpp"
#include "loopwright/support/symbol.hpp"

namespace loopwright {

/// How to read an expression that Python and loopy group differently, such as `a*b//2`.
enum class Precedence : std::uint8_t {
  python,
  unambiguous,  ///< refuse it and ask for brackets: the text may have been written for loopy
};

/// A string with its position. The default is no text at all, and is false; "" is true and empty.
class Text {
 public:
  Text() = default;
  Text(const char* text, const CallSite& call = CallSite());
  Text(std::string_view text, const CallSite& call = CallSite());
  Text(const std::string& text, const CallSite& call = CallSite());
  /// The characters that `span` covers.
  Text(Span span, Precedence precedence = Precedence::python) : span_(std::move(span)), precedence_(precedence) {}

  explicit operator bool() const { return static_cast<bool>(span_); }
  bool empty() const { return view().empty(); }
  std::string_view view() const { return span_ ? span_.text() : std::string_view(); }
  std::string str() const { return std::string(view()); }
  Symbol symbol() const { return empty() ? Symbol() : Symbol(view()); }
  const Span& span() const { return span_; }
  Precedence precedence() const { return precedence_; }

  Text slice(std::size_t offset, std::size_t length = std::string_view::npos) const;
  Text trimmed() const;
  /// The trimmed, non-empty parts between separators that stand outside all brackets.
  std::vector<Text> split(char separator = ',') const;

 private:
  Span span_;
  Precedence precedence_ = Precedence::python;
};

/// A list of names or of other short items: "i, j", {"i", "j"}, or a vector. Every string is split at its commas.
class Names {
 public:
  Names() = default;
  Names(const char* list, const CallSite& call = CallSite()) : Names(Text(list, call)) {}
  Names(const std::string& list, const CallSite& call = CallSite()) : Names(Text(list, call)) {}
  Names(const Text& list) : items_(list.split()) {}
  Names(std::initializer_list<Text> lists) : Names(std::vector<Text>(lists)) {}
  Names(const std::vector<Text>& lists);
  Names(const std::vector<std::string>& lists, const CallSite& call = CallSite());
  Names(const Symbols& names, const CallSite& call = CallSite());

  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  const Text& operator[](std::size_t position) const { return items_[position]; }
  Symbols symbols() const;

 private:
  std::vector<Text> items_;
};

/// A parameter that takes one item, a braced list or a vector. A string is an item wherever `Item` can be text.
template <class Item>
struct OneOrMore : std::vector<Item> {
  OneOrMore() = default;
  OneOrMore(Item item) : std::vector<Item>(1, std::move(item)) {}
  OneOrMore(const char* text, const CallSite& call = CallSite()) : OneOrMore(Item(Text(text, call))) {}
  OneOrMore(const std::string& text, const CallSite& call = CallSite()) : OneOrMore(Item(Text(text, call))) {}
  OneOrMore(std::initializer_list<Item> items) : std::vector<Item>(items) {}
  OneOrMore(std::vector<Item> items) : std::vector<Item>(std::move(items)) {}
  OneOrMore(const std::vector<std::string>& texts, const CallSite& call = CallSite()) {
    for (const std::string& text : texts) this->push_back(Item(Text(text, call)));
  }
};

}  // namespace loopwright
