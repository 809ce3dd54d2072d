#pragma once

// One call of a kernel from Python: its keywords as the executor's arguments, and its outputs as Python's arrays.

#include <optional>
#include <string_view>
#include <vector>

#include "foreign_arrays.hpp"
#include "loopwright/runtime/executor.hpp"
#include "pyopencl.hpp"

namespace loopwright::python {

/// The keywords that are not the kernel's arguments. Each is None unless it was given.
struct CallOptions {
  nb::handle queue = Py_None, allocator = Py_None, wait_for = Py_None, out_host = Py_None;
};

/// It borrows the keywords, which must outlive it.
class PythonCall {
 public:
  PythonCall(const nb::kwargs& keywords, nb::handle queue);

  /// That of the queue, or else of the first array that is not NumPy's.
  std::optional<Device> named_device();
  /// Makes `queue` the call's, which named none.
  Device adopt(nb::handle queue);

  /// Converts the arguments, and has the device's queue wait for what they depend on. The result allocates outputs.
  Device prepare(const Kernel& kernel, const Device& device);
  std::span<const NamedValue> arguments() const { return values_; }

  /// `(event, outputs)`. An output that was passed is that object, and the others are like the first array passed.
  nb::tuple results(const Outputs& outputs, const Event& event, bool as_dict);

 private:
  struct Passed {
    std::string_view name;
    nb::handle object;
    Kind kind;
  };

  void take(std::string_view name, nb::handle object);
  ArgumentValue convert(const Passed& passed, const Kernel& kernel, const Device& device) const;
  void wait_for_events(const Device& device) const;
  Kind output_kind() const;
  nb::object output(std::string_view name, const Array& array, nb::handle event) const;

  CallOptions options_;
  std::vector<Passed> passed_;
  std::vector<NamedValue> values_;
  nb::object pyopencl_queue_;  ///< of the call, if it has one
  nb::handle model_;           ///< the first array that is not NumPy's
  bool has_numpy_ = false;
  Kind new_outputs_ = Kind::numpy;
  std::optional<PyOpenClOutputs> pyopencl_outputs_;
};

}  // namespace loopwright::python
