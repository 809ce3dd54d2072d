// Atomics, the user's own C, memory, and kernels that strain a device's compiler.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <numeric>

#include "devices.hpp"
#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/transforms/loops.hpp"
#include "loopwright/transforms/program.hpp"

namespace loopwright::testing {
namespace {

Kernel on_grid(const Kernel& kernel) { return split_iname(kernel, "i", 32, {.outer_tag = "g.0", .inner_tag = "l.0"}); }

template <class T>
void check_atomics() {
  const std::vector<T> x = random_values<T>(20000, 1);
  std::string text = R"(
      total[0] = total[0] + x[i] {atomic}
      rest[0] = rest[0] - x[i] - x[i] + x[i] {atomic}
      count[0] = 1 + count[0] {atomic, inames=i}
      least[0] = min(least[0], x[i]) {atomic}
      most[0] = max(x[i], most[0]) {atomic}
      ring[0] = 0 if ring[0] > 5 else ring[0] + 1 {atomic, inames=i}
      )";
  text += std::is_integral_v<T> ? "bits[0] = bits[0] ^ x[i] {atomic}" : "bits[0] = bits[0]*(-1) {atomic, inames=i}";
  Arguments arguments{{"x", host(x)}};
  for (const char* name : {"total", "rest", "count", "least", "most", "ring", "bits"}) {
    arguments.emplace(name, host(std::vector<T>{1}));
  }
  const Declaration updated = GlobalArg("total, rest, count, least, most, ring, bits", {}, "1", {.for_atomic = true});
  on_each_device(on_grid(make_kernel("{[i]: 0<=i<n}", text, {.kernel_data = {updated, "..."}})), arguments,
                 [&](const Outputs& outputs) {
                   const auto value = [&](const char* name) { return outputs.at(name).get<T>()[0]; };
                   const T sum = std::accumulate(x.begin(), x.end(), T{0});
                   CHECK(value("total") == 1 + sum);
                   CHECK(value("rest") == 1 - sum);
                   CHECK(value("count") == 20001);
                   CHECK(value("least") == std::ranges::min(x));
                   CHECK(value("most") == std::ranges::max(x));
                   CHECK(value("ring") == 20001 % 7);
                   if constexpr (std::is_integral_v<T>) {
                     CHECK(value("bits") == std::accumulate(x.begin(), x.end(), T{1}, std::bit_xor<T>()));
                   } else {
                     CHECK(value("bits") == 1);
                   }
                 });
}

TEST_CASE("no atomic update is lost, whether or not the device has an instruction for it") {
  check_atomics<std::int32_t>();
  check_atomics<std::uint32_t>();
  check_atomics<std::int64_t>();
  check_atomics<std::uint64_t>();
  check_atomics<float>();
  check_atomics<double>();
}

TEST_CASE("atomics reach local memory, complex numbers and the lanes of a vector") {
  const Kernel kernel = make_kernel("{[g, t]: 0<=g<50 and 0<=t<32}", R"(
      for g
        part = 0 {id=clear, atomic=init}
        part = part + t {id=add, dep=clear, atomic}
        z[0] = z[0] + part*1j - 1 {dep=add, atomic}
        v[0].s2 = v[0].s2 + g {atomic}
      end)",
                                    {.kernel_data = {TemporaryVariable("part", "float64", Extents::scalar(),
                                                                       {.for_atomic = true, .address_space = "local"}),
                                                     GlobalArg("z", "complex64", "1", {.for_atomic = true}),
                                                     GlobalArg("v", "float4", "1", {.for_atomic = true})}});
  on_each_device(tag_inames(kernel, "g:g.0, t:l.0"),
                 {{"z", zeros(Device::host(), {1}, "complex64")}, {"v", zeros(Device::host(), {1}, "float4")}},
                 [](const Outputs& outputs) {
                   CHECK(outputs.at("z").get<std::complex<float>>()[0] == std::complex<float>(-50, 50 * 496));
                   CHECK(read_as<float>(outputs.at("v")) == std::vector<float>{0, 0, 1225, 0});
                 });
}

