#pragma once

// Telling which program, library or processor would be used, without running or loading anything.

#include <string>
#include <vector>

namespace loopwright::runtime {

/// The file's real path, size and time, which an upgrade changes. Empty unless it is a regular file.
std::string file_stamp(const std::string& path);

/// The file that `run_program` would run, or the empty string.
std::string find_program(const std::string& name);

/// The files of those names where the loader looks for libraries; for each name, in the loader's order.
std::vector<std::string> find_libraries(const std::vector<std::string>& names);

/// The processor's model and features, which decide what `-march=native` means. Empty if the system does not say.
const std::string& processor_identity();

}  // namespace loopwright::runtime
