#include "conjunction.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "effort.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::poly {
namespace {

std::int64_t common_factor(const Affine& value) {
  std::int64_t factor = 0;
  for (const Term& term : value.terms()) {
    if (std::abs(term.coefficient) == 1) return 1;
    factor = std::gcd(factor, term.coefficient);
  }
  return factor;
}

/// The only quotient in `value`, if its coefficient is 1 or -1.
const Term* lone_unit_quotient(const Affine& value) {
  const Terms& terms = value.terms();
  const bool is_lone = terms.back().quotient && (terms.size() == 1 || !terms[terms.size() - 2].quotient);
  return is_lone && std::abs(terms.back().coefficient) == 1 ? &terms.back() : nullptr;
}

std::int64_t sign_of(const Constraint& constraint) { return constraint.value.terms()[0].coefficient > 0 ? 1 : -1; }

/// Rids the constraint at `position` of a common factor and of a lone quotient, which may add another at the end. An
/// equality gets a positive first coefficient. Returns false if it cannot hold.
bool reduce(Conjunction& constraints, std::size_t position) {
  auto& [value, is_equality] = constraints[position];
  if (value.is_constant()) return is_equality ? value.constant() == 0 : value.constant() >= 0;
  if (const std::int64_t factor = common_factor(value); factor > 1) {
    if (is_equality && value.constant() % factor != 0) return false;
    value = floor_divide(value, factor);
  }
  const Term* term = lone_unit_quotient(value);
  if (term == nullptr) {
    if (is_equality && sign_of(constraints[position]) < 0) value = -value;
    return true;
  }
  if (std::exchange(is_equality, false)) {
    constraints.push_back({-value});
  } else {
    // floor(x/d) >= y is x >= d*y, and floor(x/d) <= y is x < d*(y + 1).
    const auto& [numerator, denominator] = *term->quotient;
    const Affine rest = (value - Affine(*term)) * denominator;
    value = term->coefficient > 0 ? rest + numerator : rest - numerator + (denominator - 1);
  }
  return reduce(constraints, position);
}

/// Orders constraints by the direction that they bound, from whichever side.
std::strong_ordering compare_directions(const Constraint& one, const Constraint& other) {
  const Terms& left = one.value.terms();
  const Terms& right = other.value.terms();
  if (left.size() != right.size()) return left.size() <=> right.size();
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (const auto order = compare_atoms(left[at], right[at]); order != 0) return order;
    const auto order = left[at].coefficient * sign_of(one) <=> right[at].coefficient * sign_of(other);
    if (order != 0) return order;
  }
  return std::strong_ordering::equal;
}

bool precedes(const Constraint* one, const Constraint* other) { return compare_directions(*one, *other) < 0; }

/// Of constraints on one direction, adds the tightest from each side to `kept`.
bool keep_tightest(std::span<const Constraint* const> parallel, Conjunction& kept) {
  const Constraint* lower = nullptr;
  const Constraint* upper = nullptr;
  std::int64_t low = 0, high = 0;
  for (const Constraint* constraint : parallel) {
    const bool is_lower = sign_of(*constraint) > 0;
    const std::int64_t limit = -sign_of(*constraint) * constraint->value.constant();
    if (is_lower && (lower == nullptr || limit > low)) std::tie(lower, low) = std::pair(constraint, limit);
    if ((!is_lower || constraint->is_equality) && (upper == nullptr || limit < high))
      std::tie(upper, high) = std::pair(constraint, limit);
  }
  if (lower != nullptr && upper != nullptr && low >= high) {
    kept.emplace_back(*lower).is_equality = true;
    return low == high;
  }
  for (const Constraint* side : {lower, upper}) {
    if (side != nullptr) kept.emplace_back(*side).is_equality = false;
  }
  return true;
}

/// The constraints are reduced, and sorted by their directions.
std::optional<Conjunction> tightest_of(const std::vector<const Constraint*>& sorted) {
  Conjunction kept;
  kept.reserve(sorted.size());
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last =
        std::find_if(first + 1, sorted.end(), [&](const Constraint* next) { return precedes(*first, next); });
    if (!keep_tightest({first, last}, kept)) return std::nullopt;
    first = last;
  }
  return kept;
}

void narrow(Interval& range, const Interval& other) {
  if (other.low) range.low = std::max(range.low.value_or(*other.low), *other.low);
  if (other.high) range.high = std::min(range.high.value_or(*other.high), *other.high);
}

/// How a symbol occurs in a conjunction.
struct Usage {
  const Constraint* equality = nullptr;  ///< the one in which it has the smallest coefficient
  std::size_t lower = 0, upper = 0;
  bool has_steep_lower = false, has_steep_upper = false, is_in_quotient = false;

  Usage(const Conjunction& constraints, Symbol name) {
    for (const Constraint& constraint : constraints) {
      is_in_quotient = is_in_quotient || constraint.value.mentions_in_quotient(name);
      const std::int64_t factor = constraint.value.coefficient(name);
      if (factor == 0) continue;
      if (constraint.is_equality) {
        if (constraint.value.mentions_in_quotient(name)) continue;
        if (equality == nullptr || std::abs(factor) < std::abs(equality->value.coefficient(name)))
          equality = &constraint;
      } else {
        ++(factor > 0 ? lower : upper);
        if (std::abs(factor) > 1) (factor > 0 ? has_steep_lower : has_steep_upper) = true;
      }
    }
  }

