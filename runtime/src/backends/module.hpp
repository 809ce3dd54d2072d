#pragma once

// Compiled code, as each back end builds and launches it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "loopwright/codegen/emit.hpp"
#include "loopwright/support/error.hpp"

namespace loopwright::runtime {

class Queue;

/// The bytes of one parameter of a launch.
struct Parameter {
  const void* data = nullptr;
  std::size_t size = 0;
  bool is_address = false;  ///< of memory, which OpenCL must tell from a cl_mem
};

/// The parameters of a launch, in the form that drivers take.
struct Parameters {
  std::vector<void*> addresses;
  std::vector<std::size_t> sizes;
  std::vector<bool> are_addresses;
  std::size_t local_bytes = 0;  ///< asked for at the launch, beyond what the function declares

  void add(const Parameter& parameter) {
    addresses.push_back(const_cast<void*>(parameter.data));
    sizes.push_back(parameter.size);
    are_addresses.push_back(parameter.is_address);
  }
  void clear() {
    addresses.clear();
    sizes.clear();
    are_addresses.clear();
    local_bytes = 0;
  }
};

using Grid = std::array<std::int64_t, 3>;

/// A tensor map, and what one launch has for its array and its sizes.
struct TensorMapRequest {
  const lower::TensorMap& map;
  Parameter array;
  std::size_t element_bytes = 0;
  const poly::Point& sizes;
};
struct alignas(64) EncodedTensorMap {
  std::array<std::byte, 128> bytes{};
};

/// The functions of one source, ready to run.
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// Looks up one more function, and returns its number. The module must not be in use yet.
  virtual std::size_t add(const codegen::Source::Function& function) = 0;

  /// Queues `Source::functions[function]`. The parameters' bytes are copied before this returns.
  /// It allocates nothing.
  virtual void launch(Queue& queue, std::size_t function, const Grid& groups, const Grid& group_size,
                      const Parameters& parameters) const = 0;
  /// Does nothing on a device that has no bulk copies.
  virtual void encode(const TensorMapRequest& /*request*/, EncodedTensorMap& /*encoded*/) const {}
};

/// What a back end throws when its compiler rejects a source. The message is the compiler's log.
struct BuildFailure : Error {
  explicit BuildFailure(std::string log) : Error({}, std::move(log)) {}
};

/// What a module throws when a group is within the device's limits, but too large for what its function needs.
struct GroupTooLarge : Error {
  GroupTooLarge() : Error({}, "the group is too large for this kernel") {}
};

}  // namespace loopwright::runtime
