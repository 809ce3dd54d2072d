// Arithmetic in each scalar type, against the host's.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "devices.hpp"

namespace loopwright::testing {
namespace {

using Wide = __int128;
using Complex = std::complex<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Two arrays that hold each pair of `values`.
template <class T>
std::pair<std::vector<T>, std::vector<T>> pairs_of(const std::vector<T>& values) {
  std::pair<std::vector<T>, std::vector<T>> pairs;
  for (const T left : values) {
    for (const T right : values) {
      pairs.first.push_back(left);
      pairs.second.push_back(right);
    }
  }
  return pairs;
}

Wide python_modulo(Wide a, Wide b) { return b == 0 ? 0 : ((a % b) + b) % b; }
Wide python_divide(Wide a, Wide b) { return b == 0 ? 0 : (a - python_modulo(a, b)) / b; }
Wide wrapped_product(Wide a, Wide b) { return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b); }

template <class T>
void check_integers() {
  using Limits = std::numeric_limits<T>;
  // A signed integer of 32 or 64 bits need not wrap.
  constexpr bool wraps = !Limits::is_signed || sizeof(T) < 4;
  const T least = wraps ? Limits::min() : T(-30000), most = wraps ? Limits::max() : T(30000);
  const auto pairs = pairs_of<T>({0, 1, 2, 7, 31, 40, 100, T(-1), T(-2), T(-7), least, most});
  const auto formula = [&](const char* text, Wide (*oracle)(Wide, Wide), DType dtype = dtype_of<T>()) {
    return Formula{text, dtype, [&pairs, oracle](std::size_t i) {
                     return static_cast<std::int64_t>(static_cast<T>(oracle(pairs.first[i], pairs.second[i])));
                   }};
  };
  check_formulas(
      pairs.first.size(), {{"a", host(pairs.first)}, {"b", host(pairs.second)}},
      {formula("a[i] - b[i] + b[i] // a[i]", [](Wide a, Wide b) { return a - b + python_divide(b, a); }),
       formula("a[i] * b[i]", wrapped_product), formula("a[i] % b[i]", python_modulo),
       formula("(a[i] + b[i]) // b[i]", [](Wide a, Wide b) { return python_divide(static_cast<T>(a + b), b); }),
       formula("a[i] << b[i]", [](Wide a, Wide b) { return b < 0 || b > 63 ? 0 : wrapped_product(a, Wide{1} << b); }),
       formula("a[i] >> b[i]", [](Wide a, Wide b) { return a >> (b < 0 || b > 64 ? 64 : b); }),
       formula("(~a[i] & b[i]) ^ (a[i] | b[i])", [](Wide a, Wide b) { return (~a & b) ^ (a | b); }),
       formula("max(a[i], b[i]) - min(a[i], b[i])", [](Wide a, Wide b) { return a < b ? b - a : a - b; }),
       formula("abs(a[i])", [](Wide a, Wide) { return a < 0 ? -a : a; }),
       formula("sign(a[i])", [](Wide a, Wide) { return std::clamp<Wide>(a, -1, 1); }),
       formula(
           "a[i] + b[i] < a[i]", [](Wide a, Wide b) { return Wide{static_cast<T>(a + b) < a}; }, DType::boolean()),
       formula("a[i] ** b[i] if b[i] <= 40 else a[i]", [](Wide a, Wide b) {
         Wide power = 1;
         for (Wide count = b > 40 ? 1 : b; count > 0; --count) power = wrapped_product(power, a);
         return b >= 0 ? power : a == 1 ? 1 : a == -1 ? 1 - 2 * (b & 1) : 0;
       })});
}

TEST_CASE("integers of every width compute as in NumPy") {
  check_integers<std::int8_t>();
  check_integers<std::uint8_t>();
  check_integers<std::int16_t>();
  check_integers<std::uint16_t>();
  check_integers<std::int32_t>();
  check_integers<std::uint32_t>();
  check_integers<std::int64_t>();
  check_integers<std::uint64_t>();
}

TEST_CASE("a uint64 stays an integer beside literals, and compares exactly with signed values") {
  const std::vector<std::uint64_t> u{0, 5, (1ULL << 63) + 1, ~0ULL, (1ULL << 60) + 1};
  const std::vector<std::int64_t> s{-1, 5, INT64_MAX, -1, 1LL << 60};
  const auto bits = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
  const auto truth = [](bool value) { return std::int64_t{value}; };
  check_formulas(u.size(), {{"u", host(u)}, {"s", host(s)}},
                 {{"u[i] + 1", "uint64", [&](std::size_t i) { return bits(u[i] + 1); }},
                  {"(u[i] >> i) // 7", "uint64", [&](std::size_t i) { return bits((u[i] >> i) / 7); }},
                  {"u[i] & (2**40 - 1)", "uint64", [&](std::size_t i) { return bits(u[i] % (1ULL << 40)); }},
                  {"u[i] > s[i]", "bool", [&](std::size_t i) { return truth(Wide{u[i]} > s[i]); }},
                  {"s[i] >= u[i]", "bool", [&](std::size_t i) { return truth(s[i] >= Wide{u[i]}); }},
                  {"s[i] == u[i]", "bool", [&](std::size_t i) { return truth(s[i] == Wide{u[i]}); }},
                  {"u[i] != -1", "bool", [&](std::size_t) { return truth(true); }},
                  {"1d*ULONG_MAX", "float64", [](std::size_t) { return 0x1p64; }},
                  {"LONG_MIN", "int64", [](std::size_t) { return std::int64_t{INT64_MIN}; }},
                  {"LONG_MIN // s[i] + LONG_MIN % s[i]", "int64",
                   [&](std::size_t i) {
                     return static_cast<std::int64_t>(python_divide(INT64_MIN, s[i]) + python_modulo(INT64_MIN, s[i]));
                   }},
                  {"INT_MIN + i", "int32", [](std::size_t i) { return INT32_MIN + static_cast<std::int64_t>(i); }},
                  {"(1 if s[i] > 0 else int64(3)) << 40", "int64",
                   [&](std::size_t i) { return std::int64_t{s[i] > 0 ? 1 : 3} << 40; }},
                  {"s[i] // 8 + s[i] % 8", "int64", [&](std::size_t i) {
                     return static_cast<std::int64_t>(python_divide(s[i], 8) + python_modulo(s[i], 8));
                   }}});
}

TEST_CASE("any nonzero value is true, and truth values can be counted") {
  const std::vector<double> x{0, 256, 0.25, -0.0, not_a_number, -3};
  const auto count = [](int value) { return std::int64_t{value}; };
  check_formulas(x.size(), {{"x", host(x)}},
                 {{"1 if x[i] else 2", "int32", [&](std::size_t i) { return count(x[i] != 0 ? 1 : 2); }},
                  {"1 if 256*i else 2", "int32", [&](std::size_t i) { return count(i != 0 ? 1 : 2); }},
                  {"not 1j*i", "bool", [&](std::size_t i) { return count(i == 0); }},
                  {"(x[i] > 0) - (x[i] < 0)", "int32", [&](std::size_t i) { return count((x[i] > 0) - (x[i] < 0)); }},
                  {"(x[i] > 0) + (i > 1)", "bool", [&](std::size_t i) { return count(x[i] > 0 || i > 1); }},
                  {"(x[i] > 0) + (i > 1) == 2", "bool", [&](std::size_t i) { return count(x[i] > 0 && i > 1); }},
                  {"~(x[i] > 0) ^ (i > 1)", "bool", [&](std::size_t i) { return count((x[i] > 0) == (i > 1)); }}});
}

template <class Real>
void check_math() {
  const std::vector<Real> x{0.125, 0.4375, 0.75, 0.96875};
  const DType dtype = dtype_of<Real>();
  const auto formula = [&](const char* text, double (*oracle)(double)) {
    return Formula{text, dtype, [&x, oracle](std::size_t i) { return oracle(x[i]); }, 20};
  };
  check_formulas(
      x.size(), {{"x", host(x)}},
      {formula("rsqrt(x[i])", [](double v) { return 1 / std::sqrt(v); }),
       formula("exp10(x[i]) + exp2(x[i])", [](double v) { return std::pow(10, v) + std::exp2(v); }),
       formula("expm1(x[i])*log1p(x[i])", [](double v) { return std::expm1(v) * std::log1p(v); }),
       formula("cbrt(x[i])*log2(x[i])", [](double v) { return std::cbrt(v) * std::log2(v); }),
       formula("asinh(x[i]) + atanh(x[i])", [](double v) { return std::asinh(v) + std::atanh(v); }),
       formula("acosh(x[i] + 1)", [](double v) { return std::acosh(v + 1); }),
       formula("tgamma(x[i]) + lgamma(x[i])", [](double v) { return std::tgamma(v) + std::lgamma(v); }),
       formula("round(20*x[i])", [](double v) { return std::round(20 * v); }),
       formula("rint(20*x[i]) + trunc(-3*x[i])", [](double v) { return std::rint(20 * v) - std::floor(3 * v); }),
       formula("fma(x[i], x[i], 2)", [](double v) { return v * v + 2; }),
       formula("hypot(x[i], 2)*copysign(1, -x[i])", [](double v) { return -std::hypot(v, 2); }),
       formula("fmod(x[i], 0.25) + fdim(x[i], 0.5)", [](double v) { return std::fmod(v, 0.25) + std::fdim(v, 0.5); }),
       formula("remainder(x[i], 0.5) + logb(x[i])", [](double v) { return std::remainder(v, 0.5) + std::logb(v); }),
       formula("ldexp(x[i], 5)", [](double v) { return 32 * v; }),
       formula("sign(nextafter(x[i], 2) - x[i])", [](double) { return 1.0; }),
       formula("sin(x[i])**2 + x[i]**-7", [](double v) { return std::sin(v) * std::sin(v) + std::pow(v, -7); }),
       formula("(-x[i])**21", [](double v) { return -std::pow(v, 21); }),
       formula("- -x[i] - -1", [](double v) { return v + 1; })});
}

TEST_CASE("the math library works at both precisions") {
  check_math<float>();
  check_math<double>();
}

TEST_CASE("a value that passes through float32 is rounded, in a short loop too") {
  const std::vector<double> x{0.1, -1e-60};
  check_formulas(
      x.size(), {{"x", host(x)}},
      {{"1/float64(float32(x[i]))", "float64", [](std::size_t i) { return i == 0 ? 1 / double{0.1F} : -infinity; }}});
}

TEST_CASE("infinities and NaN are told apart, and min and max pass over NaN") {
  const auto pairs = pairs_of<double>({-1.5, -0.0, 2, infinity, -infinity, not_a_number});
  const std::vector<double>&x = pairs.first, &y = pairs.second;
  const auto code = [](double v) { return std::int64_t{std::isnan(v) ? 1 : std::isinf(v) ? 2 : 4}; };
  check_formulas(
      x.size(), {{"x", host(x)}, {"y", host(y)}},
      {{"isnan(x[i]) + 2*isinf(x[i]) + 4*isfinite(x[i])", "int32", [&](std::size_t i) { return code(x[i]); }},
       {"signbit(float32(x[i])) and x[i] == x[i]", "bool",
        [&](std::size_t i) { return std::int64_t{std::signbit(x[i])}; }},
       {"min(x[i], y[i])", "float64", [&](std::size_t i) { return std::fmin(x[i], y[i]); }},
       {"max(x[i], y[i])", "float64", [&](std::size_t i) { return std::fmax(x[i], y[i]); }},
       {"-HUGE_VAL if i else NAN", "float64", [](std::size_t i) { return i > 0 ? -infinity : not_a_number; }},
       {"DBL_MIN", "float64", [](std::size_t) { return std::numeric_limits<double>::min(); }},
       {"FLT_MAX", "float32", [](std::size_t) { return double{std::numeric_limits<float>::max()}; }}});
}

template <class Real>
void check_complex() {
  const std::vector<std::complex<Real>> z{{0.5, 0.25}, {-1.5, 2}, {-2, -0.75}, {3, 0}, {-3, 0}, {0.25, -1.25}, {25, 1}};
  const auto formula = [&](const char* text, Complex (*oracle)(const Complex&)) {
    return Formula{text, dtype_of<std::complex<Real>>(), [&z, oracle](std::size_t i) { return oracle(Complex(z[i])); },
                   64};
  };
  check_formulas(
      z.size(), {{"z", host(z)}},
      {formula("sqrt(z[i])", std::sqrt),
       formula("exp(z[i])", std::exp),
       formula("log(z[i])", std::log),
       formula("log10(z[i])", std::log10),
       formula("sin(z[i])", std::sin),
       formula("cos(z[i])", std::cos),
       formula("tan(z[i])", std::tan),
       formula("sinh(z[i])", std::sinh),
       formula("cosh(z[i])", std::cosh),
       formula("tanh(z[i])", std::tanh),
       formula("asin(z[i])", std::asin),
       formula("acos(z[i])", std::acos),
       formula("atan(z[i])", std::atan),
       formula("asinh(z[i])", std::asinh),
       formula("acosh(z[i])", std::acosh),
       formula("atanh(z[i])", std::atanh),
       formula("log2(z[i]) + exp2(z[i])", [](const Complex& w) { return std::log(w) / std::log(2) + std::pow(2, w); }),
       formula("(z[i] + 1jf)/(2*conj(z[i]) - 1)",
               [](const Complex& w) { return (w + Complex(0, 1)) / (2.0 * std::conj(w) - 1.0); }),
       formula("-z[i]/abs(z[i])", [](const Complex& w) { return -w / std::abs(w); }),
       formula("z[i]**-5f + z[i]**0.5jf",
               [](const Complex& w) { return std::pow(w, -5) + std::pow(w, Complex(0, 0.5)); }),
       formula("z[i] if z[i] != conj(z[i]) else 0f", [](const Complex& w) { return w.imag() != 0 ? w : 0; })});
}

TEST_CASE("complex functions agree with the C++ library, on the branch cuts too") {
  check_complex<float>();
  check_complex<double>();
}

/// The non-negative values of a 16-bit float format in order, which is that of their bits; infinity stands at the
/// place of the next value.
struct HalfFormat {
  DType dtype;
  std::vector<double> values;

