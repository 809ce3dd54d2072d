#include "loopwright/runtime/scalar.hpp"

#include <cmath>
#include <cstring>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

/// The shortest text that reads back as the same value of a type of that many bytes.
std::string real_text(double value, std::size_t size) {
  return size == sizeof(double) ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

}  // namespace

Scalar::Scalar(DType dtype, const void* bytes) : dtype_(dtype) {
  if (!dtype) throw error({}, "a scalar needs a dtype");
  bytes_.resize(dtype.size());
  if (bytes != nullptr) std::memcpy(bytes_.data(), bytes, bytes_.size());
}

Scalar Scalar::of(DType dtype, const Number& value) {
  Scalar result(dtype, nullptr);
  if (!dtype.fields().empty()) throw error({}, "a {} cannot be made from one number", dtype);
  store_number(dtype, value, result.bytes_.data());
  return result;
}

Number Scalar::number() const {
  if (!dtype_.fields().empty()) throw error({}, "a {} is not one number", dtype_);
  return load_number(dtype_, data());
}

std::string Scalar::str() const {
  if (!dtype_.fields().empty()) {
    const auto member = [&](const DType::Field& field) { return Scalar(field.type, &bytes_[field.offset]).str(); };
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
