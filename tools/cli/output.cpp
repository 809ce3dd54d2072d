#include "output.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "options.hpp"

namespace loopwright::cli {

bool is_same_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  if (one.empty() || other.empty()) return false;
  if (one == "-" || other == "-") return one == other;
  std::error_code failure;
  if (fs::exists(one, failure)) return fs::is_regular_file(one, failure) && fs::equivalent(one, other, failure);
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, failure), failure);
  };
  return resolved(one) == resolved(other) && !failure;
}

void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (output != "-" && is_same_file(output, input))
      throw UsageError(fmt::format("writing '{}' would overwrite the input", output));
  }
}

void write_outputs(const std::vector<OutputText>& outputs) {
  FileBatch batch;
  for (const auto& [path, text] : outputs) {
    if (!path.empty() && path != "-") batch.add(path, {text});
  }
  for (const auto& [path, text] : outputs) {
    if (path == "-") print(text);
  }
  flush_standard_output();
  batch.commit();
}

void flush_standard_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw error({}, "cannot write to standard output: {}", std::generic_category().message(errno));
}

}  // namespace loopwright::cli
