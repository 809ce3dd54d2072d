#pragma once

// The files that commands write. "-" is standard output.

#include <string>
#include <string_view>
#include <vector>

namespace loopwright::cli {

/// Whether both name one regular file, present or not, or both are "-".
bool is_same_file(const std::string& one, const std::string& other);
void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs);

struct OutputText {
  std::string path;  ///< empty if the user did not ask for it
  std::string_view text;
};

/// If one cannot be written, every file stays as it was.
void write_outputs(const std::vector<OutputText>& outputs);

void flush_standard_output();

}  // namespace loopwright::cli
