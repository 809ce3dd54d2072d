#pragma once

// Expressions of the kernel language as objects, for programs that generate kernels.

#include <complex>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "loopwright/frontend/text.hpp"
#include "loopwright/support/dtype.hpp"

namespace loopwright {

namespace ir {
class Expr;
}

/// An expression whose names `make_kernel` will look up. The default is missing, and is false.
/// A string is parsed, so `Expression("a")[i + 1]` and `Expression("a[i + 1]")` are the same.
class Expression {
 public:
  Expression() = default;
  Expression(const Text& text);
  Expression(const char* text, const CallSite& call = CallSite()) : Expression(Text(text, call)) {}
  Expression(const std::string& text, const CallSite& call = CallSite()) : Expression(Text(text, call)) {}

  /// These are typed as the literals `1`, `0.1`, `0.1f` and `1j` are.
  template <std::integral Integer>
  Expression(Integer value) : Expression(Number(static_cast<std::int64_t>(value)), DType()) {}
  Expression(double value) : Expression(Number(value), DType()) {}
  Expression(float value) : Expression(Number(static_cast<double>(value)), DType::float32()) {}
  Expression(std::complex<double> value) : Expression(Number(value), DType()) {}
  /// A number of the given type; with no type, a plain literal.
  Expression(const Number& value, DType dtype);

  explicit operator bool() const { return syntax_ != nullptr; }
  std::string str() const;

  /// An element of the array that this names: `a[i]`, `a[{i, j}]`.
  Expression operator[](const OneOrMore<Expression>& subscripts) const;
  Expression operator[](std::int64_t subscript) const { return (*this)[OneOrMore<Expression>(Expression(subscript))]; }
  /// A call of the function or rule that this names: `f(x)`, `f({x, y})`.
  Expression operator()(const OneOrMore<Expression>& arguments) const;
  Expression member(const Text& field) const;

  // The operators mean what they do in kernel text: `/` is true division, and `%` has the sign of its divisor.
  friend Expression operator+(const Expression& left, const Expression& right);
  friend Expression operator-(const Expression& left, const Expression& right);
  friend Expression operator*(const Expression& left, const Expression& right);
  friend Expression operator/(const Expression& left, const Expression& right);
  friend Expression operator%(const Expression& left, const Expression& right);
  friend Expression operator<<(const Expression& left, const Expression& right);
  friend Expression operator>>(const Expression& left, const Expression& right);
  friend Expression operator&(const Expression& left, const Expression& right);
  friend Expression operator|(const Expression& left, const Expression& right);
  friend Expression operator^(const Expression& left, const Expression& right);
  friend Expression operator-(const Expression& operand);
  friend Expression operator~(const Expression& operand);

  /// The compiler's own view. `loopwright::ir` is no stable interface.
  explicit Expression(const ir::Expr& syntax);
  const ir::Expr& syntax() const;

 private:
  std::shared_ptr<const ir::Expr> syntax_;
};

using Expressions = OneOrMore<Expression>;

// The rest of the language, by the names that loopy's users know.
Expression FloorDiv(const Expression& left, const Expression& right);
Expression Power(const Expression& base, const Expression& exponent);
/// `relation` is one of `<`, `<=`, `>`, `>=`, `==` and `!=`.
Expression Comparison(const Expression& left, const Text& relation, const Expression& right);
Expression LogicalAnd(const Expression& left, const Expression& right);
Expression LogicalOr(const Expression& left, const Expression& right);
Expression LogicalNot(const Expression& operand);
Expression If(const Expression& condition, const Expression& then, const Expression& otherwise);
Expression TypeCast(DType dtype, const Expression& operand);
/// `operation` is as in `reduce(operation, inames, operands...)`: "sum", "argmax", "segmented(sum)", ...
Expression Reduction(const Text& operation, const Names& inames, const Expressions& operands);
/// `[inames]: element`, an argument or a result of a call.
Expression SubArrayRef(const Names& inames, const Expression& element);

}  // namespace loopwright
