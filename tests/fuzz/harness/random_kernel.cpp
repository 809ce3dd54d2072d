// Dice are thrown in separate statements or in braces, never in the arguments of one call, whose order is open.

#include <algorithm>
#include <array>
#include <utility>

#include "generate.hpp"

namespace loopwright::fuzz {
namespace {

using Kind = Term::Kind;

/// An upper bound, as the factors of n, m and 1.
using Limit = std::array<std::int64_t, 3>;

Limit added(const Limit& left, const Limit& right) {
  return {left[0] + right[0], left[1] + right[1], left[2] + right[2]};
}

Term term_of(const Limit& limit) {
  std::optional<Term> sum;
  for (std::size_t at = 0; at < 2; ++at) {
    if (limit.at(at) == 0) continue;
    const Term size = name(at == 0 ? "n" : "m");
    const Term part = limit.at(at) == 1 ? size : binary("*", constant(limit.at(at)), size);
    sum = sum ? binary("+", *sum, part) : part;
  }
  return plus(sum.value_or(constant(0)), limit[2]);
}

/// A value with `0 <= term < end`.
struct Index {
  Term term;
  Limit end{};
};

Index shifted(const Index& index, std::int64_t by) { return {plus(index.term, by), added(index.end, {0, 0, by})}; }

/// What a statement can see.
struct Scope {
  std::vector<Index> inames;
  std::vector<std::string> scalars;
  std::vector<std::pair<std::string, int>> rows;  ///< temporaries with one axis, and their lengths
};

class KernelMaker {
 public:
  explicit KernelMaker(std::uint64_t seed) : dice_(seed) { chain_.seed = seed; }

  Chain make() {
    entanglement_ = dice_.pick({5, 20, 20, 50});
    chain_.is_totally_ordered = dice_.percent(40);
    if (dice_.percent(40)) add_rule();
    follows_data_ = dice_.percent(15);
    bool may_fuse = dice_.percent(20);
    std::size_t second_kernel = 0;
    Scope scope;
    if (dice_.percent(12)) chain_.body.push_back(define_scalar(scope, constant(dice_.between(1, 5))));
    for (int nests = dice_.pick({1, 1, 2, 2, 3}); nests > 0; --nests) {
      if (dice_.percent(8)) chain_.body.push_back(define_row(scope));
      chain_.body.push_back(loop(scope));
      if (nests == 1 || !std::exchange(may_fuse, false)) continue;
      // The second kernel names its loops as the first did, so that fusion joins them.
      scope = {};
      inames_ = 0;
      second_kernel = chain_.body.size();
    }
    if (second_kernel > 0) chain_.body[second_kernel].starts_kernel = true;
    for (const auto& [array, ends] : extents_) {
      for (const Limit& end : ends) chain_.arrays[array].push_back(term_of(end));
    }
    chain_.sizes = {{{"n", dice_.between(5, 11)}, {"m", dice_.between(3, 9)}},
                    {{"n", dice_.between(0, 4)}, {"m", dice_.between(0, 4)}}};
    return std::move(chain_);
  }

 private:
  std::string fresh(std::string_view letters, std::size_t& count) {
    const std::size_t number = count++;
    return letters[number % letters.size()] + (number < letters.size() ? "" : std::to_string(number / letters.size()));
  }

  /// A loop with no body yet, whose iname joins the scope.
  Node open_loop(Scope& scope) {
    Node node{.name = fresh("ijklpqr", inames_), .is_loop = true, .first = constant(dice_.pick({0, 0, 0, 1}))};
    Limit end = dice_.pick<Limit>({{1, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, dice_.between(2, 6)}, {0, 0, 4}});
    node.end = term_of(end);
    if (!scope.inames.empty() && dice_.percent(20)) {
      const Index outer = dice_.pick(scope.inames);
      const int form = dice_.between(0, 2);  // a lower triangle, an upper one, or a band
      if (form > 0) node.first = outer.term;
      if (form != 1) {
        const Index last = shifted(outer, form == 0 ? dice_.between(0, 1) : 3);
        node.end = last.term;
        end = last.end;
      }
    }
    scope.inames.push_back({name(node.name), end});
    return node;
  }

  Node loop(Scope scope) {
    Node node = open_loop(scope);
    const std::size_t depth = scope.inames.size();
    if (dice_.percent(20)) node.body.push_back(define_scalar(scope, value(scope, 1)));
    if (depth < 3 && dice_.percent(10)) node.body.push_back(define_row(scope));
    for (int items = dice_.pick({1, 1, 1, 2}); items > 0; --items) {
      const bool nests = statements_ < 4 && dice_.percent(depth == 1 ? 55 : depth == 2 ? 15 : 0);
      if (nests && follows_data_ && dice_.percent(30)) {
        add_ragged_loop(node.body, scope);
      } else if (depth < 3 && dice_.percent(5)) {
        node.body.push_back(call(scope));
      } else {
        node.body.push_back(nests ? loop(scope) : statement(scope));
      }
    }
    if (node.body.back().is_loop && !scope.scalars.empty()) node.body.push_back(statement(scope));
    return node;
  }

