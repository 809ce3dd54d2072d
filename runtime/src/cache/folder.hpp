#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dirent.h>

namespace loopwright::runtime {

/// The cache's files, each named by a number. Any number of processes may use them at once; none takes a lock, so none
/// can hold up another. The folder is checked once it is open, and files are reached only through that handle.
class CacheFolder {
 public:
  struct File {
    std::string name;
    std::int64_t bytes = 0;
    std::int64_t last_used = 0;  ///< in nanoseconds
    bool is_draft = false;       ///< being written, or left by a process that died
  };

  /// Refuses a folder that cannot be opened, or that another user could write to.
  explicit CacheFolder(const std::string& path);
  /// Makes the folder and its missing parents for this user alone, if it can.
  static void create(const std::string& path);

  /// Also marks the file as used. There is none if another user could have written it.
  std::optional<std::string> read(std::uint64_t number, std::int64_t most_bytes) const;
  /// Replaces the file whole, or leaves things as they were.
  void write(std::uint64_t number, std::string_view contents) const;
  bool is_writable() const;

  /// Only those that `write` made.
  std::vector<File> files() const;
  /// Whether it is gone.
  bool remove(const File& file) const;

 private:
  int descriptor() const { return dirfd(handle_.get()); }

  std::unique_ptr<DIR, int (*)(DIR*)> handle_;
};

}  // namespace loopwright::runtime
