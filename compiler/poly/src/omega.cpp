#include "omega.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "conjunction.hpp"
#include "effort.hpp"

namespace loopwright::poly {
namespace {

/// The symbols and quotients of a question. Each is a column of the matrix, after that of the constants.
class Columns {
 public:
  explicit Columns(Parts parts) {
    atoms_.reserve(32);
    for (const std::span<const Constraint> part : parts) {
      for (const Constraint& constraint : part) add_atoms(constraint.value);
    }
  }

  const std::vector<const Term*>& atoms() const { return atoms_; }
  std::size_t count() const { return atoms_.size() + 1; }

  /// `count()` for an atom that is not there.
  std::size_t of(const Term& term) const {
    const auto is_same = [&](const Term* atom) {
      return atom->name == term.name && (term.name || compare_atoms(*atom, term) == 0);
    };
    return 1 + static_cast<std::size_t>(std::ranges::find_if(atoms_, is_same) - atoms_.begin());
  }

 private:
  void add_atoms(const Affine& value) {
    for (const Term& term : value.terms()) {
      if (of(term) < count()) continue;
      atoms_.push_back(&term);
      if (term.quotient) add_atoms(term.quotient->numerator);
    }
  }

  std::vector<const Term*> atoms_;
};

/// What is left when a variable is projected out. Where the real shadow has no integer point, the whole has none. Where
/// the dark shadow has one, so has the whole.
enum class Shadow : std::uint8_t { real, dark };

/// Constraints as rows of coefficients. No two rows are parallel and face the same way.
class System {
 public:
  System(Parts parts, const Columns& columns) : width_(columns.count()) {
    cells_.reserve(64 * width_);
    rows_.reserve(32);
    for (const std::span<const Constraint> part : parts) {
      for (const Constraint& constraint : part) admit(write(constraint.value, 1, columns), constraint.is_equality);
    }
    for (const Term* atom : columns.atoms()) {
      if (atom->quotient) define(*atom->quotient, columns.of(*atom), columns);
    }
  }

  /// Projects out every variable, and says whether the shadow has a point.
  std::optional<bool> solve(Shadow shadow) {
    while (state_ == State::open && !rows_.empty()) {
      if (const auto equality = std::ranges::find_if(rows_, &Row::is_equality); equality != rows_.end()) {
        simplify_by(equality->start);
      } else {
        project_out(cheapest_column(), shadow);
      }
    }
    spend(cells_.size());
    return state_ == State::given_up ? std::nullopt : std::optional(state_ == State::open);
  }

  /// Whether the two shadows have been the same so far.
  bool is_exact() const { return is_exact_; }

 private:
  enum class State : std::uint8_t { open, contradictory, given_up };

  struct Row {
    std::size_t start;   ///< in `cells_`
    std::uint64_t hash;  ///< linear in the coefficients, so that the opposite row has its negative
    bool is_equality;
  };

  /// How a column occurs in the rows.
  struct Tally {
    int lower = 0, upper = 0;
    bool has_steep_lower = false, has_steep_upper = false;

    bool is_exact() const { return !has_steep_lower || !has_steep_upper; }
    std::pair<bool, int> cost() const { return {!is_exact(), lower * upper - lower - upper}; }
  };

  static constexpr std::size_t most_rows = 256;
  static constexpr std::size_t most_cells = 1U << 18U;

  void give_up() {
    if (state_ == State::open) state_ = State::given_up;
  }

  /// `left*left_factor + right*right_factor`
  std::int64_t weighted(std::int64_t left, std::int64_t left_factor, std::int64_t right, std::int64_t right_factor) {
    std::int64_t sum = 0;
    if (__builtin_mul_overflow(left, left_factor, &left) || __builtin_mul_overflow(right, right_factor, &right) ||
        __builtin_add_overflow(left, right, &sum) || sum == INT64_MIN) {
      give_up();
      return 0;
    }
    return sum;
  }

  /// These three give the start of new cells, which are not yet a row.
  std::size_t new_cells() {
    if (cells_.size() > most_cells || rows_.size() > most_rows) give_up();
    cells_.resize(cells_.size() + width_);
    return cells_.size() - width_;
  }

  std::size_t write(const Affine& value, std::int64_t sign, const Columns& columns) {
    const std::size_t start = new_cells();
    cells_[start] = weighted(value.constant(), sign, 0, 0);
    for (const Term& term : value.terms()) cells_[start + columns.of(term)] = sign * term.coefficient;
    return start;
  }

  std::size_t combine(std::size_t one, std::int64_t factor, std::size_t other, std::int64_t other_factor) {
    const std::size_t start = new_cells();
    for (std::size_t column = 0; column < width_; ++column)
      cells_[start + column] = weighted(cells_[one + column], factor, cells_[other + column], other_factor);
    return start;
  }

  /// `0 <= numerator - denominator*quotient < denominator`
  void define(const Quotient& quotient, std::size_t column, const Columns& columns) {
    for (const std::int64_t sign : {1, -1}) {
      const std::size_t start = write(quotient.numerator, sign, columns);
      cells_[start + column] = -sign * quotient.denominator;
      if (sign < 0) cells_[start] = weighted(cells_[start], 1, quotient.denominator - 1, 1);
      admit(start, false);
    }
  }

