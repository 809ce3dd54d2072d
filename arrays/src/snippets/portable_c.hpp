#pragma once

// What lets one piece of C mean the same to the compilers of all three targets.

#include <string>
#include <string_view>

#include "loopwright/support/dtype.hpp"

namespace loopwright::arrays {

/// How C text names the type.
std::string c_type_of(DType dtype);

/// The text, with the types and qualifiers that only some targets know spelled for the code generator.
std::string portable(std::string_view text);

/// Defines the functions and constants that `text` mentions and a target may lack.
std::string definitions_for(std::string_view text);

}  // namespace loopwright::arrays
