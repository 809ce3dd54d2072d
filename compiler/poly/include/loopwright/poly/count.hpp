#pragma once

// How many points a set has, as a formula in its other symbols.

#include <optional>
#include <string>
#include <vector>

#include "loopwright/poly/polynomial.hpp"
#include "loopwright/poly/set.hpp"

namespace loopwright::poly {

/// A sum of polynomials, each of which counts only where its condition holds. The conditions may overlap.
class Formula {
 public:
  bool is_zero() const { return parts_.empty(); }
  void add(const Set& where, const Polynomial& value);
  void add(const Formula& other, std::int64_t factor = 1);

  /// The same values inside `context`, in fewer parts and with fewer conditions.
  Formula gist(const Set& context) const;
  Symbols symbols() const;
  std::int64_t evaluate(const Point& point) const;
  std::string str() const;

 private:
  struct Part {
    Set where;
    Polynomial value;
  };
  Formula as_one_part(const Set& context) const;
  /// Whether `sum` and the parts from `next` on add up to 0 on all of `region`. False means that it does not show.
  bool cancels(const Set& region, const Polynomial& sum, std::size_t next) const;

  std::vector<Part> parts_;
};

/// The number of values that `names` take in the set, exactly; none if they are unbounded. Throws TooHard if the
/// bounds' coefficients call for too many cases.
std::optional<Formula> count(const Set& set, const Symbols& names);

/// An upper bound on that number: the volume of a box around the set, or of one around each of its pieces.
std::optional<Formula> count_box(const Set& set, const Symbols& names);

}  // namespace loopwright::poly
