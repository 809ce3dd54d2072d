#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright {

/// Local memory for each group: for a `__local` pointer on OpenCL, and after the last argument on CUDA, whose kernel
/// declares it `extern __shared__`.
struct LocalMemory {
  std::size_t bytes = 0;
};

/// A number is converted to the parameter's type. An array must have no gaps, and a buffer is passed unchecked.
using LaunchArgument = std::variant<Scalar, Array, Buffer, LocalMemory>;

struct ProgramOptions {
  std::vector<std::string> build_options;
};

/// Hand-written source in the language of a device's target, built for it. Copies share the code, and may be used from
/// several threads at once. docs/handwritten.md describes kernels for the C target.
class Program {
 public:
  Program(Device device, const Text& source, const ProgramOptions& options = {}, const CallSite& call = CallSite());

  std::vector<std::string> kernel_names() const;
  /// The same code for another queue of the device's context.
  Program on(Device device, const CallSite& call = CallSite()) const;

  /// Queues a kernel. Both sizes count work-items, along one to three axes, and the local size divides the global.
  /// With no local size, one is chosen.
  void launch(std::string_view kernel, const Shape& global_size, const Shape& local_size,
              const std::vector<LaunchArgument>& arguments, const CallSite& call = CallSite()) const;

 private:
  struct Code;

  Device device_;
  std::shared_ptr<const Code> code_;
};

}  // namespace loopwright
