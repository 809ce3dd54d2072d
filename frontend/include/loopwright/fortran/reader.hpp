#pragma once

// Reads Fortran. docs/fortran.md says how much of it; transforms/fortran.hpp has the functions for users.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/script/catalog.hpp"

namespace loopwright::fortran {

struct Options {
  std::optional<bool> free_form;  ///< by default as the source's name says
  bool keeps_case = true;         ///< otherwise, and always in fixed form, names are put in lower case
  bool seq_dependencies = true;
  std::vector<std::string> defines;  ///< each as after `#define`
  std::vector<std::string> include_paths;
  std::string subroutine;  ///< only this one is read, with those that it calls
};

/// By the ending of its name.
bool is_fortran_file(std::string_view path);

/// The source as the C preprocessor leaves it. It keeps its line numbers.
std::string preprocess(const Span& source, const Options& options);

/// The text of an `.lpy` file.
std::string to_lpy(const Span& source, const Options& options);

/// The last subroutine that no other calls, with all the others for callees.
Kernel read_kernels(const Span& source, const Options& options, const script::Catalog& catalog);

/// A source without its `!$loopy begin` blocks, and the script in them, if any. Both keep their line numbers.
struct Parts {
  Span fortran, script;
};
Parts split_blocks(const Span& source);

/// Runs `prologue` and then the source's blocks, and gives what they leave in `RESULT`.
Kernel run_blocks(const Span& source, const Span& prologue, const std::map<std::string, script::Value>& variables,
                  const script::Catalog& catalog);

}  // namespace loopwright::fortran
