#include "loopwright/runtime/scalar.hpp"

#include <array>
#include <cmath>
#include <span>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

/// The shortest text that reads back as the same value of a type of that many bytes.
std::string real_text(double value, std::size_t size) {
  return size == sizeof(double) ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

}  // namespace

Scalar::Scalar(DType dtype, const void* bytes) : dtype_(dtype), bytes_(dtype.size()) {
  if (!dtype) throw error({}, "a scalar needs a dtype");
  for (const std::byte byte : std::span(static_cast<const std::byte*>(bytes), dtype.size())) bytes_.emplace_back(byte);
}

Scalar Scalar::of(DType dtype, const Number& value) {
  if (!dtype.fields().empty()) throw error({}, "a {} cannot be made from one number", dtype);
  alignas(double) std::array<std::byte, sizeof(std::complex<double>)> bytes{};
  if (dtype) store_number(dtype, value, bytes.data());
  return {dtype, bytes.data()};
}

Number Scalar::number() const {
  if (!dtype_.fields().empty()) throw error({}, "a {} is not one number", dtype_);
  return load_number(dtype_, data());
}

std::string Scalar::str() const {
  if (!dtype_.fields().empty()) {
    const auto member = [&](const DType::Field& field) {
      return Scalar(field.type, bytes_.begin() + field.offset).str();
    };
    return fmt::format("({})", join(dtype_.fields(), ", ", member));
  }
  const Number value = number();
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (dtype_ == DType::boolean()) return *integer != 0 ? "True" : "False";
    if (dtype_.kind() == DType::Kind::unsigned_integer) return std::to_string(static_cast<std::uint64_t>(*integer));
    return std::to_string(*integer);
  }
  const std::complex<double> parts = as_complex(value);
  const std::size_t size = dtype_.element().size();
  if (!dtype_.is_complex()) return real_text(parts.real(), size);
  return fmt::format("{}{}{}j", real_text(parts.real(), size), std::signbit(parts.imag()) ? "" : "+",
                     real_text(parts.imag(), size));
}

}  // namespace loopwright
