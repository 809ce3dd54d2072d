// Running kernels on random data.

#include "loopwright/runtime/auto_test.hpp"

#include <nanobind/stl/optional.h>

#include "bindings.hpp"
#include "devices.hpp"
#include "foreign_arrays.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::python {
namespace {

/// As in loopy, one dict serves for kernels that have had some of its sizes fixed.
Arguments parameters_for(const std::vector<Kernel>& kernels, const nb::dict& given) {
  Arguments parameters;
  for (const auto [key, value] : given) {
    const auto name = argument<std::string>("parameters", key);
    if (!any_of(kernels, [&](const Kernel& kernel) { return kernel->variables.contains(Symbol(name)); })) continue;
    try {
      const bool is_scalar = kind_of(value) == Kind::number || kind_of(value) == Kind::numpy_scalar;
      parameters.emplace(name, is_scalar ? ArgumentValue(scalar_of(value)) : array_of(value));
    } catch (const Error& failure) {
      throw for_parameter(name, failure);
    }
  }
  return parameters;
}

/// With no reference, only the times.
TestResult test(const std::optional<Kernel>& reference, const Kernel& kernel, nb::handle place,
                const nb::dict& parameters, nb::handle check) {
  const Device device = device_of(place);
  TestOptions options{.parameters = parameters_for({kernel, reference.value_or(kernel)}, parameters), .quiet = true};
  if (!check.is_none()) {
    options.check = [check](const std::string& name, const Array& actual, const Array& expected) {
      const nb::gil_scoped_acquire acquire;
      check(name, numpy_of(actual), numpy_of(expected));
    };
  }
  const CallSite call = caller();
  return without_gil([&] {
    return reference ? auto_test_vs_ref(*reference, kernel, device, options, call)
                     : TestResult{benchmark(kernel, device, options, call)};
  });
}

nb::dict make_arguments(const Kernel& kernel, const nb::dict& given, nb::handle seed) {
  const Arguments parameters = parameters_for({kernel}, given);
  const auto first = static_cast<std::uint64_t>(argument<std::int64_t>("seed", seed));
  const nb::dict arguments;
  for (const auto& [name, value] : without_gil([&] { return random_arguments(kernel, parameters, first, Span()); })) {
    if (const Array* array = std::get_if<Array>(&value)) {
      const nb::object numpy = numpy_view_of(*array);
      arguments[to_str(name)] = kernel->is_size(Symbol(name)) ? nb::object(numpy[nb::tuple()]) : numpy;
    } else {
      const nb::str key = to_str(name);
      arguments[key] = given.contains(key) ? nb::object(given[key])
                                           : to_python(script::Convert<Number>::to(std::get<Scalar>(value).number()));
    }
  }
  return arguments;
}

}  // namespace

void bind_auto_test(nb::module_& module) {
  nb::class_<TestResult>(module, "TestResult")
      .def_ro("seconds", &TestResult::seconds)
      .def_ro("wall_seconds", &TestResult::wall_seconds)
      .def_ro("timed_calls", &TestResult::timed_calls)
      .def_ro("gflops", &TestResult::gflops)
      .def_ro("gbytes_per_second", &TestResult::gbytes_per_second)
      .def_ro("max_error", &TestResult::max_error)
      .def_ro("reference_seconds", &TestResult::reference_seconds)
      .def("describe", [](const TestResult& result, bool was_checked) {
        return to_str(was_checked ? result.str() : result.Measurement::str());
      });
  module.def("auto_test", &test, "reference"_a.none(), "kernel"_a, "device"_a, "parameters"_a, "check"_a.none());
  module.def("random_arguments", &make_arguments, "kernel"_a, "parameters"_a, "seed"_a.none());
}

}  // namespace loopwright::python
