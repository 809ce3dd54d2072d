#include "loopwright/support/symbol.hpp"

#include <deque>
#include <mutex>
#include <unordered_map>

namespace loopwright {
namespace {

std::uint64_t first_bytes_of(std::string_view text) {
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at < sizeof(bytes); ++at)
    bytes = bytes << 8U | (at < text.size() ? static_cast<unsigned char>(text[at]) : 0U);
  return bytes;
}

}  // namespace

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  struct Pool {
    std::mutex mutex;
    std::deque<Entry> entries;
    std::unordered_map<std::string_view, const Entry*> by_text;
  };
  // Never destroyed: symbols in static objects may outlive any destructor order.
  static Pool& pool = *new Pool;
  const std::lock_guard lock(pool.mutex);
  if (const auto found = pool.by_text.find(text); found != pool.by_text.end()) {
    entry_ = found->second;
    return;
  }
  entry_ = &pool.entries.emplace_back(Entry{first_bytes_of(text), std::string(text)});
  pool.by_text.emplace(entry_->text, entry_);
}

const std::string& Symbol::str() const {
  static const std::string empty;
  return entry_ != nullptr ? entry_->text : empty;
}

}  // namespace loopwright
