#pragma once

#include <string>

#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/lower/program.hpp"

namespace loopwright::codegen {

/// A header for C and C++ that declares the host function in a program's C `code`, and says how to call it.
std::string c_header(const lower::Program& program, const GeneratedCode& code);

}  // namespace loopwright::codegen