  HalfFormat(DType type, int fraction_bits, int bias) : dtype(type) {
    for (double value = 0; value <= std::ldexp(1, bias + 1);) {
      values.push_back(value);
      value += std::ldexp(1, std::max(std::ilogb(value), 1 - bias) - fraction_bits);
    }
  }

  double rounded(double value) const {
    if (std::isnan(value)) return value;
    const double size = std::min(std::fabs(value), values.back());
    auto at = static_cast<std::size_t>(std::ranges::lower_bound(values, size) - values.begin());
    const double above = values[at] - size, below = at == 0 ? infinity : size - values[at - 1];
    if (below < above || (below == above && at % 2 == 1)) --at;
    return std::copysign(at + 1 == values.size() ? infinity : values[at], value);
  }
};

TEST_CASE("float16 and bfloat16 round to nearest even, after each operation") {
  for (const HalfFormat& format : {HalfFormat("float16", 10, 15), HalfFormat("bfloat16", 7, 127)}) {
    // Each value, the tie above it, and the doubles on either side of that tie.
    std::vector<std::uint16_t> bits;
    std::vector<double> value, x;
    for (std::size_t at = 0; at + 1 < format.values.size(); ++at) {
      const double tie = (format.values[at] + format.values[at + 1]) / 2;
      for (const double near : {-tie, std::nextafter(tie, 0), std::nextafter(tie, infinity)}) {
        bits.push_back(static_cast<std::uint16_t>(at | (near < 0 ? 0x8000U : 0U)));
        value.push_back(std::copysign(format.values[at], near));
        x.push_back(near);
      }
    }
    x[0] = not_a_number;
    x[1] = infinity;
    const std::string name = format.dtype.str();
    const auto round = [&](double exact) { return format.rounded(exact); };
    check_formulas(
        x.size(), {{"h", host_as(format.dtype, bits)}, {"x", host(x)}},
        {{"float64(h[i])", "float64", [&](std::size_t i) { return value[i]; }},
         {name + "(x[i])", format.dtype, [&](std::size_t i) { return round(x[i]); }},
         {name + "(float32(x[i]))", format.dtype, [&](std::size_t i) { return round(static_cast<float>(x[i])); }},
         {"3*h[i] - h[i]", format.dtype, [&](std::size_t i) { return round(round(3 * value[i]) - value[i]); }},
         {"h[i] if h[i] > 1 else " + name + "(0.1)", format.dtype,
          [&](std::size_t i) { return value[i] > 1 ? value[i] : round(0.1); }}});
  }
}

}  // namespace
}  // namespace loopwright::testing
