// Short vectors, structs, constants, and the generators that work on vectors.

#include <array>
#include <complex>
#include <cstdint>
#include <limits>

#include "devices.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::testing {
namespace {

TEST_CASE("vector arithmetic works lane by lane, and three lanes take the room of four") {
  const std::vector<float> points{1, 2, 3, 99, -4, 5, -6, 99};
  const std::vector<std::uint8_t> colours{10, 200, 255, 0};
  const Kernel kernel = make_kernel("{[i]: 0<=i<2}", R"(
      <> moved = 2*points[i] + make_float3(1, 0, i)
      <> picked = abs(moved) if i > 0 else -moved
      lengths[i] = dot(moved, points[i])
      last[i] = picked.z + picked.s0
      wide[i] = picked
      brighter[i] = colours[i] + 100
      )",
                                    {.kernel_data = {GlobalArg("wide", "double3", "2"), "..."}});
  on_each_device(kernel, {{"points", host_as("float3", points)}, {"colours", host_as("uchar2", colours)}},
                 [](const Outputs& outputs) {
                   CHECK(outputs.at("lengths").get<float>() == std::vector<float>{29, 144});
                   CHECK(outputs.at("last").get<float>() == std::vector<float>{-9, 18});
                   std::vector<double> wide = read_as<double>(outputs.at("wide"));
                   wide[3] = wide[7] = 0;
                   CHECK(wide == std::vector<double>{-3, -4, -6, 0, 7, 10, 11, 0});
                   CHECK(read_as<std::uint8_t>(outputs.at("brighter")) == std::vector<std::uint8_t>{110, 44, 99, 100});
                 });
}

struct Particle {
  bool is_alive;
  alignas(16) std::array<float, 4> place;
  std::int16_t kind;
  std::complex<double> charge;
};

TEST_CASE("a struct has C's layout, in arrays and by value, whatever its fields are called") {
  const DType particle = DType::record(
      "particle", {{"alive", "bool"}, {"float", "float4"}, {"float_", "int16"}, {"charge", "complex128"}});
  REQUIRE(particle.size() == sizeof(Particle));
  const std::vector<Particle> swarm{{true, {1, 2, 3, 4}, -7, {1, 2}}, {false, {5, 6, 7, 8}, 9, {3, 4}}};
  const Particle fallback{true, {10, 20, 30, 40}, 11, {0, 1}};
  const Kernel kernel =
      make_kernel("{[i]: 0<=i<2}", R"(
      <> p = swarm[i] if swarm[i].alive else fallback
      out[i] = particle(i, p.float*2, p.float_ + 1, p.charge*1j)
      out[i].float.y = -1
      )",
                  {.kernel_data = {GlobalArg("swarm, out", particle, "2"), ValueArg("fallback", particle)},
                   .seq_dependencies = true});
  on_each_device(kernel, {{"swarm", host_as(particle, swarm)}, {"fallback", Scalar::from_bytes(particle, &fallback)}},
                 [](const Outputs& outputs) {
                   const std::vector<Particle> out = read_as<Particle>(outputs.at("out"));
                   CHECK((!out[0].is_alive && out[1].is_alive));
                   CHECK(out[0].place == std::array<float, 4>{2, -1, 6, 8});
                   CHECK(out[1].place == std::array<float, 4>{20, -1, 60, 80});
                   CHECK((out[0].kind == -6 && out[1].kind == 12));
                   CHECK(out[0].charge == std::complex<double>(-2, 1));
                 });
}

TEST_CASE("initial values keep every bit, in each address space") {
  const std::vector<double> values{0.1, -std::numeric_limits<double>::infinity(), 5e-324, 1e300};
  const ConstantArray reals{"float64", {4}, {values.begin(), values.end()}};
  const ConstantArray complexes{"complex64", {2}, {std::complex<double>(1, 2), std::complex<double>(3, -4)}};
  const ConstantArray counts{"int64", {2}, {std::int64_t{INT64_MIN}, std::int64_t{7}}};
  const std::string space = GENERATE("private", "local", "global");
  const Kernel kernel = make_kernel(
      "{[i]: 0<=i<4}", R"(
      counts[1] = counts[1] + 1
      x[i] = reals[i]
      z[i] = complexes[i % 2]
      k[i] = counts[i % 2]
      )",
      {.kernel_data = {
           TemporaryVariable("reals", {}, {}, {.address_space = space, .initializer = reals, .read_only = true}),
           TemporaryVariable("complexes", {}, {}, {.initializer = complexes, .read_only = true}),
           TemporaryVariable("counts", {}, {}, {.address_space = space, .initializer = counts}), "..."}});
  on_each_device(kernel, {}, [&](const Outputs& outputs) {
    CHECK(outputs.at("x").get<double>() == values);
    CHECK(outputs.at("z").get<std::complex<float>>()[3] == std::complex<float>(3, -4));
    CHECK(outputs.at("k").get<std::int64_t>() == std::vector<std::int64_t>{INT64_MIN, 8, INT64_MIN, 8});
  });
}

