#pragma once

#include <compare>
#include <cstdint>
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
  explicit operator bool() const { return entry_ != nullptr; }
  bool operator==(const Symbol&) const = default;
  bool operator==(std::string_view text) const { return str() == text; }
  std::strong_ordering operator<=>(const Symbol& other) const {
    if (entry_ == other.entry_) return std::strong_ordering::equal;
    if (entry_ == nullptr || other.entry_ == nullptr) return (entry_ != nullptr) <=> (other.entry_ != nullptr);
    if (entry_->first_bytes != other.entry_->first_bytes) return entry_->first_bytes <=> other.entry_->first_bytes;
    return entry_->text <=> other.entry_->text;
  }
  std::size_t hash() const { return std::hash<const void*>{}(entry_); }

 private:
  struct Entry {
    std::uint64_t first_bytes;  ///< as a number that sorts as the text does
    std::string text;
  };

  const Entry* entry_ = nullptr;
};

using Symbols = std::vector<Symbol>;

}  // namespace loopwright

template <>
struct std::hash<loopwright::Symbol> {
  std::size_t operator()(loopwright::Symbol symbol) const { return symbol.hash(); }
};