TEST_CASE("an atomic update that no device has is refused") {
  const Kernel kernel = make_kernel("{[i]: 0<=i<n}", "tally[0] = tally[0] + i {atomic}",
                                    {.kernel_data = {GlobalArg("tally", "int16", "1", {.for_atomic = true}), "..."}});
  CHECK_REFUSED(generate_code(on_grid(kernel), Target::opencl), "'tally'", "int16", "32 or 64 bits");
}

TEST_CASE("any identifier can name an array") {
  const std::vector<std::string> names{
      "int",   "int_", "int_1",   "_Bool",      "__global",    "restrict",         "class",    "xor",
      "main",  "free", "sinf",    "pow",        "NULL",        "INT_MAX",          "M_E",      "linux",
      "uint4", "half", "barrier", "int64_t",    "size_t",      "blockDim",         "min",      "y0",
      "step",  "part", "lw_args", "lw_pow_i32", "cl_khr_fp64", "cudaStreamLegacy", "CLK_sRGB", "assert"};
  std::string text;
  std::vector<Declaration> arrays;
  for (std::size_t at = 0; at < names.size(); ++at) {
    text += fmt::format("{}[i] = (i + {})**(i + 1) + (sin(1f*i) > 2) + (1.5d**i < 0)\n", names[at], at);
    arrays.push_back(GlobalArg(names[at], "int64", "2"));
  }
  on_each_device(on_grid(make_kernel("{[i]: 0<=i<2}", text, {.kernel_data = arrays})), {}, [&](const Outputs& outputs) {
    for (std::int64_t at = 0; const std::string& name : names) {
      CHECK(outputs.at(name).get<std::int64_t>() == std::vector<std::int64_t>{at, (at + 1) * (at + 1)});
      ++at;
    }
  });
}

TEST_CASE("any identifier can name a kernel") {
  const std::string name = GENERATE("out", "memset", "length", "norm", "convert_int", "float4", "dim3", "__x");
  on_each_device(make_kernel("{[i]: 0<=i<3}", "out[i] = 7", {.name = name}), {},
                 [](const Outputs& outputs) { CHECK(outputs.at("out").get<int>() == std::vector{7, 7, 7}); });
}

TEST_CASE("the user's C knows the kernel's names, even those that had to change") {
  const Kernel kernel = make_kernel(
      "{[i]: 0<=i<4}",
      CInstruction("i, RHS = 2*i + 1", R"(
          const int odd = RHS;  /* the kernel's own "names */
          kernel[i] = SCALE*odd + (int)sqrt(4.0f)*local;)",
                   "local", "kernel[i]"),
      {.kernel_data = {GlobalArg("kernel", "int32", "4"), ValueArg("local", "int32"), ValueArg("SCALE, k", "int32")},
       .preambles = {"#define SCALE 10\n#define k 1"}});
  on_each_device(kernel, {{"local", 100}, {"SCALE", 0}, {"k", 0}}, [](const Outputs& outputs) {
    CHECK(outputs.at("kernel").get<int>() == std::vector{210, 230, 250, 270});
  });
}

TEST_CASE("the user's C sees a view from its first element") {
  const Kernel kernel = make_kernel("{[i]: 0<=i<2}", CInstruction("i", "out[i] = a[1 - i];", "a", "out[i]"),
                                    {.kernel_data = {GlobalArg("a, out", "int32", "2")}});
  for (const Device& device : devices()) {
    const Array whole = to_device(device, std::vector{1, 2, 3, 4, 5});
    Executor(kernel, device)({{"a", whole.view({{2}, {1}, 1})}, {"out", whole.view({{2}, {1}, 3})}});
    CHECK(whole.get<int>() == std::vector{1, 2, 3, 3, 2});
  }
}

