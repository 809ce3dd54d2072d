#include "loopwright/runtime/auto_test.hpp"

#include <algorithm>
#include <cstdio>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/runtime/in_call.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "testing/numbers.hpp"
#include "testing/trial.hpp"

namespace loopwright {
namespace {

using runtime::Binding;
using runtime::Trial;

Kernel with_missing_dtypes(const Kernel& kernel, const Kernel& donor) {
  ir::KernelData data = *kernel;
  for (const ir::Variable& variable : kernel->variables) {
    if (variable.is_temporary() || variable.dtype || !runtime::has_argument(donor, variable.name.str())) continue;
    data.variables.edit(variable.name, [&](ir::Variable& copy) { copy.dtype = donor->variables.at(copy.name).dtype; });
  }
  return data;
}

ir::KernelData without_parallel_loops(const ir::KernelData& kernel) {
  ir::KernelData data = kernel;
  for (ir::Iname iname : kernel.inames) {
    if (!iname.tag.is_hardware() && iname.tag.kind != ir::Tag::Kind::local_auto) continue;
    iname.tag = {};
    data.inames.put(iname);
  }
  for (const ir::Callee& callee : kernel.callees) {
    data.callees.put({callee.name, std::make_shared<const ir::KernelData>(without_parallel_loops(*callee.kernel))});
  }
  return data;
}

/// The reference as it will run on the C target, beside a kernel on `device`.
Kernel prepare_reference(const Kernel& reference, const Device& device, const Arguments& parameters) {
  ir::KernelData data = *runtime::guarded(reference);
  if (device.target() != Target::c) {  // its build options are for another compiler, but its macros may be needed
    std::erase_if(data.options.build_options, [](const std::string& option) { return !option.starts_with("-D"); });
  }
  return needs_parallel_reference(data, parameters) ? data : without_parallel_loops(data);
}

void require_known(const Arguments& parameters, const Kernel& reference, const Kernel& kernel) {
  for (const auto& [name, value] : parameters) {
    if (runtime::has_argument(reference, name) || runtime::has_argument(kernel, name)) continue;
    const auto is_argument = [&](Symbol each) { return runtime::has_argument(kernel, each.str()); };
    throw unknown_name({}, "argument", name, filtered(kernel->variables.names(), is_argument));
  }
}

/// A step may have split or joined an array's axes, and kept its elements in C order.
Array reshaped_for(const ir::Variable& variable, const Array& array, const poly::Point& sizes) {
  Shape shape;
  for (const ir::Axis& axis : variable.axes) shape.push_back(ir::evaluate(axis.extent, sizes).value_or(-1));
  const bool is_known = all_of(shape, [](std::int64_t extent) { return extent >= 0; });
  if (!is_known || shape == array.shape() || Layout::packed(shape).size() != array.size()) return array;
  return to_device(Device::host(), array.bytes(), array.dtype(), shape);
}

/// The reference's arguments, and the parameters that only the kernel has.
Arguments arguments_like(const Kernel& kernel, Arguments arguments, const Arguments& parameters,
                         const poly::Point& sizes) {
  arguments.insert(parameters.begin(), parameters.end());
  arguments = runtime::arguments_for(kernel, std::move(arguments));
  for (auto& [name, value] : arguments) {
    const ir::Variable& variable = kernel->variables.at(Symbol(name));
    if (const Array* array = std::get_if<Array>(&value)) value = reshaped_for(variable, *array, sizes);
  }
  return arguments;
}

/// An output of float64 can be no more exact than an input of float32.
double default_tolerance(const lower::Program& program) {
  double tolerance = 0;
  for (const lower::Argument& argument : program.arguments) {
    if (argument.is_array) tolerance = std::max(tolerance, runtime::rounding_tolerance(argument.dtype));
  }
  return tolerance;
}

/// Compares every array of the reference that either kernel writes, and returns the largest error.
double compare_outputs(const Binding& actual, const Binding& expected, const TestOptions& options) {
  const double tolerance = options.tolerance.value_or(default_tolerance(expected.code->program()));
  double max_error = 0;
  for (const lower::Argument& wanted : expected.code->program().arguments) {
    const lower::Argument* got = actual.code->program().arguments.find(wanted.name);
    const bool is_output = wanted.is_output || (got != nullptr && got->is_output);
    if (!wanted.is_array || !is_output) continue;
    const Array* array = actual.array(wanted.name);
    if (array == nullptr) {
      throw error(wanted.span, "the reference writes '{}', but the kernel has no such array", wanted.name);
    }
    const Array& reference = *expected.array(wanted.name);
    const runtime::Comparison comparison = runtime::compare(wanted.name.str(), *array, reference, tolerance);
    max_error = std::max(max_error, comparison.max_error);
    if (options.check) options.check(wanted.name.str(), *array, reference);
    if (options.check || comparison.wrong_count == 0) continue;
    const Error fault = error(got->span, "the kernel disagrees with its reference in {} of the {} elements of '{}': {}",
                              comparison.wrong_count, reference.size(), wanted.name, comparison.first_wrong)
                            .because(Cause::mismatch);
    const bool may_be_rounding = runtime::rounding_tolerance(wanted.dtype) > 0 && max_error < 0.01;
    if (!may_be_rounding) throw Mismatch(fault, max_error);
    throw Mismatch(fault.help(fmt::format(
                       "the largest error is {:.2g}; if rounding explains that, raise the tolerance from {:.2g}",
                       max_error, tolerance)),
                   max_error);
  }
  return max_error;
}

std::string duration_text(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.4g} ms", seconds * 1e3) : fmt::format("{:.4g} s", seconds);
}

template <class Result>
Result reported(Result result, const TestOptions& options) {
  if (!options.quiet) std::puts(result.str().c_str());
  return result;
}

TestResult test_against(const Kernel& reference, const Kernel& kernel, const Device& device,
                        const TestOptions& options) {
  require_known(options.parameters, reference, kernel);
  const Arguments parameters = runtime::arguments_for(reference, options.parameters);
  Trial oracle(prepare_reference(reference, device, parameters), Device::host(), parameters);

  // Both signs show up more faults, but roots and logarithms of negative numbers would leave little to compare.
  Arguments arguments = oracle.make_arguments(options.seed, -1);
  Binding expected = oracle.run(arguments);
  const auto is_non_finite = [](const auto& output) { return runtime::has_non_finite(output.second); };
  if (any_of(expected.outputs(), is_non_finite)) {
    arguments = oracle.make_arguments(options.seed, 0);
    expected = oracle.run(arguments);
  }

  arguments = arguments_like(kernel, std::move(arguments), options.parameters, expected.integers());
  const Binding actual = Trial(kernel, device, arguments, options.executor).run(arguments);
  const double max_error = compare_outputs(actual, expected, options);
  return {runtime::measure(kernel, actual, options.timing_seconds), max_error, oracle.seconds()};
}

}  // namespace

