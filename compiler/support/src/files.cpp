#include "loopwright/support/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <limits>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;
using Parts = std::initializer_list<std::string_view>;

constexpr mode_t new_file_mode = 0666;

Error file_error(std::string_view verb, const std::string& path, int code = errno) {
  return error({}, "cannot {} '{}': {}", verb, path, std::generic_category().message(code));
}

/// A descriptor to write to. Its errors name `path`, which is what the user asked for.
class OutputFile {
 public:
  OutputFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    if (is_open()) ::close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  void require(bool has_worked) const {
    if (!has_worked) throw file_error("write", path_);
  }

  void write(Parts parts) const {
    for (std::string_view rest : parts) {
      while (!rest.empty()) {
        const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
        require(count >= 0 || errno == EINTR);
        rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
      }
    }
  }

  /// A network's file system may only now tell that it is full.
  void close() { require(::close(std::exchange(descriptor_, -1)) == 0); }

 private:
  int descriptor_;
  std::string path_;
};

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// The regular file, present or not, that `path` leads to. None for a pipe, a device, or a stream that is open
/// already, as /dev/stdout is: those cannot be replaced.
std::optional<fs::path> file_to_replace(const std::string& path) {
  std::error_code failure;
  const fs::file_type type = fs::status(path, failure).type();
  if (type != fs::file_type::regular && type != fs::file_type::not_found) return std::nullopt;
  fs::path file = path;
  while (fs::is_symlink(file, failure)) {
    if (fs::canonical(folder_of(file), failure).string().starts_with("/proc/")) return std::nullopt;
    file = folder_of(file) / fs::read_symlink(file, failure);
  }
  return file;
}

}  // namespace

/// The new contents of a file, in its folder. Where the file system allows, they have no name while they are written,
/// so that a process that is killed leaves nothing behind.
class FileBatch::Draft {
 public:
  Draft(const std::string& path, fs::path target) : target_(std::move(target)) {
    Status old{};
    const bool exists = stat(target_.c_str(), &old) == 0;
    if (exists && faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) throw file_error("write", path);
    int descriptor = open_unnamed();
    if (descriptor < 0) {
      name_ = new_name();
      descriptor = open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, new_file_mode);
    }
    if (descriptor < 0) throw file_error("write", path);
    file_.emplace(descriptor, path);
    if (exists) fchmod(descriptor, old.st_mode & ACCESSPERMS);  // some file systems have no permissions
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  void write(Parts parts) const { file_->write(parts); }

  void close() {
    if (!file_->is_open()) return;
    if (name_.empty()) {
      const fs::path name = new_name();
      const std::string self = fmt::format("{}/{}", open_files, file_->descriptor());
      file_->require(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0);
      name_ = name;
    }
    file_->close();
  }

  void replace_target() {
    file_->require(std::rename(name_.c_str(), target_.c_str()) == 0);
    name_.clear();
  }

 private:
  static constexpr const char* open_files = "/proc/self/fd";

  int open_unnamed() const {
    if (access(open_files, X_OK) != 0) return -1;
    return open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode);
  }

  /// Random, as processes in different containers may have one id.
  fs::path new_name() const { return folder_of(target_) / fmt::format(".loopwright-{:08x}", std::random_device()()); }

  fs::path target_, name_;
  std::optional<OutputFile> file_;
};

FileBatch::FileBatch() = default;
FileBatch::~FileBatch() = default;

void FileBatch::add(const std::string& path, Parts parts) {
  constexpr std::size_t most_open = 16;
  if (std::optional<fs::path> target = file_to_replace(path)) {
    auto draft = std::make_unique<Draft>(path, std::move(*target));
    draft->write(parts);
    if (drafts_.size() >= most_open) draft->close();
    drafts_.push_back(std::move(draft));
    return;
  }
  OutputFile stream(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path);
  stream.require(stream.is_open());
  stream.write(parts);
  stream.close();
}

void FileBatch::commit() {
  for (const auto& draft : drafts_) draft->close();
  for (const auto& draft : drafts_) draft->replace_target();
  drafts_.clear();
}

void write_file(const std::string& path, Parts parts) {
  FileBatch batch;
  batch.add(path, parts);
  batch.commit();
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), "rbe"), std::fclose) {
  if (!stream_) throw file_error("read", path_);
  if (std::error_code ignored; fs::is_directory(path_, ignored)) throw file_error("read", path_, EISDIR);
}

std::string InputFile::read(std::size_t count) {
  std::string bytes;
  if (Status status{}; fstat(fileno(stream_.get()), &status) == 0 && S_ISREG(status.st_mode))
    bytes.reserve(std::min(count, static_cast<std::size_t>(status.st_size)));
  std::array<char, 1 << 16> block{};
  while (bytes.size() < count && std::feof(stream_.get()) == 0) {
    const std::size_t length = std::fread(block.data(), 1, std::min(block.size(), count - bytes.size()), stream_.get());
    if (std::ferror(stream_.get()) != 0) throw file_error("read", path_);
    bytes.append(block.data(), length);
  }
  return bytes;
}

std::string read_file(const std::string& path) { return InputFile(path).read(std::numeric_limits<std::size_t>::max()); }

}  // namespace loopwright
