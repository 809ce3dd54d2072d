#pragma once

#include <string>
#include <vector>

#include "loopwright/lower/program.hpp"

namespace loopwright::codegen {

/// Pieces of a program's source, for a caller that puts them into text of its own.
struct FunctionTexts {
  std::vector<std::string> declarations;  ///< of what a caller calls: each launch, or on C the host function
  std::vector<std::string> bodies;        ///< of the launches, with their braces
};

FunctionTexts function_texts(const lower::Program& program);

}  // namespace loopwright::codegen
