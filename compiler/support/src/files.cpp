#include "loopwright/support/files.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include <unistd.h>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

namespace fs = std::filesystem;

Error file_error(std::string_view verb, const std::string& path, int code) {
  return error({}, "cannot {} '{}': {}", verb, path, std::generic_category().message(code));
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// Returns 0, or the errno of the first failure.
int write_parts(const fs::path& path, const char* mode, std::initializer_list<std::string_view> parts) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return errno;
  int code = 0;
  for (const std::string_view part : parts) {
    if (code == 0 && !part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) code = errno;
  }
  if (std::fclose(file) != 0 && code == 0) code = errno;
  return code;
}

int replace_file(const fs::path& path, std::initializer_list<std::string_view> parts) {
  static std::atomic<int> drafts = 0;
  const fs::path draft = path.parent_path() / fmt::format(".loopwright-{}-{}", getpid(), drafts++);
  int code = write_parts(draft, "wbxe", parts);
  if (code == 0 && std::rename(draft.c_str(), path.c_str()) != 0) code = errno;
  if (code != 0) std::remove(draft.c_str());
  return code;
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw file_error("read", path, errno);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) throw file_error("read", path, errno);
    text.append(block.data(), count);
  }
  return text;
}

void write_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  // A link is followed, not replaced; nor is a pipe or a device such as /dev/null.
  const fs::path existing = fs::is_regular_file(status) ? fs::canonical(path, ignored) : fs::path();
  const int code = !fs::exists(status) ? replace_file(path, parts)
                   : existing.empty()  ? write_parts(path, "wbe", parts)
                                       : replace_file(existing, parts);
  if (code != 0) throw file_error("write", path, code);
}

}  // namespace loopwright
