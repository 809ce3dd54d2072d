#include "devices.hpp"

#include <cmath>
#include <limits>
#include <optional>

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::testing {
namespace {

std::optional<Device> nvrtc_alone() {
  if (any_of(devices(), [](const Device& device) { return device.target() == Target::cuda; })) return std::nullopt;
  try {
    const Device device = Device::open("cuda:none");
    Executor(make_kernel("{[i]: 0<=i<1}", "out[i] = i"), device).bind({});
    return device;
  } catch (const Error& failure) {
    WARN("CUDA source is not compiled: " << failure.what());
    return std::nullopt;
  }
}

bool agrees(const Number& actual, const Number& expected, const Formula& formula) {
  if (std::holds_alternative<std::int64_t>(actual)) return actual == expected;
  const std::complex<double> got = as_complex(actual), wanted = as_complex(expected);
  if (std::isnan(std::abs(wanted))) return std::isnan(std::abs(got));
  const double ulp = formula.dtype.element() == DType::float64() ? std::numeric_limits<double>::epsilon()
                                                                 : std::numeric_limits<float>::epsilon();
  return got == wanted ||
         (std::isfinite(std::abs(wanted)) && std::abs(got - wanted) <= formula.ulps * ulp * std::abs(wanted));
}

std::string text_of(const Number& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  return fmt::format("({}, {})", as_complex(value).real(), as_complex(value).imag());
}

void check_formula(const Array& array, const Formula& formula) {
  INFO(formula.text);
  CHECK(array.dtype().str() == formula.dtype.str());
  const std::vector<std::byte> bytes = array.bytes();
  for (std::size_t i = 0; i * array.dtype().size() < bytes.size(); ++i) {
    const Number actual = load_number(array.dtype(), &bytes[i * array.dtype().size()]), expected = formula.oracle(i);
    if (agrees(actual, expected, formula)) continue;
    FAIL_CHECK("at i=" << i << " it is " << text_of(actual) << ", not " << text_of(expected));
    return;
  }
}

}  // namespace

void on_each_device(const Kernel& kernel, const Arguments& arguments,
                    const std::function<void(const Outputs&)>& check) {
  for (const Device& device : devices()) {
    INFO("on " << device.id());
    check(run_on(device, kernel, arguments));
  }
  static const std::optional<Device> compiler = nvrtc_alone();
  if (!compiler) return;
  const Executor executor(kernel, *compiler);
  executor.bind(executor.arrange(arguments));
}

void check_formulas(std::size_t count, const Arguments& arguments, const std::vector<Formula>& formulas) {
  std::string text;
  for (std::size_t at = 0; at < formulas.size(); ++at) text += fmt::format("out{}[i] = {}\n", at, formulas[at].text);
  on_each_device(make_kernel(fmt::format("{{[i]: 0<=i<{}}}", count), text), arguments, [&](const Outputs& outputs) {
    for (std::size_t at = 0; at < formulas.size(); ++at)
      check_formula(outputs.at(fmt::format("out{}", at)), formulas[at]);
  });
}

}  // namespace loopwright::testing