  /// How many constraints eliminating it adds; definitions come first.
  std::int64_t growth(Symbol name) const {
    if (equality != nullptr) return std::abs(equality->value.coefficient(name)) == 1 ? INT64_MIN : -1;
    return static_cast<std::int64_t>(lower * upper) - static_cast<std::int64_t>(lower + upper);
  }

  bool is_exact(Symbol name) const {
    if (equality != nullptr) return std::abs(equality->value.coefficient(name)) == 1;
    return !is_in_quotient && !(has_steep_lower && has_steep_upper);
  }
};

/// Cancels `name`, which has opposite signs in the two.
Affine combine(const Affine& one, const Affine& other, Symbol name) {
  return weighted_sum(one, std::abs(other.coefficient(name)), other, std::abs(one.coefficient(name)));
}

void eliminate_by_equality(Conjunction& constraints, Symbol name, const Affine& equality) {
  const std::int64_t factor = equality.coefficient(name);

  for (Constraint& constraint : constraints) {
    Affine& value = constraint.value;
    if (!value.mentions(name)) continue;
    if (std::abs(factor) == 1 && value.mentions_in_quotient(name)) {
      value = value.substitute({{name, Affine(name) - equality * factor}});
    } else if (std::abs(factor) == 1) {
      value = weighted_sum(value, 1, equality, -factor * value.coefficient(name));
    } else {
      value = combine(value, (value.coefficient(name) > 0) == (factor > 0) ? -equality : equality, name);
    }
  }
}

void eliminate_by_pairing(Conjunction& constraints, Symbol name) {
  Conjunction kept, lower, upper;
  for (Constraint& constraint : constraints) {
    const std::int64_t factor = constraint.value.coefficient(name);
    Conjunction& bounds = factor > 0 ? lower : upper;
    (factor == 0 ? kept : bounds).push_back(std::move(constraint));
  }
  for (const Constraint& low : lower) {
    for (const Constraint& high : upper) kept.push_back({combine(low.value, high.value, name)});
  }
  constraints = std::move(kept);
}

bool eliminate(Conjunction& constraints, Symbols& names, bool exactly) {
  constexpr std::int64_t most_exact_growth = 8;
  constexpr std::int64_t most_growth = 2000;
  while (!names.empty()) {
    spend(names.size() * constraints.size());
    Symbol best;
    std::int64_t least_growth = exactly ? most_exact_growth : most_growth;
    for (const Symbol name : names) {
      const Usage usage(constraints, name);
      if (usage.growth(name) < least_growth && (!exactly || usage.is_exact(name))) {
        least_growth = usage.growth(name);
        best = name;
      }
      if (least_growth == INT64_MIN) break;
    }
    if (!best) {
      if (exactly) return true;
      throw TooHard();
    }
    if (const Constraint* equality = Usage(constraints, best).equality) {
      eliminate_by_equality(constraints, best, Affine(equality->value));
    } else {
      eliminate_by_pairing(constraints, best);
    }
    std::erase(names, best);
    if (!normalize(constraints)) return false;
  }
  return true;
}

/// The constraints with `low` standing for `low + base*high`, if `low` takes `base` values and that removes `high`.
std::optional<Conjunction> with_digits_joined(const Conjunction& constraints, Symbol low, Symbol high) {
  constexpr std::int64_t largest_digit = 1 << 20;
  const Interval digit = plain_range(constraints, low), rest = plain_range(constraints, high);
  if (!digit.low || !digit.high || *digit.low < -largest_digit || *digit.high > largest_digit) return std::nullopt;
  const std::int64_t base = *digit.high - *digit.low + 1;
  const Substitution as_digit{{low, Affine(low) - Affine(high) * base}};
  Conjunction joined;
  for (const auto& [value, is_equality] : constraints) {
    if (value.terms().size() == 1 && (value.terms()[0].name == low || value.terms()[0].name == high)) continue;
    joined.push_back({value.substitute(as_digit), is_equality});
    if (joined.back().value.mentions(high)) return std::nullopt;
  }
  if (rest.low) joined.push_back({Affine(low) - Affine(*rest.low) * base - *digit.low});
  if (rest.high) joined.push_back({Affine(*rest.high) * base + *digit.high - Affine(low)});
  return joined;
}

/// Replaces each quotient that mentions one of `names` by a new one of `names`, bounded as the quotient is.
void name_quotients(Conjunction& constraints, Symbols& names) {
  std::map<Affine, Symbol> named;
  for (std::size_t at = 0; at < constraints.size(); ++at) {
    for (const Term& term : Terms(constraints[at].value.terms())) {
      if (!term.quotient || !any_of(names, [&](Symbol name) { return term.quotient->numerator.mentions(name); })) {
        continue;
      }
      const auto [entry, is_new] =
          named.try_emplace(Affine(Term{{}, term.quotient, 1}), Symbol(fmt::format("#quotient{}", named.size())));
      const Affine quotient = entry->second;
      constraints[at].value = constraints[at].value - Affine(term) + quotient * term.coefficient;
      if (!is_new) continue;
      names.push_back(entry->second);
      const Affine remainder = term.quotient->numerator - quotient * term.quotient->denominator;
      constraints.push_back({remainder});
      constraints.push_back({term.quotient->denominator - 1 - remainder});
    }
  }
}

}  // namespace

