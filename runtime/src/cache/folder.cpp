#include "cache/folder.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

using Status = struct stat;
using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr std::string_view entry_names = "????????????????.kernel";
constexpr std::string_view draft_names = "????????????????.kernel.????????";

std::string entry_name(std::uint64_t number) { return fmt::format("{:016x}.kernel", number); }

bool is_only_ours(const Status& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// It follows no link, and waits for no pipe.
Stream open_in(int folder, const std::string& name, int flags, const char* mode) {
  const int file = openat(folder, name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  Stream stream(file < 0 ? nullptr : fdopen(file, mode), std::fclose);
  if (file >= 0 && !stream) close(file);
  return stream;
}

}  // namespace

CacheFolder::CacheFolder(const std::string& path) : handle_(opendir(path.c_str()), closedir) {
  Status status{};
  if (!handle_ || fstat(descriptor(), &status) != 0) {
    throw error({}, "cannot open '{}': {}", path, std::generic_category().message(errno));
  }
  if (!is_only_ours(status)) throw error({}, "another user can write to '{}'", path);
}

void CacheFolder::create(const std::string& path) {
  std::filesystem::path partial;
  for (const std::filesystem::path& part : std::filesystem::path(path)) mkdir((partial /= part).c_str(), S_IRWXU);
}

std::optional<std::string> CacheFolder::read(std::uint64_t number, std::int64_t most_bytes) const {
  const Stream file = open_in(descriptor(), entry_name(number), O_RDONLY, "rb");
  Status status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode) || !is_only_ours(status) || status.st_size > most_bytes) return std::nullopt;
  std::string contents(static_cast<std::size_t>(status.st_size), '\0');
  if (std::fread(contents.data(), 1, contents.size(), file.get()) != contents.size()) return std::nullopt;
  futimens(fileno(file.get()), nullptr);
  return contents;
}

void CacheFolder::write(std::uint64_t number, std::string_view contents) const {
  // Random, as processes on different machines may have one id and share the folder.
  const std::string draft = fmt::format("{}.{:08x}", entry_name(number), std::random_device()());
  Stream file = open_in(descriptor(), draft, O_WRONLY | O_CREAT | O_EXCL, "wb");
  if (!file) return;
  const bool is_whole = std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
                        std::fclose(file.release()) == 0;
  if (!is_whole || renameat(descriptor(), draft.c_str(), descriptor(), entry_name(number).c_str()) != 0) {
    unlinkat(descriptor(), draft.c_str(), 0);
  }
}

bool CacheFolder::is_writable() const { return faccessat(descriptor(), ".", W_OK, AT_EACCESS) == 0; }

std::vector<CacheFolder::File> CacheFolder::files() const {
  std::vector<File> files;
  rewinddir(handle_.get());
  while (const dirent* entry = readdir(handle_.get())) {
    const bool is_draft = glob_matches(draft_names, entry->d_name);
    if (!is_draft && !glob_matches(entry_names, entry->d_name)) continue;
    if (std::string_view(entry->d_name).find_first_not_of("0123456789abcdef") != entry_names.find('.')) continue;
    Status status{};
    if (fstatat(descriptor(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    files.push_back(
        {entry->d_name, status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, is_draft});
  }
  return files;
}

bool CacheFolder::remove(const File& file) const {
  return unlinkat(descriptor(), file.name.c_str(), 0) == 0 || errno == ENOENT;
}

}  // namespace loopwright::runtime
