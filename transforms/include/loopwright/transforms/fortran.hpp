#pragma once

// Kernels from Fortran subroutines. docs/fortran.md describes what is read.

#include <optional>
#include <string>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel.hpp"

namespace loopwright {

struct ParseFortranOptions {
  std::string filename;           ///< for messages, for the form, and for `#include`
  std::optional<bool> free_form;  ///< by default free, unless the name ends in .f, .for, .ftn or .f77
  bool strict = true;             ///< otherwise, and always in fixed form, names are put in lower case
  /// Each statement waits for the one before it. Otherwise only the single-writer rule orders them.
  bool seq_dependencies = true;
};

/// The last subroutine that no other calls. `kernel_named` gives the others.
Kernel parse_fortran(const Text& source, const ParseFortranOptions& options = {}, const CallSite& call = CallSite());

struct TransformedFortranOptions {
  Text pre_transform_code;  ///< a script that runs before the blocks
  std::string filename;
};

/// Runs the script in the source's `!$loopy begin` blocks, and gives its `RESULT`.
Kernel parse_transformed_fortran(const Text& source, const TransformedFortranOptions& options = {},
                                 const CallSite& call = CallSite());

struct PreprocessOptions {
  std::vector<std::string> defines;  ///< each as after `#define`: "N 16", "square(x) ((x)*(x))"
  std::string filename;
  std::vector<std::string> include_paths;  ///< searched after the file's own folder
};

/// The C preprocessor. The result keeps the source's line numbers.
std::string c_preprocess(const Text& source, const PreprocessOptions& options = {}, const CallSite& call = CallSite());

}  // namespace loopwright
