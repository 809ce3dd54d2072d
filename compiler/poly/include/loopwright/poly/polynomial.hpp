#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "loopwright/poly/affine.hpp"

namespace loopwright::poly {

/// A polynomial with rational coefficients, in symbols and in quotients such as `floor((n + 3)/4)`.
/// Arithmetic that leaves 64 bits is an Error.
class Polynomial {
 public:
  Polynomial(const Affine& value = 0);

  bool is_zero() const { return terms_.empty(); }
  std::optional<Affine> as_affine() const;
  Symbols symbols() const;
  Polynomial substitute(const Substitution& values) const;
  /// The sum over `first <= name <= last`, where `first <= last + 1`. No quotient may mention `name`.
  Polynomial sum(Symbol name, const Affine& first, const Affine& last) const;
  /// The polynomial must take a whole value there, as every count does.
  std::int64_t evaluate(const Point& point) const;
  std::string str() const;

  friend Polynomial operator+(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator/(Polynomial value, std::int64_t divisor);

 private:
  using Monomial = std::map<Affine, int>;  // the power of each symbol and quotient

  void reduce();

  std::map<Monomial, std::int64_t> terms_;
  std::int64_t denominator_ = 1;  // of all the terms
};

}  // namespace loopwright::poly
