#pragma once

// What an executor keeps between calls. Every member may be called from several threads at once.

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "executor/plan.hpp"

namespace loopwright::runtime {

/// The global temporaries of one run.
using Scratch = std::unordered_map<Symbol, std::shared_ptr<Memory>>;

/// The kernel, lowered for one signature.
class Specialization {
 public:
  Specialization(lower::Program program, Device device) : program_(std::move(program)), device_(std::move(device)) {}

  const lower::Program& program() const { return program_; }
  const Device& device() const { return device_; }
  /// Built when it is first asked for.
  const Module& module();
  /// Remembered for the next call with the same layouts and integers.
  std::shared_ptr<const Plan> plan_for(const Passed& passed);

  /// A run may give its scratch back as soon as it is queued, since the device takes its work in order.
  Scratch borrow_scratch();
  void return_scratch(Scratch scratch);

 private:
  const lower::Program program_;
  const Device device_;

  std::mutex mutex_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<const Plan>> plans_;
  std::vector<Scratch> idle_scratch_;
  std::unique_ptr<Module> module_;
};

/// A call that is ready to run.
struct Binding {
  std::shared_ptr<Specialization> code;
  std::shared_ptr<const Plan> plan;
  Passed values;  ///< for every argument of the program
};

/// The state of an Executor.
class Specializations {
 public:
  Specializations(Kernel kernel, Device device, const ExecutorOptions& options);

  const Device& device() const { return device_; }
  Binding bind(const Arguments& arguments);
  Arguments arrange(const Arguments& arguments);

  enum class Inputs : bool { required, optional };
  /// The program and the layouts that a call would have if its arrays were arranged.
  Binding foresee(const Arguments& arguments, Inputs inputs);

 private:
  std::shared_ptr<Specialization> specialize(const Signature& signature);
  lower::Program lower_for(const Signature& signature) const;
  void report_warnings(const lower::Program& program, const Plan& plan);

  const Kernel kernel_;
  const Device device_;
  const ExecutorOptions options_;
  const Interface interface_;

  std::mutex mutex_;
  std::vector<std::pair<Signature, std::shared_ptr<Specialization>>> known_;
  std::set<std::string> reported_;
};

/// Runs the program's host tree.
void run(const Binding& binding);

}  // namespace loopwright::runtime
