#include "loopwright/arrays/random.hpp"

#include "generate.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

/// A real from 0 up to 1, made of as many bits of the two words as the type holds.
std::string unit_text(DType dtype, std::string_view high, std::string_view low) {
  if (dtype == DType::float32()) return fmt::format("(float32(bits.{} >> 8) * float32(2.0**-24))", high);
  return fmt::format("(float64(((uint64(bits.{}) << 32) | uint64(bits.{})) >> 11) * float64(2.0**-53))", high, low);
}

/// `shift + scale*standard`, where `standard` reads the four words `bits`. Each element has a counter of its own.
Array draw(const Device& device, Shape shape, DType dtype, std::uint64_t seed, std::uint64_t number, double shift,
           double scale, const std::string& standard) {
  if (dtype != DType::float32() && dtype != DType::float64()) {
    throw error({}, "random numbers are float32 or float64, not {}", dtype).because(Cause::wrong_type);
  }
  const auto word = [](std::uint64_t bits) { return Scalar::from_bytes("uint64", &bits); };
  const std::string bits =
      "<> bits, <> unused = philox4x32(make_uint4(uint32($position), uint32($position >> 32), uint32(s0), "
      "uint32(s0 >> 32)), make_uint2(uint32(s1), uint32(s1 >> 32)))\n";
  return arrays::generate(device, std::move(shape), dtype,
                          {word(number), word(seed), Scalar::of(dtype, shift), Scalar::of(dtype, scale)},
                          fmt::format("{}$out = s2 + s3*{}", bits, standard));
}

}  // namespace

Array RandomGenerator::uniform(Shape shape, DType dtype, double low, double high) {
  return draw(device_, std::move(shape), dtype, seed_, draws_++, low, high - low, unit_text(dtype, "s0", "s1"));
}

Array RandomGenerator::normal(Shape shape, DType dtype, double mean, double deviation) {
  // By the method of Box and Muller.
  const std::string standard = fmt::format("sqrt(-2*log(1 - {}))*cos({}(2*M_PI)*{})", unit_text(dtype, "s0", "s1"),
                                           dtype, unit_text(dtype, "s2", "s3"));
  return draw(device_, std::move(shape), dtype, seed_, draws_++, mean, deviation, standard);
}

}  // namespace loopwright
