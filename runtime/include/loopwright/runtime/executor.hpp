#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/runtime/array.hpp"

namespace loopwright {

namespace runtime {
class Specializations;
struct Binding;
}  // namespace runtime

/// What is passed for one argument. A number also serves for an array with no axes, and such an array for a number.
using ArgumentValue = std::variant<Scalar, Array>;
using Arguments = std::map<std::string, ArgumentValue, std::less<>>;

/// The arrays that a call wrote, in the order of the kernel's arguments.
struct Outputs : std::vector<std::pair<std::string, Array>> {
  Array at(std::string_view name, const CallSite& call = CallSite()) const;
};

/// A kernel with its arguments, checked and ready to run any number of times.
class Call {
 public:
  /// Queues the kernel, and does not wait for it unless subscripts are checked at run time.
  void run() const;
  /// Runs the kernel, waits for it, and returns the seconds that it took by the device's own clock.
  double time() const;

  Outputs outputs() const;
  /// The value of each integer argument, whether it was passed or solved for.
  std::map<std::string, std::int64_t> sizes() const;

  explicit Call(std::shared_ptr<const runtime::Binding> binding) : binding_(std::move(binding)) {}

 private:
  std::shared_ptr<const runtime::Binding> binding_;
};

struct ExecutorOptions {
  /// C only: run groups and work-items from the last to the first, which shows up a race.
  bool backwards = false;
  /// Check the compiler's own invariants after each of its passes.
  bool verify = false;
};

/// Runs one kernel on one device. It builds the kernel for the dtypes of each call, and keeps what it has built.
/// Copies share that, and may be used from several threads at once.
class Executor {
 public:
  Executor(Kernel kernel, Device device, const ExecutorOptions& options = {});

  /// Queues the kernel. Sizes that are not passed are solved from the arrays, and outputs that are not passed are
  /// allocated and start as zeros.
  Outputs operator()(const Arguments& arguments, const CallSite& call = CallSite()) const;
  /// All of that but the running.
  Call bind(const Arguments& arguments, const CallSite& call = CallSite()) const;

  /// The same arguments with each array copied, from any device and layout, to this device and to the layout that
  /// the kernel wants.
  Arguments arrange(const Arguments& arguments, const CallSite& call = CallSite()) const;

 private:
  std::shared_ptr<runtime::Specializations> specializations_;
};

}  // namespace loopwright