  /// Makes the cells a row, as tight as the integers allow.
  void admit(std::size_t start, bool is_equality) {
    if (state_ != State::open) return;
    const std::span<std::int64_t> coefficients(cells_.data() + start + 1, width_ - 1);
    std::int64_t& constant = cells_[start];
    std::int64_t factor = 0;
    for (const std::int64_t coefficient : coefficients) {
      if (coefficient != 0) factor = std::gcd(factor, coefficient);
      if (factor == 1) break;
    }
    const bool fails = factor == 0 ? constant < 0 || (is_equality && constant > 0)
                                   : is_equality && factor > 1 && constant % factor != 0;
    if (fails) state_ = State::contradictory;
    if (fails || factor == 0) return;
    if (factor > 1) {
      for (std::int64_t& coefficient : coefficients) coefficient /= factor;
      constant = floor_divide(constant, factor);
    }
    std::uint64_t hash = 0;
    for (const std::int64_t coefficient : coefficients) hash = 1021 * hash + static_cast<std::uint64_t>(coefficient);
    merge({start, hash, is_equality});
  }

  bool is_multiple(const Row& one, const Row& other, std::int64_t sign) const {
    if (one.hash != other.hash * static_cast<std::uint64_t>(sign)) return false;
    for (std::size_t column = 1; column < width_; ++column) {
      if (cells_[one.start + column] != sign * cells_[other.start + column]) return false;
    }
    return true;
  }

  /// Of two parallel inequalities the tighter stays; two opposite ones may meet in an equality, or fail to meet.
  void merge(Row added) {
    for (std::size_t at = 0; at < rows_.size() && !added.is_equality; ++at) {
      Row& row = rows_[at];
      if (row.is_equality) continue;
      if (is_multiple(row, added, 1)) {
        if (cells_[row.start] <= cells_[added.start]) return;
        row = rows_.back();
        rows_.pop_back();
        return merge(added);
      }
      if (!is_multiple(row, added, -1)) continue;
      const std::int64_t slack = weighted(cells_[row.start], 1, cells_[added.start], 1);
      if (slack < 0) state_ = State::contradictory;
      added.is_equality = slack == 0;
    }
    rows_.push_back(added);
  }

  /// Moves the rows that mention the column to `taken_`.
  void take_rows_with(std::size_t column) {
    taken_.clear();
    std::erase_if(rows_, [&](const Row& row) {
      if (cells_[row.start + column] != 0) taken_.push_back(row);
      return cells_[row.start + column] != 0;
    });
  }

  /// Solves the equality for a variable with a coefficient of 1 or -1. If it has none, a change of variables leaves
  /// the remainders of its coefficients by the least of them, as in Euclid's algorithm.
  void simplify_by(std::size_t equality) {
    std::size_t pivot = 0;
    for (std::size_t column = 1; column < width_; ++column) {
      const std::int64_t size = std::abs(cells_[equality + column]);
      if (size != 0 && (pivot == 0 || size < std::abs(cells_[equality + pivot]))) pivot = column;
    }
    const std::int64_t least = cells_[equality + pivot];
    const std::size_t change = new_cells();
    for (std::size_t column = 0; column < width_; ++column) {
      const std::int64_t cell = cells_[equality + column];
      cells_[change + column] = std::abs(least) == 1 ? cell * least : cell / least;
    }
    if (std::abs(least) > 1) cells_[change + pivot] = 0;
    take_rows_with(pivot);
    for (const Row& row : taken_) admit(combine(row.start, 1, change, -cells_[row.start + pivot]), row.is_equality);
  }

  Tally tally_of(std::size_t column) const {
    Tally tally;
    for (const Row& row : rows_) {
      const std::int64_t coefficient = cells_[row.start + column];
      tally.lower += coefficient > 0 ? 1 : 0;
      tally.upper += coefficient < 0 ? 1 : 0;
      tally.has_steep_lower |= coefficient > 1;
      tally.has_steep_upper |= coefficient < -1;
    }
    return tally;
  }

  std::size_t cheapest_column() {
    std::size_t best = 0;
    Tally least;
    for (std::size_t column = 1; column < width_; ++column) {
      if (is_gone_[column]) continue;
      const Tally tally = tally_of(column);
      is_gone_[column] = tally.lower + tally.upper == 0;
      if (is_gone_[column]) continue;
      // Such a step adds no more rows than it removes, so it is as good as any.
      if (tally.is_exact() && tally.cost().second < 0) return column;
      if (best == 0 || tally.cost() < least.cost()) std::tie(best, least) = std::pair(column, tally);
    }
    is_exact_ = is_exact_ && least.is_exact();
    return best;
  }

  /// Pairs each lower bound with each upper bound.
  void project_out(std::size_t column, Shadow shadow) {
    take_rows_with(column);
    for (const Row& lower : taken_) {
      const std::int64_t rise = cells_[lower.start + column];
      for (const Row& upper : taken_) {
        const std::int64_t fall = -cells_[upper.start + column];
        if (rise < 0 || fall < 0 || state_ != State::open) continue;
        const std::size_t start = combine(lower.start, fall, upper.start, rise);
        if (shadow == Shadow::dark) cells_[start] = weighted(cells_[start], 1, rise - 1, 1 - fall);
        admit(start, false);
      }
    }
  }

  std::size_t width_;
  std::vector<std::int64_t> cells_;
  std::vector<Row> rows_, taken_;
  std::vector<bool> is_gone_ = std::vector<bool>(width_);  ///< by column: no row mentions it, or ever will
  State state_ = State::open;
  bool is_exact_ = true;
};

}  // namespace

std::optional<bool> omega_test(Parts parts) {
  const Columns columns(parts);
  System system(parts, columns);
  const std::optional<bool> has_real_shadow = system.solve(Shadow::real);
  if (has_real_shadow != true || system.is_exact()) return has_real_shadow;
  return System(parts, columns).solve(Shadow::dark) == true ? std::optional(true) : std::nullopt;
}

}  // namespace loopwright::poly
