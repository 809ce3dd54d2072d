#pragma once

// The kernel for one signature, and a call of it. Every member may be called from several threads at once.

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backends/backend.hpp"
#include "executor/plan.hpp"
#include "executor/pool.hpp"

namespace loopwright::runtime {

/// What one run works with. The next run takes it over, and so has nothing to allocate.
struct Workspace {
  std::unordered_map<Symbol, Buffer> temporaries;
  std::unordered_map<Symbol, Buffer> initial_values;  ///< on the device, as a write from the host would wait for it
  std::weak_ptr<const Queue> queue;                   ///< that may still be using those
  poly::Point integers;
  std::map<Symbol, Scalar> host_variables;
  Parameters parameters;
  std::vector<EncodedTensorMap> tensor_maps;
};

/// The kernel, lowered for one signature.
class Specialization {
 public:
  Specialization(lower::Program program, Device device);

  const lower::Program& program() const { return program_; }
  /// The integer arguments that a plan or the host's tree depends on. The others only pass through to the device.
  const std::unordered_set<Symbol>& decisive_integers() const { return decisive_integers_; }
  /// Built when it is first asked for.
  const Module& module();
  /// A run may give it back as soon as it is queued, since a queue takes its work in order.
  auto borrow_workspace() { return workspaces_.borrow(); }

 private:
  const lower::Program program_;
  const Device device_;
  const std::unordered_set<Symbol> decisive_integers_;

  Pool<Workspace> workspaces_;
  std::mutex mutex_;
  std::unique_ptr<Module> module_;
};

/// A call that is ready to run.
struct Binding {
  Device device;
  std::shared_ptr<Specialization> code;
  std::shared_ptr<const Plan> plan;
  std::vector<ArgumentValue> values;  ///< one for each argument of the program

  /// Null unless the program has such an argument.
  const ArgumentValue* find(Symbol name) const;
  const Array* array(Symbol name) const { return std::get_if<Array>(find(name)); }
  /// The integer arguments, whether they were passed or solved for.
  poly::Point integers() const;
  Outputs outputs() const;
};

/// Runs the program's host tree.
void run(const Binding& binding);

}  // namespace loopwright::runtime
