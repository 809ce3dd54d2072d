#pragma once

// Reading files, and writing them whole or not at all. Not part of the public interface.

#include <cstdio>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace loopwright {

/// Reads a file part by part, so that one without end, such as /dev/zero, can be refused.
class InputFile {
 public:
  explicit InputFile(std::string path);

  /// The next `count` bytes, or all that are left.
  std::string read(std::size_t count);

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

std::string read_file(const std::string& path);

/// Files that belong together. No regular file changes before `commit`, which only renames.
class FileBatch {
 public:
  FileBatch();
  FileBatch(const FileBatch&) = delete;
  FileBatch& operator=(const FileBatch&) = delete;
  ~FileBatch();

  /// Writes the parts one after another. A link is followed, and a pipe or a device is written at once.
  void add(const std::string& path, std::initializer_list<std::string_view> parts);
  void commit();

 private:
  class Draft;
  std::vector<std::unique_ptr<Draft>> drafts_;
};

/// A batch of one.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

}  // namespace loopwright
