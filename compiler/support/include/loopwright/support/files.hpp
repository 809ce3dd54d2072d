#pragma once

// Whole files. Not part of the public interface.

#include <initializer_list>
#include <string>
#include <string_view>

namespace loopwright {

std::string read_file(const std::string& path);

/// Writes the parts one after another. A regular file is replaced whole or left as it was.
void write_file(const std::string& path, std::initializer_list<std::string_view> parts);

}  // namespace loopwright
