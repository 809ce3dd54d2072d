#pragma once

#include <compare>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace loopwright {

/// An interned name: copying, hashing and equality cost one pointer. Any text is a legal symbol.
/// Symbols sort by their text. Their hash varies between runs, so no output may follow a hash table's order.
class Symbol {
 public:
  Symbol() = default;  ///< the empty symbol, which is false and stands for "none"
  explicit Symbol(std::string_view text);

  const std::string& str() const;
  explicit operator bool() const { return text_ != nullptr; }
  bool operator==(const Symbol&) const = default;
  bool operator==(std::string_view text) const { return str() == text; }
  std::strong_ordering operator<=>(const Symbol& other) const {
    return text_ == other.text_ ? std::strong_ordering::equal : str() <=> other.str();
  }
  std::size_t hash() const { return std::hash<const void*>{}(text_); }

 private:
  const std::string* text_ = nullptr;
};

using Symbols = std::vector<Symbol>;

}  // namespace loopwright

template <>
struct std::hash<loopwright::Symbol> {
  std::size_t operator()(loopwright::Symbol symbol) const { return symbol.hash(); }
};
