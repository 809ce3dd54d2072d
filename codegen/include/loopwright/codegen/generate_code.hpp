#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/support/dtype.hpp"
#include "loopwright/support/error.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

/// A kernel's source, and what a caller of it must know. Shapes and sizes are expressions in the kernel language,
/// over the arguments that are passed by value.
struct GeneratedCode {
  struct Argument {
    std::string name;
    DType dtype;
    bool is_array = false;
    bool is_input = false, is_output = false;
    std::vector<std::string> shape, strides;  ///< in elements
    std::string offset;                       ///< in elements; empty for none
  };

  /// Global memory that the caller allocates.
  struct Temporary {
    std::string name;
    DType dtype;
    std::string length;  ///< in elements
  };

  /// CUDA only: a parameter of 128 bytes from `cuTensorMapEncodeTiled`, with no interleaving and zeros beyond the
  /// array. Lengths are in elements, and the fastest axis comes first.
  struct TensorMap {
    std::string name, array;
    std::string is_used;  ///< a condition; where it is false, and before sm_90, any bytes will do
    std::string offset;
    std::vector<std::string> shape, strides;
    std::vector<std::int64_t> box;
    int swizzle_bytes = 0;  ///< 0, 32, 64 or 128
  };

  /// One function on the device.
  struct Function {
    std::string name;  ///< in the source
    std::vector<std::string> parameters;
    std::array<std::string, 3> groups;
    std::array<std::int64_t, 3> group_size{};
    std::int64_t local_bytes = 0;
    std::int64_t dynamic_local_bytes = 0;  ///< CUDA only: the shared memory to ask for at the launch
    std::vector<TensorMap> tensor_maps;    ///< what the last of the parameters are
    /// CUDA only: from sm_90 on it is faster in clusters of 2 x 1 x 1, where `groups[0]` is even.
    bool pairs_groups = false;
  };

  std::string device_code;
  std::vector<Diagnostic> warnings;
  std::vector<Argument> arguments;
  std::vector<Temporary> temporaries;
  std::vector<Function> functions;
  /// C only: the function that takes all the arguments and runs the whole kernel.
  std::string host_function;
};

/// Checks the kernel and its schedule, and writes its source. The types of its inputs must be known.
GeneratedCode generate_code(const Kernel& kernel, Target target = Target::opencl);

}  // namespace loopwright