  /// A loop whose length is read from data.
  void add_ragged_loop(std::vector<Node>& body, Scope scope) {
    const Index length = from_data(dice_.pick(scope.inames));
    const Term bound{Kind::load, fresh("b", scalars_)};
    body.push_back(assignment(bound, length.term));
    Node node{.name = fresh("ijklpqr", inames_), .is_loop = true, .first = constant(0), .end = bound};
    scope.inames.push_back({name(node.name), length.end});
    node.body.push_back(statement(scope));
    body.push_back(std::move(node));
  }

  Node call(const Scope& scope) {
    const int length = dice_.between(2, 5);
    Node node{.name = fresh("ijklpqr", inames_), .is_loop = true, .first = constant(0), .end = constant(length)};
    const auto row = [&](const std::string& array) {
      std::vector<Index> subscripts;
      if (array != "a" && array != "x") subscripts.push_back(shifted(scope.inames.back(), dice_.pick({0, 1, 1, 1})));
      subscripts.push_back(shifted({name(node.name), {0, 0, length}}, dice_.between(0, 2)));
      return element(array, subscripts);
    };
    const Term target = row(dice_.pick({"a", "c", "c", "c2"}));
    const Term first = row(dice_.percent(entanglement_ + 15) ? dice_.pick({"a", "c"}) : "y");
    const Term second = row(dice_.pick({"x", "y"}));
    node.body = {assignment(target, binary("-", binary("*", first, second), name(node.name)))};
    node.is_call = true;
    return node;
  }

  Node assignment(Term target, Term value) {
    return {.name = "s" + std::to_string(statements_++), .target = std::move(target), .value = std::move(value)};
  }

  Node define_scalar(Scope& scope, Term value) {
    scope.scalars.push_back(fresh("tu", scalars_));
    return assignment({Kind::load, scope.scalars.back()}, std::move(value));
  }

  Node define_row(Scope& scope) {
    const int length = dice_.between(2, 5);
    Node node{.name = fresh("ijklpqr", inames_), .is_loop = true, .first = constant(0), .end = constant(length)};
    Scope inside = scope;
    inside.inames.push_back({name(node.name), {0, 0, length}});
    scope.rows.emplace_back(fresh("vw", rows_), length);
    node.body.push_back(assignment({Kind::load, scope.rows.back().first, {name(node.name)}}, value(inside, 1)));
    return node;
  }

  Node statement(const Scope& scope) {
    if (dice_.percent(5)) {
      const Term counter = element(std::string(atomic_array), {subscript(scope)});
      return assignment(counter, binary("+", counter, value(scope, 1)));
    }
    const bool to_scalar = !scope.scalars.empty() && dice_.percent(25);
    const Term target = to_scalar ? Term{Kind::load, dice_.pick(scope.scalars)} : written_element(scope);
    Term result = value(scope, 2);
    if (!to_scalar && (!scope.scalars.empty() || !scope.rows.empty())) result = binary("+", result, temporary(scope));
    const int form = dice_.between(0, 9);
    if (form < 3) result = binary(form == 0 ? "max" : "+", target, result);
    if (form == 3 || form == 4) result = binary("-", binary("*", constant(3), target), result);
    Node node = assignment(target, std::move(result));
    if (dice_.percent(follows_data_ ? 30 : 12)) node.condition = condition(scope, follows_data_);
    return node;
  }

  /// Mostly an element of the iteration's own.
  Term written_element(const Scope& scope) {
    const std::size_t depth = scope.inames.size();
    const std::size_t rank = dice_.percent(85) ? depth : static_cast<std::size_t>(dice_.between(1, 2));
    const std::string array = std::string(1, "aceg"[rank - 1]) + dice_.pick({"", "", "2"});
    std::vector<Index> subscripts = dice_.percent(20) ? dice_.shuffled(scope.inames) : scope.inames;
    subscripts.resize(rank, subscripts.front());
    for (Index& each : subscripts) each = dice_.percent(entanglement_) ? subscript(scope) : shifted(each, 1);
    return element(array, subscripts);
  }

  Index from_data(const Index& index) { return {binary("%", element("x", {index}), constant(4)), {0, 0, 4}}; }

  Index subscript(const Scope& scope) {
    const Index index = dice_.pick(scope.inames);
    if (follows_data_ && dice_.percent(30)) return from_data(index);
    const Index other = dice_.pick(scope.inames);
    const int shift = dice_.between(0, 2);
    switch (dice_.between(0, 11)) {
      case 0:
        return {constant(shift), {0, 0, shift + 1}};
      case 1:
        return {binary("+", index.term, other.term), added(index.end, other.end)};
      case 2:
        return shifted({binary("*", constant(2), index.term), added(index.end, index.end)}, shift);
      case 3:
        return {binary("-", term_of(index.end), index.term), added(index.end, {0, 0, 1})};
      default:
        return shifted(index, shift);
    }
  }