struct KnownAnswer {
  std::string generator;
  std::vector<std::uint64_t> counter, key, bits;
};

std::string vector_of(const std::vector<std::uint64_t>& words, bool is_wide) {
  return words.size() == 1 ? join(words)
                           : fmt::format("make_{}{}({})", is_wide ? "ulong" : "uint", words.size(), join(words));
}

TEST_CASE("Philox and Threefry give their published known answers") {
  // From the known-answer tests of the Random123 library, whose inputs are zeros or the digits of pi.
  const std::vector<KnownAnswer> answers{
      {"philox2x32", {0x243f6a88, 0x85a308d3}, {0x13198a2e}, {0xdd7ce038, 0xf62a4c12}},
      {"philox4x32",
       {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
       {0xa4093822, 0x299f31d0},
       {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
      {"philox2x64",
       {0x243f6a8885a308d3, 0x13198a2e03707344},
       {0xa4093822299f31d0},
       {0x0a5e742c2997341c, 0xb0f883d38000de5d}},
      {"philox4x64",
       {0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89},
       {0x452821e638d01377, 0xbe5466cf34e90c6c},
       {0xa528f45403e61d95, 0x38c72dbd566e9788, 0xa5a1610e72fd18b5, 0x57bd43b5e52b7fe6}},
      {"threefry2x32", {0x243f6a88, 0x85a308d3}, {0x13198a2e, 0x03707344}, {0xc4923a9c, 0x483df7a0}},
      {"threefry4x32",
       {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
       {0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89},
       {0x59cd1dbb, 0xb8879579, 0x86b5d00c, 0xac8b6d84}},
      {"threefry2x64",
       {0x243f6a8885a308d3, 0x13198a2e03707344},
       {0xa4093822299f31d0, 0x082efa98ec4e6c89},
       {0x263c7d30bb0f0af1, 0x56be8361d3311526}},
      {"threefry4x64",
       {0, 0, 0, 0},
       {0, 0, 0, 0},
       {0x09218ebde6c85537, 0x55941f5266d86105, 0x4bd25e16282434dc, 0xee29ec846bd2e40b}},
  };
  std::string text;
  for (const KnownAnswer& answer : answers) {
    const bool is_wide = answer.generator.ends_with("64");
    for (const char* form : {"", "_f32", "_f64"}) {
      text += fmt::format("value_{0}[i], next_{0}[i] = {0}({1}, {2})\n", answer.generator + form,
                          vector_of(answer.counter, is_wide), vector_of(answer.key, is_wide));
    }
  }
  text += "any_bits[i], carried[i] = philox4x32(make_uint4(UINT_MAX, UINT_MAX, 5, 6), make_uint2(0, 0))";
  on_each_device(make_kernel("{[i]: 0<=i<1}", text), {}, [&](const Outputs& outputs) {
    for (const KnownAnswer& answer : answers) {
      INFO(answer.generator);
      const bool is_wide = answer.generator.ends_with("64");
      const auto words = [&](const std::string& name) {
        const std::vector<std::uint32_t> narrow = read_as<std::uint32_t>(outputs.at(name));
        return is_wide ? read_as<std::uint64_t>(outputs.at(name))
                       : std::vector<std::uint64_t>(narrow.begin(), narrow.end());
      };
      const double unit = static_cast<double>(answer.bits[1]) / (is_wide ? 0x1p64 : 0x1p32);
      CHECK(words("value_" + answer.generator) == answer.bits);
      CHECK(words("next_" + answer.generator)[0] == answer.counter[0] + 1);
      CHECK(words("next_" + answer.generator + "_f64")[0] == answer.counter[0] + (is_wide ? 1 : 2));
      CHECK(read_as<float>(outputs.at("value_" + answer.generator + "_f32"))[1] == static_cast<float>(unit));
      CHECK(read_as<double>(outputs.at("value_" + answer.generator + "_f64"))[1] == Approx(unit).margin(0x1p-32));
    }
    CHECK(read_as<std::uint32_t>(outputs.at("carried")) == std::vector<std::uint32_t>{0, 0, 6, 6});
  });
}

}  // namespace
}  // namespace loopwright::testing
