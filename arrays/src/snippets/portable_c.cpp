#include "snippets/portable_c.hpp"

#include <array>
#include <utility>
#include <vector>

#include "loopwright/runtime/c_parameters.hpp"
#include "loopwright/support/c_tokens.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::arrays {
namespace {

using Definition = std::pair<std::string_view, std::string_view>;

/// OpenCL and CUDA overload these by themselves.
constexpr std::string_view for_c = R"(#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
#include <stdbool.h>
#include <stdlib.h>
#include <tgmath.h>
#undef I
#undef complex
#define lw_pick(x, y, sign) ({ __auto_type lw_x = (x); __auto_type lw_y = (y); lw_y sign lw_x ? lw_y : lw_x; })
#define min(x, y) lw_pick(x, y, <)
#define max(x, y) lw_pick(x, y, >)
#endif
)";

constexpr std::array<Definition, 9> constants{{{"INFINITY", "(1.0f / 0.0f)"},
                                               {"NAN", "(0.0f / 0.0f)"},
                                               {"FLT_MAX", "0x1.fffffep127f"},
                                               {"DBL_MAX", "0x1.fffffffffffffp1023"},
                                               {"INT_MAX", "2147483647"},
                                               {"INT_MIN", "(-2147483647 - 1)"},
                                               {"LONG_MAX", "9223372036854775807L"},
                                               {"LONG_MIN", "(-9223372036854775807L - 1)"},
                                               {"M_PI", "3.14159265358979323846"}}};

/// PyOpenCL's names for the compiler's own complex arithmetic. T is the complex type, R that of its parts, F the
/// function's name, and `use_x` the helper x.
constexpr std::array<Definition, 20> complex_functions{{
    {"new", "T F(R x, R y) { return use_make(x, y); }"},
    {"fromreal", "T F(R x) { return use_make(x, 0); }"},
    {"real", "R F(T z) { return z.real; }"},
    {"imag", "R F(T z) { return z.imag; }"},
    {"abs", "R F(T z) { return use_abs(z); }"},
    {"abs_squared", "R F(T z) { return z.real * z.real + z.imag * z.imag; }"},
    {"neg", "T F(T z) { return use_negate(z); }"},
    {"add", "T F(T z, T w) { return use_add(z, w); }"},
    {"addr", "T F(T z, R x) { return use_make(z.real + x, z.imag); }"},
    {"radd", "T F(R x, T z) { return use_make(x + z.real, z.imag); }"},
    {"sub", "T F(T z, T w) { return use_subtract(z, w); }"},
    {"mul", "T F(T z, T w) { return use_multiply(z, w); }"},
    {"mulr", "T F(T z, R x) { return use_multiply_by_real(z, x); }"},
    {"rmul", "T F(R x, T z) { return use_multiply_by_real(z, x); }"},
    {"divide", "T F(T z, T w) { return use_divide(z, w); }"},
    {"divider", "T F(T z, R x) { return use_divide_by_real(z, x); }"},
    {"rdivide", "T F(R x, T z) { return use_divide(use_make(x, 0), z); }"},
    {"pow", "T F(T z, T w) { return use_pow(z, w); }"},
    {"powr", "T F(T z, R x) { return use_pow(z, use_make(x, 0)); }"},
    {"rpow", "T F(R x, T z) { return use_pow(use_make(x, 0), z); }"},
}};
constexpr std::array<std::string_view, 10> complex_to_complex{"conj", "sqrt", "exp",  "log",  "sin",
                                                              "cos",  "tan",  "sinh", "cosh", "tanh"};

/// Empty unless `name` is one of the functions of that type.
std::string complex_definition(std::string_view name, std::string_view prefix, DType dtype) {
  if (!name.starts_with(prefix)) return {};
  const std::string_view operation = name.substr(prefix.size());
  std::string pattern;
  if (contains(complex_to_complex, operation)) pattern = fmt::format("T F(T z) {{ return use_{}(z); }}", operation);
  for (const auto& [each, text] : complex_functions) {
    if (each == operation) pattern = text;
  }
  if (pattern.empty()) return {};
  const auto spell = [&](std::string_view word, std::string_view /*previous*/) {
    if (word == "T" || word == "R") return c_type_of(word == "T" ? dtype : dtype.element());
    if (word.starts_with("use_")) return fmt::format("lw_{}_{}", word, dtype);
    return std::string(word == "F" ? name : word);
  };
  return fmt::format("static inline {}\n", c_tokens::map_identifiers(pattern, spell));
}

}  // namespace

std::string c_type_of(DType dtype) {
  return dtype.kind() == DType::Kind::record ? dtype.str() : fmt::format("lw_use_T_{}", dtype);
}

std::string portable(std::string_view text) {
  return c_tokens::map_identifiers(text, [](std::string_view word, std::string_view previous) {
    if (previous == "." || previous == "->") return std::string(word);
    if (word == "__global") return std::string("lw_use_global_int32");
    const DType dtype = runtime::dtype_of_c_type(word);
    const bool is_keyword = !word.ends_with("_t") && (word == "unsigned" || !word.starts_with('u'));
    return dtype && (!is_keyword || dtype.lanes() > 1) ? c_type_of(dtype) : std::string(word);
  });
}

std::string definitions_for(std::string_view text) {
  std::vector<std::string_view> words;
  add_each_unique(words, filtered(c_tokens::split_tokens(text), c_tokens::is_identifier));
  std::string definitions(for_c);
  for (const auto& [name, value] : constants) {
    if (contains(words, name)) definitions += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  }
  for (const std::string_view word : words) {
    definitions +=
        complex_definition(word, "cfloat_", "complex64") + complex_definition(word, "cdouble_", "complex128");
  }
  return definitions;
}

}  // namespace loopwright::arrays