std::string Measurement::str() const {
  return fmt::format("{}, {}{:.4g} GB/s on {}", duration_text(seconds),
                     gflops ? fmt::format("{:.5g} GFLOP/s, ", *gflops) : "", gbytes_per_second, device);
}

std::string TestResult::str() const {
  return fmt::format("ok, largest error {:.2g}; {}", max_error, Measurement::str());
}

bool needs_parallel_reference(const Kernel& kernel, const Arguments& parameters) {
  const auto is_parallel = [](const ir::Iname& iname) { return iname.tag.is_hardware(); };
  if (!any_of(kernel->inames, is_parallel) && kernel->callees.empty()) return false;
  return Trial(kernel, Device::host(), runtime::arguments_for(kernel, parameters)).program().has_only_parallel_meaning;
}

TestResult auto_test_vs_ref(const Kernel& reference, const Kernel& kernel, const Device& device,
                            const TestOptions& options, const CallSite& call) {
  try {
    return reported(
        test_against(with_missing_dtypes(reference, kernel), with_missing_dtypes(kernel, reference), device, options),
        options);
  } catch (const Mismatch& mismatch) {
    throw Mismatch(runtime::in_call(mismatch, call), mismatch.max_error());
  } catch (const Error& fault) {
    throw runtime::in_call(fault, call);
  }
}

Arguments random_arguments(const Kernel& kernel, const Arguments& parameters, std::uint64_t seed,
                           const CallSite& call) {
  try {
    const Kernel cautious = runtime::guarded(kernel);  // which tells what integers are subscripts
    const Arguments arguments = Trial(cautious, Device::host(), parameters).make_arguments(seed, 0);
    return Executor(cautious, Device::host()).arrange(arguments, Span());
  } catch (const Error& fault) {
    throw runtime::in_call(fault, call);
  }
}

Measurement benchmark(const Kernel& kernel, const Device& device, const TestOptions& options, const CallSite& call) {
  try {
    Trial trial(kernel, device, options.parameters, options.executor);
    // Positive data keeps roots and logarithms off their slow paths.
    Arguments arguments;
    if (trial.needs_random_integers()) {  // a wild subscript must be an error, not a crash
      Trial cautious(runtime::guarded(kernel), device, options.parameters);
      arguments = cautious.make_arguments(options.seed, 0);
      cautious.run(arguments);
    } else {
      arguments = trial.make_arguments(options.seed, 0);
    }
    return reported(runtime::measure(kernel, trial.run(arguments), options.timing_seconds), options);
  } catch (const Error& fault) {
    throw runtime::in_call(fault, call);
  }
}

}  // namespace loopwright
