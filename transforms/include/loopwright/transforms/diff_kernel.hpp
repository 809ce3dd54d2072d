#pragma once

#include <map>
#include <string>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel.hpp"

namespace loopwright {

struct DiffOptions {
  Text diff_iname_prefix = "diff_i";
  /// Axes of `by` that count independent problems. The derivatives get no axis for them.
  std::vector<int> batch_axes_in_by;
  Names copy_outputs;  ///< outputs that the new kernel computes too
};

struct Derivative {
  Kernel kernel;
  std::map<std::string, std::string> names;  ///< of each output's derivative, such as "z" to "z_dx"
};

/// A kernel that computes the derivatives of `diff_outputs` by the input `by`: `z_dx[i, k]` is the derivative of
/// `z[i]` by `x[k]`.
Derivative diff_kernel(const Kernel& kernel, const Names& diff_outputs, const Text& by, const DiffOptions& options = {},
                       const CallSite& call = CallSite());

}  // namespace loopwright
