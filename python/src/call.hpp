#pragma once

// One call of a kernel from Python: its keywords as the executor's arguments, and its outputs as Python's arrays.

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "foreign_arrays.hpp"
#include "loopwright/runtime/executor.hpp"
#include "loopwright/support/function_ref.hpp"
#include "pyopencl.hpp"
#include "separate_axes.hpp"

namespace loopwright::python {

/// The keywords that are not the kernel's arguments. Each is None unless it was given.
struct CallOptions {
  nb::handle queue = Py_None, allocator = Py_None, wait_for = Py_None, out_host = Py_None;
};

/// The arguments of a kernel that a call does not read as it reads the others.
struct OwnKeywords {
  explicit OwnKeywords(const Kernel& kernel);

  const ir::Variable* find_separated(std::string_view name) const;

  Symbols hiding_options;               ///< they have the name of one of the call's options
  std::vector<ir::Variable> separated;  ///< they have `sep` axes
};

/// It borrows the keywords, which must outlive it.
class PythonCall {
 public:
  PythonCall(const OwnKeywords& own, const nb::args& positional, const nb::kwargs& keywords);

  /// That of the queue, or else of the first array that is not NumPy's.
  std::optional<Device> named_device();
  /// Makes `queue` the call's, which named none.
  Device adopt(nb::handle queue);

  /// Converts the arguments, and has the device's queue wait for what they depend on. The result allocates outputs.
  Device prepare(const Kernel& kernel, const Device& device);
  std::span<const NamedValue> arguments() const { return values_; }

  /// Queues the copies of the outputs that were passed in parts. It needs no GIL.
  void update_parts(const Outputs& outputs) const;

  /// `(event, outputs)`. An output that was passed is that object, and the others are like the first array passed.
  nb::tuple results(const Outputs& outputs, const Event& event, bool as_dict);

 private:
  struct Passed {
    std::string_view name;
    nb::handle object;
    Kind kind;
    bool is_part = false;  ///< of an array with `sep` axes
  };

  void take(std::string_view name, nb::handle object);
  void add(std::string_view name, nb::handle object, bool is_part);
  void join_parts(const ir::Variable& variable, const Device& device);
  ArgumentValue convert(const Passed& passed, const Kernel& kernel, const Device& device) const;
  void wait_for_events(const Device& device) const;
  Kind output_kind() const;
  void for_each_output(const Outputs& outputs, nb::handle event,
                       FunctionRef<void(std::string_view, const nb::object&)> action) const;
  nb::object output(const Passed* passed, const Array& array, nb::handle event) const;

  const OwnKeywords& own_;
  CallOptions options_;
  std::vector<Passed> passed_;
  std::vector<NamedValue> values_;
  std::vector<nb::object> part_objects_;  ///< which a list may drop while the call runs
  std::map<std::string_view, std::vector<Array>> parts_;
  nb::object pyopencl_queue_;  ///< of the call, if it has one
  nb::handle model_;           ///< the first array that is not NumPy's
  bool has_numpy_ = false;
  Kind new_outputs_ = Kind::numpy;
  std::optional<PyOpenClOutputs> pyopencl_outputs_;
};

}  // namespace loopwright::python