  Term element(const std::string& array, const std::vector<Index>& subscripts) {
    std::vector<Limit>& ends = extents_[array];
    ends.resize(subscripts.size());
    Term load{Kind::load, array};
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
      load.operands.push_back(subscripts[axis].term);
      for (std::size_t at = 0; at < 3; ++at)
        ends[axis].at(at) = std::max(ends[axis].at(at), subscripts[axis].end.at(at));
    }
    return load;
  }

  /// An element of an array that is only read (`x`, `y`) or of one that may be written, often a stencil's neighbour.
  Term read_element(const Scope& scope) {
    const bool may_be_written = dice_.percent(entanglement_ + 15);
    const bool is_matrix = dice_.percent(scope.inames.size() > 1 ? 65 : 20);
    const std::string array = may_be_written ? (is_matrix ? "c" : "a") : (is_matrix ? "y" : "x");
    std::vector<Index> subscripts = scope.inames;
    subscripts.resize(is_matrix ? 2 : 1, subscripts.front());
    for (Index& each : subscripts)
      each = dice_.percent(40) ? subscript(scope) : shifted(each, dice_.pick({0, 1, 1, 2}));
    return element(array, subscripts);
  }

  Term temporary(const Scope& scope) {
    if (scope.rows.empty() || (!scope.scalars.empty() && dice_.percent(50)))
      return {Kind::load, dice_.pick(scope.scalars)};
    const auto [row, length] = dice_.pick(scope.rows);
    const Index index = scope.inames.back();
    const bool fits = index.end[0] == 0 && index.end[1] == 0 && index.end[2] <= length;
    if (!fits) return {Kind::load, row, {binary("%", index.term, constant(length))}};
    return {Kind::load, row, {dice_.percent(50) ? index.term : binary("-", constant(length - 1), index.term)}};
  }

  Term condition(const Scope& scope, bool may_read) {
    const Index index = dice_.pick(scope.inames);
    const Index other = dice_.pick(scope.inames);
    switch (dice_.between(0, may_read ? 3 : 2)) {
      case 0:
        return binary("==", binary("%", index.term, constant(2)), constant(dice_.between(0, 1)));
      case 1:
        return binary("<", index.term, index.term.word == other.term.word ? constant(3) : other.term);
      case 2:
        return binary("<", constant(1), index.term);
      default:
        return binary("<", constant(0), element("x", {index}));
    }
  }

  Term value(const Scope& scope, int height) {
    const int form = dice_.between(0, height > 0 ? 17 : 9);
    if (form == 0) return dice_.pick(scope.inames).term;
    if (form < 5 && !chain_.rules.empty()) return invocation(scope);
    if (form < 10) return read_element(scope);
    if (form == 10) return {Kind::select, "", {condition(scope, false), value(scope, height - 1), value(scope, 0)}};
    if (form < 14)
      return {Kind::binary, dice_.pick({"+", "-", "*", "min"}), {value(scope, height - 1), value(scope, 0)}};
    if (scope.inames.size() > 2) return read_element(scope);
    Scope inside = scope;
    const Node swept = open_loop(inside);
    const Term along = element("x", {inside.inames.back()});
    return {Kind::reduce,
            dice_.pick({"sum", "sum", "max"}),
            {name(swept.name), swept.first, swept.end, binary("*", along, value(inside, height - 1))}};
  }

  void add_rule() {
    rule_array_ = dice_.percent(entanglement_ + 15) ? "a" : "x";
    const Term body = binary("*", {Kind::load, rule_array_, {name("z")}}, {Kind::load, "x", {plus(name("z"), 1)}});
    element("x", {{constant(0), {0, 0, 1}}});
    element(rule_array_, {{constant(0), {0, 0, 1}}});
    chain_.rules.push_back({"f", "z", binary("+", body, name("z"))});
  }

  Term invocation(const Scope& scope) {
    const Index argument = subscript(scope);
    element(rule_array_, {argument});
    element("x", {shifted(argument, 1)});
    return {Kind::invoke, "f", {argument.term}};
  }

  Dice dice_;
  Chain chain_;
  int entanglement_ = 0;       ///< the chance in percent that an access strays onto other iterations' elements
  bool follows_data_ = false;  ///< conditions, subscripts and bounds may read data
  std::string rule_array_;
  std::map<std::string, std::vector<Limit>> extents_;
  std::size_t inames_ = 0, scalars_ = 0, rows_ = 0, statements_ = 0;
};

}  // namespace

Chain random_kernel(std::uint64_t seed) { return KernelMaker(seed).make(); }

}  // namespace loopwright::fuzz