bool normalize(Conjunction& constraints) {
  constexpr std::size_t steps_per_constraint = 50;
  spend(steps_per_constraint * constraints.size());
  for (std::size_t at = 0; at < constraints.size(); ++at) {
    if (!reduce(constraints, at)) return false;
  }
  if (constraints.size() == 1 && !constraints[0].value.is_constant()) return true;
  std::vector<const Constraint*> sorted;
  sorted.reserve(constraints.size());
  for (const Constraint& constraint : constraints) {
    if (!constraint.value.is_constant()) sorted.push_back(&constraint);
  }
  std::ranges::sort(sorted, precedes);
  std::optional<Conjunction> kept = tightest_of(sorted);
  if (kept) constraints = std::move(*kept);
  return kept.has_value();
}

std::optional<Conjunction> intersection(const Conjunction& one, const Conjunction& other) {
  std::vector<const Constraint*> sorted;
  sorted.reserve(one.size() + other.size());
  auto next = other.begin();
  for (const Constraint& constraint : one) {
    while (next != other.end() && precedes(&*next, &constraint)) sorted.push_back(&*next++);
    sorted.push_back(&constraint);
  }
  while (next != other.end()) sorted.push_back(&*next++);
  return tightest_of(sorted);
}

bool mentions(const Conjunction& constraints, Symbol name) {
  return any_of(constraints, [&](const Constraint& constraint) { return constraint.value.mentions(name); });
}

Symbols symbols_of(const Conjunction& constraints) {
  Symbols names;
  for (const Constraint& constraint : constraints) {
    for (const Term& term : constraint.value.terms()) {
      if (term.quotient) {
        add_each_unique(names, term.quotient->numerator.symbols());
      } else {
        add_unique(names, term.name);
      }
    }
  }
  return names;
}

bool plainly_implies(const Conjunction& constraints, const Constraint& wanted) {
  if (contains(constraints, wanted)) return true;
  if (wanted.is_equality) return false;
  const auto is_stronger = [&](const Constraint& known) {
    return known.value.constant() <= wanted.value.constant() && known.value.compare_terms(wanted.value) == 0;
  };
  return any_of(constraints, is_stronger) || plain_range(constraints, wanted.value).low.value_or(-1) >= 0;
}

bool eliminate_exactly(Conjunction& constraints, Symbols& names) { return eliminate(constraints, names, true); }

bool join_digits(Conjunction& constraints, Symbols& names) {
  for (const Symbol low : names) {
    for (const Symbol high : without(names, {low})) {
      std::optional<Conjunction> joined = with_digits_joined(constraints, low, high);
      if (!joined) continue;
      constraints = std::move(*joined);
      std::erase(names, high);
      return normalize(constraints) && join_digits(constraints, names);
    }
  }
  return true;
}

bool eliminate_loosely(Conjunction& constraints, Symbols names) {
  if (!eliminate(constraints, names, true)) return false;
  name_quotients(constraints, names);
  return eliminate(constraints, names, false);
}

bool eliminate_quotients_of(Conjunction& constraints, Symbol name) {
  Symbols names{name};
  name_quotients(constraints, names);
  names.erase(names.begin());
  return eliminate(constraints, names, false);
}

Interval plain_range(const Conjunction& constraints, const Affine& value) {
  Interval sum{value.constant(), value.constant()};
  spend(value.terms().size() * constraints.size());
  for (const Term& term : value.terms()) {
    Interval range;
    if (term.quotient) {
      range = plain_range(constraints, term.quotient->numerator);
      if (range.low) range.low = floor_divide(*range.low, term.quotient->denominator);
      if (range.high) range.high = floor_divide(*range.high, term.quotient->denominator);
    }
    for (const auto& [bound, is_equality] : constraints) {
      if (term.quotient || bound.terms().size() != 1 || bound.terms()[0].name != term.name) continue;
      const std::int64_t factor = bound.terms()[0].coefficient;
      const std::int64_t limit = floor_divide(bound.constant(), std::abs(factor)) * (factor > 0 ? -1 : 1);
      if (factor > 0 || is_equality) narrow(range, {limit, {}});
      if (factor < 0 || is_equality) narrow(range, {{}, limit});
    }
    if (term.coefficient < 0) std::swap(range.low, range.high);
    const auto add = [&](std::optional<std::int64_t>& total, const std::optional<std::int64_t>& part) {
      total = total && part ? std::optional((Affine(*part) * term.coefficient + *total).constant()) : std::nullopt;
    };
    add(sum.low, range.low);
    add(sum.high, range.high);
  }
  return sum;
}

}  // namespace loopwright::poly
