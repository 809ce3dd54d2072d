#include "operations.hpp"

#include <algorithm>
#include <array>

#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "promotion.hpp"

namespace loopwright {
namespace arrays {
namespace {

/// How a function's types follow from the common type of its operands.
enum class Typing : std::uint8_t {
  same,        ///< the result has it too
  numeric,     ///< likewise, but truth values are refused rather than taken as int8
  math,        ///< likewise, but each integer counts as the narrowest real that holds it
  quotient,    ///< likewise, but integers become float64
  magnitude,   ///< the result is its real part
  test,        ///< the result is a truth value
  comparison,  ///< likewise, and integers are compared exactly
  logical,     ///< all are truth values
  choice,      ///< a truth value, then two operands of the result's type
};

/// Its text for each family of types, where it has one. `$T` is the type, and `$U` its unsigned twin, in which an
/// overflow wraps on every device.
struct Function {
  std::string_view name;
  Typing typing;
  std::array<std::string_view, 4> texts;

  std::string_view text_for(DType dtype) const { return texts[static_cast<std::size_t>(family_of(dtype))]; }
  int arity() const {
    const auto uses = [&](const char* name) {
      return any_of(texts, [&](auto text) { return text.find(name) != text.npos; });
    };
    return uses("$c") ? 3 : uses("$b") ? 2 : 1;
  }
};

constexpr Function for_all(std::string_view name, Typing typing, std::string_view text) {
  return {name, typing, {text, text, text, text}};
}
constexpr Function for_ordered(std::string_view name, std::string_view text) {
  return {name, Typing::comparison, {"", text, text}};
}
constexpr Function for_bits(std::string_view name, std::string_view text) { return {name, Typing::same, {text, text}}; }
constexpr Function real_math(std::string_view name, std::string_view text) {
  return {name, Typing::math, {"", "", text}};
}
constexpr Function complex_math(std::string_view name, std::string_view text) {
  return {name, Typing::math, {"", "", text, text}};
}

constexpr Function functions[] = {
    {"add", Typing::same, {"$a or $b", "$U($a) + $U($b)", "$a + $b", "$a + $b"}},
    {"subtract", Typing::numeric, {"", "$U($a) - $U($b)", "$a - $b", "$a - $b"}},
    {"multiply", Typing::same, {"$a and $b", "$U($a) * $U($b)", "$a * $b", "$a * $b"}},
    {"divide", Typing::quotient, {"", "", "$a / $b", "$a / $b"}},
    {"floor_divide",
     Typing::same,
     {"", "$a // $b",
      "$a / $b if $b == 0 else rint(($a - fmod($a, $b)) / $b) - $T(fmod($a, $b) * copysign($T(1), $b) < 0)"}},
    {"remainder",
     Typing::same,
     {"", "$a % $b", "fmod($a, $b) + $b if fmod($a, $b) * copysign($T(1), $b) < 0 else copysign(fmod($a, $b), $b)"}},
    {"fmod", Typing::same, {"", "$a % $b - ($b if $a % $b != 0 and ($a < 0) != ($b < 0) else $T(0))", "fmod($a, $b)"}},
    {"power", Typing::same, {"", "pow($a, $b)", "pow($a, $b)", "pow($a, $b)"}},
    {"negative", Typing::numeric, {"", "$U(0) - $U($a)", "-$a", "-$a"}},
    {"square", Typing::same, {"", "$U($a) * $U($a)", "$a * $a", "$a * $a"}},
    {"sign", Typing::numeric, {"", "sign($a)", "sign($a)", "$a if $a == 0 else $a / abs($a)"}},
    {"absolute", Typing::magnitude, {"$a", "abs($a)", "abs($a)", "abs($a)"}},
    {"real", Typing::magnitude, {"$a", "$a", "$a", "real($a)"}},
    {"imag", Typing::magnitude, {"$a and False", "imag($a)", "imag($a)", "imag($a)"}},
    {"conjugate", Typing::same, {"", "$a", "$a", "conj($a)"}},
    {"minimum", Typing::same, {"$a and $b", "minimum($a, $b)", "$a if $a < $b or $a != $a else $b"}},
    {"maximum", Typing::same, {"$a or $b", "maximum($a, $b)", "$a if $a > $b or $a != $a else $b"}},
    {"floor", Typing::same, {"$a", "$a", "floor($a)"}},
    {"ceil", Typing::same, {"$a", "$a", "ceil($a)"}},
    {"trunc", Typing::same, {"$a", "$a", "trunc($a)"}},
    {"rint", Typing::math, {"", "", "rint($a)", "$T(rint(real($a)), rint(imag($a)))"}},

    for_bits("bitwise_and", "$a & $b"),
    for_bits("bitwise_or", "$a | $b"),
    for_bits("bitwise_xor", "$a ^ $b"),
    for_bits("invert", "~$a"),
    {"left_shift", Typing::same, {"", "$a << $b"}},
    {"right_shift", Typing::same, {"", "$a >> $b"}},

    for_all("equal", Typing::comparison, "$a == $b"),
    for_all("not_equal", Typing::comparison, "$a != $b"),
    for_ordered("less", "$a < $b"),
    for_ordered("less_equal", "$a <= $b"),
    for_ordered("greater", "$a > $b"),
    for_ordered("greater_equal", "$a >= $b"),
    for_all("logical_and", Typing::logical, "$a and $b"),
    for_all("logical_or", Typing::logical, "$a or $b"),
    for_all("logical_xor", Typing::logical, "$a ^ $b"),
    for_all("logical_not", Typing::logical, "not $a"),
    for_all("where", Typing::choice, "$b if $a else $c"),
    {"isnan", Typing::test, {"", "", "isnan($a)", "isnan($a)"}},
    {"isinf", Typing::test, {"", "", "isinf($a)", "isinf($a)"}},
    {"isfinite", Typing::test, {"", "", "isfinite($a)", "isfinite($a)"}},
    {"signbit", Typing::test, {"", "", "signbit($a)"}},

    complex_math("sqrt", "sqrt($a)"),
    complex_math("exp", "exp($a)"),
    complex_math("exp2", "exp2($a)"),
    complex_math("log", "log($a)"),
    complex_math("log2", "log2($a)"),
    complex_math("log10", "log10($a)"),
    complex_math("sin", "sin($a)"),
    complex_math("cos", "cos($a)"),
    complex_math("tan", "tan($a)"),
    complex_math("arcsin", "asin($a)"),
    complex_math("arccos", "acos($a)"),
    complex_math("arctan", "atan($a)"),
    complex_math("sinh", "sinh($a)"),
    complex_math("cosh", "cosh($a)"),
    complex_math("tanh", "tanh($a)"),
    complex_math("arcsinh", "asinh($a)"),
    complex_math("arccosh", "acosh($a)"),
    complex_math("arctanh", "atanh($a)"),
    {"expm1",
     Typing::math,
     {"", "", "expm1($a)", "$T(expm1(real($a))*cos(imag($a)) - 2*sin(imag($a)/2)**2, exp(real($a))*sin(imag($a)))"}},
    {"log1p", Typing::math, {"", "", "log1p($a)", "log($a + 1)"}},
    real_math("cbrt", "cbrt($a)"),
    real_math("erf", "erf($a)"),
    real_math("erfc", "erfc($a)"),
    real_math("arctan2", "atan2($a, $b)"),
    real_math("hypot", "hypot($a, $b)"),
    real_math("copysign", "copysign($a, $b)"),
};

const Function& require_function(std::string_view name, std::size_t operands) {
  const Function* found = std::ranges::find(functions, name, &Function::name);
  if (found == std::end(functions)) {
    throw unknown_name({}, "elementwise function", name,
                       map_to_vector(std::span(functions), [](const Function& each) { return Symbol(each.name); }));
  }
  if (std::cmp_equal(operands, found->arity())) return *found;
  throw error({}, "'{}' takes {} operands, not {}", name, found->arity(), operands).because(Cause::wrong_type);
}

DType narrowest_real(const std::vector<Operand>& operands, DType common) {
  DType real = "float16";
  for (const Operand& operand : operands) real = promote(real, is_plain(operand) ? common : type_of(operand));
  return real;
}

/// The type to which the operands are converted.
DType operand_type(const Function& function, const std::vector<Operand>& operands) {
  if (function.typing == Typing::logical) return DType::boolean();
  if (function.typing == Typing::choice) return result_type({operands[1], operands[2]});
  DType dtype = result_type(operands);
  if (!function.text_for(dtype).empty()) return dtype;
  if (family_of(dtype) < Family::real && function.typing != Typing::numeric) {
    if (function.typing == Typing::quotient) return DType::float64();
    if (function.typing == Typing::math || function.typing == Typing::test) return narrowest_real(operands, dtype);
    return "int8";
  }
  const bool mixes_integers = all_of(operands, [](const Operand& each) { return type_of(each).is_integer(); });
  throw error({}, "'{}' is not defined for {}{}", function.name, dtype,
              mixes_integers ? ", which is what uint64 and a signed integer combine to" : "")
      .because(Cause::wrong_type);
}

DType result_of(const Function& function, DType dtype) {
  if (function.typing == Typing::magnitude) return dtype.element();
  return function.typing == Typing::test || function.typing == Typing::comparison ? DType::boolean() : dtype;
}

/// The type in which one operand enters. Integers that are compared keep their own, so that none is rounded or refused.
DType entry_type(const Function& function, const std::vector<Operand>& operands, std::size_t at, DType dtype) {
  if (function.typing == Typing::choice && at == 0) return DType::boolean();
  const auto is_integer = [](const Operand& each) { return family_of(type_of(each)) <= Family::integer; };
  if (function.typing != Typing::comparison || !all_of(operands, is_integer)) return dtype;
  const DType own = type_of(operands[at]);
  const bool fits =
      dtype.is_real() ? false : !is_plain(operands[at]) || can_hold(dtype, std::get<Scalar>(operands[at]));
  return fits ? dtype : own;
}

/// A whole exponent is often a constant, and 2 by far the commonest.
bool is_square(std::string_view function, const std::vector<Operand>& operands) {
  return function == "power" && is_plain(operands[1]) && as_complex(std::get<Scalar>(operands[1]).number()) == 2.0 &&
         result_type(operands) == type_of(operands[0]);
}

void refuse_negative_exponent(const Operand& exponent) {
  const Scalar* scalar = std::get_if<Scalar>(&exponent);
  if (scalar == nullptr || scalar->dtype().kind() != DType::Kind::signed_integer) return;
  if (std::get<std::int64_t>(scalar->number()) >= 0) return;
  throw error({}, "cannot raise integers to the negative power {}", *scalar).because(Cause::wrong_value);
}

}  // namespace

std::string placeholder(std::size_t operand) { return {'$', static_cast<char>('a' + operand)}; }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string cast_text(const std::string& text, DType from, DType to) {
  if (from == to) return text;
  const Family family = family_of(to);
  const bool drops_imaginary =
      family_of(from) == Family::complex && family != Family::complex && family != Family::truth;
  return drops_imaginary ? fmt::format("{}(real({}))", to, text) : fmt::format("{}({})", to, text);
}

std::vector<Array> arrays_among(const std::vector<Operand>& operands) {
  std::vector<Array> arrays;
  for (const Operand& operand : operands) {
    if (const Array* array = std::get_if<Array>(&operand)) arrays.push_back(*array);
  }
  return arrays;
}

Operation make_operation(std::string_view name, std::vector<Operand> operands) {
  const Function& function = require_function(name, operands.size());
  if (is_square(name, operands)) return make_operation("square", {operands[0]});
  const DType dtype = operand_type(function, operands), result = result_of(function, dtype);
  if (name == "power" && dtype.is_integer()) refuse_negative_exponent(operands[1]);

  std::string text = replaced(std::string(function.text_for(dtype)), "$T", working_type(dtype).str());
  if (dtype.is_integer()) text = replaced(std::move(text), "$U", DType::integer(dtype.size(), false).str());
  const std::vector<Operand> given = operands;
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const DType entry = entry_type(function, given, at, dtype);
    if (const Scalar* scalar = std::get_if<Scalar>(&given[at])) operands[at] = scalar_as(*scalar, entry);
    const std::string entered = cast_text(placeholder(at), type_of(operands[at]), entry);
    text = replaced(std::move(text), placeholder(at), cast_text(entered, entry, working_type(entry)));
  }
  return {fmt::format("{}({})", result, text), std::move(operands), result,
          function.typing == Typing::math || name == "power"};
}

Operation make_conversion(const Operand& value, DType dtype) {
  if (const Scalar* scalar = std::get_if<Scalar>(&value)) return {placeholder(0), {scalar_as(*scalar, dtype)}, dtype};
  return converted({placeholder(0), {value}, type_of(value)}, dtype);
}

Operation converted(Operation operation, DType dtype) {
  operation.text = cast_text(operation.text, operation.dtype, dtype);
  operation.dtype = dtype;
  return operation;
}

}  // namespace arrays

std::vector<ElementwiseFunction> elementwise_functions() {
  return map_to_vector(std::span(arrays::functions), [](const arrays::Function& function) {
    return ElementwiseFunction{std::string(function.name), function.arity()};
  });
}

}  // namespace loopwright
