#include "loopwright/support/symbol.hpp"

#include <mutex>
#include <unordered_set>

namespace loopwright {
namespace {

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

const std::string* intern(std::string_view text) {
  static std::mutex mutex;
  // Never destroyed: symbols in static objects may outlive any destructor order.
  static auto& texts = *new std::unordered_set<std::string, TextHash, std::equal_to<>>;
  const std::lock_guard lock(mutex);
  const auto found = texts.find(text);
  return &*(found != texts.end() ? found : texts.emplace(text).first);
}

}  // namespace

Symbol::Symbol(std::string_view text) : text_(text.empty() ? nullptr : intern(text)) {}

const std::string& Symbol::str() const {
  static const std::string empty;
  return text_ != nullptr ? *text_ : empty;
}

}  // namespace loopwright
