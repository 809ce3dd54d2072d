#include "testing/agreement.hpp"

#include <algorithm>

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "testing/numbers.hpp"
#include "testing/trial.hpp"

namespace loopwright::runtime {
namespace {

/// A step may have split or joined an array's axes, and kept its elements in C order.
Array reshaped_for(const ir::Variable& variable, const Array& array, const poly::Point& sizes) {
  Shape shape;
  for (const ir::Axis& axis : variable.axes) shape.push_back(ir::evaluate(axis.extent, sizes).value_or(-1));
  const bool is_known = all_of(shape, [](std::int64_t extent) { return extent >= 0; });
  if (!is_known || shape == array.shape() || Layout::packed(shape).size() != array.size()) return array;
  return to_device(Device::host(), array.bytes(), array.dtype(), shape);
}

/// An output of float64 can be no more exact than an input of float32.
double default_tolerance(const lower::Program& program) {
  double tolerance = 0;
  for (const lower::Argument& argument : program.arguments) {
    if (argument.is_array) tolerance = std::max(tolerance, rounding_tolerance(argument.dtype));
  }
  return tolerance;
}

}  // namespace

Kernel with_missing_dtypes(const Kernel& kernel, const Kernel& donor) {
  ir::KernelData data = *kernel;
  for (const ir::Variable& variable : kernel->variables) {
    if (variable.is_temporary() || variable.dtype || !has_argument(donor, variable.name.str())) continue;
    data.variables.edit(variable.name, [&](ir::Variable& copy) { copy.dtype = donor->variables.at(copy.name).dtype; });
  }
  return data;
}

void require_known(const Arguments& parameters, const Kernel& reference, const Kernel& kernel) {
  for (const auto& [name, value] : parameters) {
    if (has_argument(reference, name) || has_argument(kernel, name)) continue;
    const auto is_argument = [&](Symbol each) { return has_argument(kernel, each.str()); };
    throw unknown_name({}, "argument", name, filtered(kernel->variables.names(), is_argument));
  }
}

Arguments arguments_like(const Kernel& kernel, Arguments arguments, const Arguments& parameters,
                         const poly::Point& sizes) {
  arguments.insert(parameters.begin(), parameters.end());
  arguments = arguments_for(kernel, std::move(arguments));
  for (auto& [name, value] : arguments) {
    const ir::Variable& variable = kernel->variables.at(Symbol(name));
    if (const Array* array = std::get_if<Array>(&value)) value = reshaped_for(variable, *array, sizes);
  }
  return arguments;
}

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
    const Comparison comparison = compare(wanted.name.str(), *array, reference, tolerance);
    max_error = std::max(max_error, comparison.max_error);
    if (options.check) options.check(wanted.name.str(), *array, reference);
    if (options.check || comparison.wrong_count == 0) continue;
    const Error fault = error(got->span, "the kernel disagrees with its reference in {} of the {} elements of '{}': {}",
                              comparison.wrong_count, reference.size(), wanted.name, comparison.first_wrong)
                            .because(Cause::mismatch);
    const bool may_be_rounding = rounding_tolerance(wanted.dtype) > 0 && max_error < 0.01;
    if (!may_be_rounding) throw Mismatch(fault, max_error);
    throw Mismatch(fault.help(fmt::format(
                       "the largest error is {:.2g}; if rounding explains that, raise the tolerance from {:.2g}",
                       max_error, tolerance)),
                   max_error);
  }
  return max_error;
}

}  // namespace loopwright::runtime
