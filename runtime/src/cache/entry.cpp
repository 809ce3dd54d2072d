// An entry's file holds its whole key, the binary's checksum and the binary. So its name need not be a strong hash.

#include "cache/entry.hpp"

#include <algorithm>
#include <array>

#include "cache/settings.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/stable_hash.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

constexpr std::size_t checksum_length = 16;

std::string checksum_of(std::string_view binary) { return fmt::format("{:016x}", stable_hash(binary)); }

std::string text_of(const BuildKey& key) {
  const auto counted = [](std::string_view part) { return fmt::format("{} {}\n", part.size(), part); };
  return fmt::format("loopwright cache 1\ntools\n{}flags\n{}source\n{}", join(key.tools, "", counted),
                     join(key.flags, "", counted), counted(key.source));
}

bool may_name_a_file(std::string_view flag) {
  constexpr std::array<std::string_view, 13> starts{
      "-I",       "-i", "-L", "-l", "-B", "-X", "-Wl,", "-Wp,", "-fplugin", "-fprofile", "--include", "--pre-include",
      "--sysroot"};
  return !flag.starts_with('-') || any_of(starts, [&](std::string_view start) { return flag.starts_with(start); });
}

/// `#include <...>` reaches only the compiler's and the system's headers, unless a flag adds a folder.
bool includes_a_users_file(std::string_view source) {
  constexpr std::string_view directive = "include";
  for (std::size_t at = source.find('#'); at != std::string_view::npos; at = source.find('#', at + 1)) {
    const std::string_view rest = trim(source.substr(at + 1));
    if (!rest.starts_with(directive)) continue;
    const std::string_view file = trim(rest.substr(directive.size()));
    if (!file.starts_with('<') || file.starts_with("</")) return true;
  }
  return false;
}

/// If it does not, the binary could go stale unnoticed.
bool tells_everything(const BuildKey& key) {
  return !contains(key.tools, "") && !any_of(key.flags, may_name_a_file) && !includes_a_users_file(key.source);
}

}  // namespace

CacheEntry::CacheEntry(const BuildKey& key) : key_(text_of(key)), number_(stable_hash(key_)) {
  const CacheSettings settings = CacheSettings::current();
  limit_bytes_ = settings.limit_bytes;
  if (limit_bytes_ == 0 || !tells_everything(key)) return;
  CacheFolder::create(settings.folder);
  try {
    folder_.emplace(settings.folder);
  } catch (const Error&) {
    // `cache_info` tells the user why.
  }
}

bool CacheEntry::load(FunctionRef<void(const std::string&)> open) const {
  const std::optional<std::string> contents = folder_ ? folder_->read(number_, limit_bytes_) : std::nullopt;
  if (!contents || contents->size() < key_.size() + checksum_length || !contents->starts_with(key_)) return false;
  const std::string binary = contents->substr(key_.size() + checksum_length);
  if (contents->substr(key_.size(), checksum_length) != checksum_of(binary)) return false;
  try {
    open(binary);
    return true;
  } catch (const Error&) {
    return false;  // it may need a library that this machine lacks
  }
}

void CacheEntry::store(FunctionRef<std::string()> binary) const {
  if (!folder_ || !folder_->is_writable()) return;
  const std::string bytes = binary();
  if (bytes.empty()) return;
  const std::string contents = key_ + checksum_of(bytes) + bytes;
  if (std::ssize(contents) <= limit_bytes_ / 2) folder_->write(number_, contents);
  // Listing a large folder is slow, above all over a network. The hash draws the stores that do it, about once for
  // each 256th of the limit that is written; the chance that the spare eighth fills up between two is e^-32.
  if (number_ % (static_cast<std::uint64_t>(limit_bytes_) / 256 + 1) < contents.size()) trim();
}

void CacheEntry::trim() const {
  std::vector<CacheFolder::File> files = folder_->files();
  std::ranges::sort(files, std::greater(), &CacheFolder::File::last_used);
  std::int64_t room = limit_bytes_ - limit_bytes_ / 8;
  for (const CacheFolder::File& file : files) {
    if (room >= 0) room -= file.bytes;
    if (room < 0) folder_->remove(file);
  }
}

}  // namespace loopwright::runtime