TEST_CASE("a C function may have several results, and needs a definition for the target") {
  const auto definition = [](const char* qualifier) {
    return CFunction::Definition{
        "split", qualifier + std::string(" int split(int x, float* half_) { *half_ = x/2.0f; return x % 2; }")};
  };
  CFunction halve{
      .name = "halve", .parameters = {"int32"}, .results = {"int32", "float32"}, .definition = definition("static")};
  halve.definitions[Target::cuda] = definition("__device__");
  const auto kernel_with = [](const CFunction& function) {
    return make_kernel("{[i]: 0<=i<3}", "odd[i], split[i] = halve(3*i)",
                       {.kernel_data = {GlobalArg("split", "float64", "3"), "..."}, .functions = {function}});
  };
  on_each_device(kernel_with(halve), {}, [](const Outputs& outputs) {
    CHECK(outputs.at("odd").get<int>() == std::vector{0, 1, 0});
    CHECK(outputs.at("split").get<double>() == std::vector{0.0, 1.5, 3.0});
  });
  halve.definition.reset();
  CHECK_REFUSED(generate_code(kernel_with(halve), Target::c), "'halve'", "no definition");
}

TEST_CASE("temporaries of different types may share their storage") {
  const std::string space = GENERATE("private", "local", "global");
  const ArrayOptions shared{.address_space = space, .base_storage = "scratch"};
  const Kernel kernel = make_kernel({"{[i]: 0<=i<4}", "{[j]: 0<=j<4}", "{[k]: 0<=k<4}", "{[l]: 0<=l<4}"}, R"(
      bytes[i] = i + 1
      first[j] = bytes[3 - j]
      reals[k] = k + 0.5
      second[l] = reals[3 - l]
      )",
                                    {.kernel_data = {TemporaryVariable("bytes", "int8", "4", shared),
                                                     TemporaryVariable("reals", "float64", "4", shared), "..."},
                                     .seq_dependencies = true});
  on_each_device(kernel, {}, [](const Outputs& outputs) {
    CHECK(outputs.at("first").get<std::int8_t>() == std::vector<std::int8_t>{4, 3, 2, 1});
    CHECK(outputs.at("second").get<double>() == std::vector{3.5, 2.5, 1.5, 0.5});
  });
}

TEST_CASE("CUDA asks at the launch for local memory beyond 48 KB") {
  const Kernel kernel = tag_inames(make_kernel({"{[t]: 0<=t<64}", "{[k]: 0<=k<128}"}, R"(
      <float64> tile[k, t] = k*t {id=fill}
      out[t] = tile[127, 63 - t] {dep=fill}
      )"),
                                   "t:l.0");
  CHECK(generate_code(kernel, Target::cuda).functions.at(0).dynamic_local_bytes == 64 * 1024);
  for (const Device& device : devices()) {
    if (device.limits().local_bytes >= 64 * 1024)
      CHECK(run_on(device, kernel, {}).at("out").get<double>()[1] == 127 * 62);
  }
}

TEST_CASE("a deep expression compiles, and still evaluates only the arms that are chosen") {
  constexpr int depth = 190;
  std::string horner = "1", chain = "-1", far = "i*1000000000";
  for (int level = 0; level < depth; ++level) {
    horner = fmt::format("1 - x[i]*({})", horner);
    chain = fmt::format("{0} if 90*i == {0} else {1}", level, chain);
    far = fmt::format("x[{}]", level == 0 ? "min(" + far + ", 1000000000)" : far);
  }
  const Kernel kernel = make_kernel(
      "{[i]: 0<=i<3}", fmt::format("sum_[i] = {}\nfound[i] = {}\nlazy[i] = {} if i == 0 else 7", horner, chain, far),
      {.kernel_data = {GlobalArg("x", "int32", "3"), "..."}});
  on_each_device(kernel, {{"x", host(std::vector{0, 1, -1})}}, [](const Outputs& outputs) {
    CHECK(outputs.at("sum_").get<int>() == std::vector{1, 1, depth + 1});
    CHECK(outputs.at("found").get<int>() == std::vector{0, 90, 180});
    CHECK(outputs.at("lazy").get<int>() == std::vector{0, 7, 7});
  });
}

}  // namespace
}  // namespace loopwright::testing
