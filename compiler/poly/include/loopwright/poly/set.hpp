#pragma once

// Sets of integer points with named dimensions. A set does not tell loops from sizes, and constrains only the
// symbols that it mentions; a relation is a set over two copies of the names.
//
// A set is plain immutable data. isl answers the hard questions, and no isl object outlives the question that
// made it, so sets, and the kernels that hold them, can be shared between threads.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/poly/affine.hpp"
#include "loopwright/support/error.hpp"

namespace loopwright::poly {

/// `value >= 0`, or `value == 0`.
struct Constraint {
  Affine value;
  bool is_equality = false;

  bool operator==(const Constraint&) const = default;
  std::string str() const;
};

using Conjunction = std::vector<Constraint>;

/// Thrown when a question exceeds the limit on its work.
class TooHard : public Error {
 public:
  TooHard();
};

class Set {
 public:
  Set() = default;  ///< every point
  Set(const Constraint& constraint);
  explicit Set(Conjunction constraints);
  static Set nothing();
  static Set union_of(std::vector<Conjunction> pieces);

  /// The set is the union of these, which may overlap or be empty.
  const std::vector<Conjunction>& pieces() const;
  bool is_plainly_everything() const { return data_ == nullptr; }
  Symbols symbols() const;
  bool mentions(Symbol name) const;
  std::string str() const;  ///< in the domain language: "0 <= i and i < n"
  /// Whether the two are written alike. `includes` both ways tells whether they hold the same points.
  bool operator==(const Set& other) const;
  /// Equal for copies of one set; a key for memoising.
  const void* identity() const { return data_.get(); }

  Set substitute(const Substitution& values) const;
  /// The points that some values of `names` complete to a point of the set.
  Set project_out(const Symbols& names) const;
  Set project_onto(const Symbols& names) const;
  /// A superset of `project_out` that is cheap and adds no quotients.
  Set shadow(const Symbols& names) const;
  /// A simpler set with the same points inside `context`.
  Set gist(const Set& context) const;
  /// The same points in fewer pieces and constraints.
  Set simplify() const;
  /// For each value of the other symbols, only the lexicographically last point in `order`, which must be bounded.
  Set last_in(const Symbols& order) const;

  bool is_empty() const;
  bool meets(const Set& other) const;  ///< whether the two have a point in common
  bool includes(const Set& other) const;
  bool holds_at(const Point& point) const;
  /// A point whose coordinates are small, for a witness; none if the set is empty.
  std::optional<Point> small_point() const;

 private:
  friend Set operator&(const Set& left, const Set& right);
  friend Set operator|(const Set& left, const Set& right);
  struct Data;

  static Set of_normalized(std::vector<Conjunction> pieces);

  std::shared_ptr<const Data> data_;
};

Set operator&(const Set& left, const Set& right);
Set operator|(const Set& left, const Set& right);
Set operator-(const Set& left, const Set& right);
Set operator~(const Set& set);

Set equal(const Affine& left, const Affine& right);
Set unequal(const Affine& left, const Affine& right);
Set less(const Affine& left, const Affine& right);
Set at_most(const Affine& left, const Affine& right);
/// `0 <= value < extent`
Set below(const Affine& value, const Affine& extent);

}  // namespace loopwright::poly
