#pragma once

// Finding the kernels in hand-written source. No driver but OpenCL's could tell their parameters.

#include <optional>
#include <string>
#include <vector>

#include "loopwright/runtime/c_parameters.hpp"
#include "loopwright/support/error.hpp"

namespace loopwright::runtime {

struct WrittenKernel {
  Span name;
  std::vector<CParameter> parameters;
  std::optional<Error> fault;  ///< why it cannot be launched
  std::size_t end = 0;         ///< the offset after its body
};

/// Each definition that is marked `__kernel`, `kernel` or `__global__`, whatever the preprocessor will make of it.
std::vector<WrittenKernel> find_kernels(const Span& source);

/// For the C target: the source, with an entry for each kernel that runs it once for each work-item. An entry takes the
/// kernel's parameters, the numbers of groups and their size.
std::string with_c_entries(const Span& source, const std::vector<WrittenKernel>& kernels);
std::string c_entry_of(const WrittenKernel& kernel);

}  // namespace loopwright::runtime
