#pragma once

// Kernels from a line or two of C, for any target. docs/handwritten.md says what the C may use.

#include <memory>
#include <string>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/runtime/executor.hpp"

namespace loopwright {

namespace arrays {
class Map;
class Fold;
}  // namespace arrays

struct SnippetOptions {
  std::string name;          ///< of the kernel, for messages and profilers
  std::string preamble;      ///< macros and functions
  std::vector<DType> types;  ///< the structs that the parameters name
};

/// `ElementwiseKernel("float a, float *x, float *y", "y[i] += a*x[i]")`. It runs on the device of its first array, and
/// is built there when it is first needed. Copies may be used from several threads at once.
class ElementwiseKernel {
 public:
  ElementwiseKernel(const Text& parameters, const Text& operation, const SnippetOptions& options = {},
                    const CallSite& call = CallSite());

  void operator()(const std::vector<ArgumentValue>& arguments, const Caller& caller = Caller()) const;

 private:
  std::shared_ptr<const arrays::Map> map_;
};

/// `ReductionKernel("float32", "0", "a + b", "x[i]*y[i]", "float *x, float *y")`. It combines the values of `map` by
/// `reduce`, an expression in `a` and `b`, in any order and any grouping.
class ReductionKernel {
 public:
  ReductionKernel(DType dtype, const Text& neutral, const Text& reduce, const Text& map, const Text& parameters,
                  const SnippetOptions& options = {}, const CallSite& call = CallSite());

  /// An array with no axes, which stays on the device.
  Array operator()(const std::vector<ArgumentValue>& arguments, const Caller& caller = Caller()) const;

 private:
  std::shared_ptr<const arrays::Fold> fold_;
};

}  // namespace loopwright
