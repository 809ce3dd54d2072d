#include "testing/run.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::testing {
namespace {

Outputs run_with(ExecutorOptions options, const Device& device, const Kernel& kernel, Arguments arguments) {
  ir::verify(*kernel);
  for (auto& [name, value] : arguments) {
    if (const Array* array = std::get_if<Array>(&value)) value = array->copy_to(device, array->layout());
  }
  options.verify = true;
  const Executor executor(kernel, device, options);
  return executor(executor.arrange(arguments));
}

void check_outputs(const Outputs& actual, const Outputs& expected) {
  for (const auto& [name, array] : expected) {
    INFO("output '" << name << "'");
    check_close(actual.at(name), array);
  }
}

std::vector<std::complex<double>> numbers_in(const Array& array) {
  const std::vector<std::byte> bytes = array.bytes();
  std::vector<std::complex<double>> numbers;
  for (std::size_t offset = 0; offset < bytes.size(); offset += array.dtype().size()) {
    numbers.push_back(as_complex(load_number(array.dtype(), &bytes[offset])));
  }
  return numbers;
}

double tolerance_for(DType dtype) {
  const std::size_t size = dtype.element().size();
  if (size == sizeof(double)) return 1e-12;
  return size == sizeof(float) ? 1e-5 : 1e-2;
}

}  // namespace

std::vector<int> random_integers(std::size_t count, std::uint64_t seed) {
  constexpr int largest = 8;
  std::mt19937_64 engine(seed);
  std::vector<int> values(count);
  for (int& value : values) value = static_cast<int>(engine() % ((2 * largest) + 1)) - largest;
  return values;
}

const std::vector<Device>& devices() {
  static const std::vector<Device> all = [] {
    std::vector<Device> found{Device::host()};
    for (const Device& device : Device::list()) {
      if (device.target() != Target::c) add_unique(found, Device::best(device.target()));
    }
    return found;
  }();
  return all;
}

Outputs run_on(const Device& device, const Kernel& kernel, const Arguments& arguments) {
  return run_with({}, device, kernel, arguments);
}

Outputs run_on_c(const Kernel& kernel, const Arguments& arguments) { return run_on(Device::host(), kernel, arguments); }

Outputs run_everywhere(const Kernel& kernel, const Arguments& arguments) {
  Outputs first = run_on_c(kernel, arguments);
  if (any_of(kernel->inames, [](const ir::Iname& iname) { return iname.tag.is_hardware(); })) {
    INFO("on c, backwards");
    check_outputs(run_with({.backwards = true}, Device::host(), kernel, arguments), first);
  }
  for (const Device& device : devices()) {
    if (device.target() == Target::c) continue;
    INFO("on " << device.id());
    check_outputs(run_on(device, kernel, arguments), first);
  }
  return first;
}

void check_close(const Array& actual, const Array& expected) {
  REQUIRE(actual.shape().str() == expected.shape().str());
  REQUIRE(actual.dtype().str() == expected.dtype().str());
  if (!expected.dtype().is_real() && !expected.dtype().is_complex()) {
    const bool are_equal = actual.bytes() == expected.bytes();
    CHECK(are_equal);
    return;
  }
  const auto got = numbers_in(actual);
  const auto wanted = numbers_in(expected);
  double scale = 0;
  for (const auto& value : wanted) scale = std::isfinite(std::abs(value)) ? std::max(scale, std::abs(value)) : scale;
  const auto are_close = [&](const std::complex<double>& left, const std::complex<double>& right) {
    if (std::isnan(std::abs(right))) return std::isnan(std::abs(left));
    return left == right || std::abs(left - right) <= tolerance_for(expected.dtype()) * scale;
  };
  const auto [left, right] = std::mismatch(got.begin(), got.end(), wanted.begin(), are_close);
  if (left == got.end()) {
    SUCCEED();
  } else {
    FAIL_CHECK("element " << left - got.begin() << " is " << *left << ", not " << *right);
  }
}

void check_same_results(const Kernel& reference, const Kernel& kernel, const Arguments& arguments) {
  check_outputs(run_everywhere(kernel, arguments), run_on_c(reference, arguments));
}

WarningLog::WarningLog()
    : previous_(set_warning_handler([this](const Diagnostic& warning) { warnings_.push_back(warning); })) {}

WarningLog::~WarningLog() { set_warning_handler(previous_); }

std::string WarningLog::words() const {
  std::string words;
  for (const Diagnostic& warning : warnings_) words += words_of(warning) + "\n";
  return words;
}

}  // namespace loopwright::testing
