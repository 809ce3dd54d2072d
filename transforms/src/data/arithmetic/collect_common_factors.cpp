#include <algorithm>
#include <map>

#include "data/arithmetic/terms.hpp"
#include "data/catalog.hpp"
#include "data/staging/request.hpp"
#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/dependencies.hpp"
#include "loopwright/analysis/signature.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/each_kernel.hpp"
#include "shared/edits.hpp"
#include "shared/known_types.hpp"
#include "shared/refusals.hpp"

namespace loopwright {
namespace transforms {
namespace {

using ir::Expr;
using ir::Op;

bool take_one(ir::Exprs& factors, const Expr& factor) {
  const auto found = std::ranges::find(factors, factor);
  if (found == factors.end()) return false;
  factors.erase(found);
  return true;
}

/// What a statement assigns, without the wrapper that a buffer's element has.
const Expr& element_written(const ir::Statement& statement) { return ir::element_of(statement.targets[0]); }

/// A factor in terms of the element that it goes into, so that it can be compared, and evaluated where that is read.
Expr by_coordinates(const Expr& factor, const Expr& target) {
  const auto found = std::ranges::find(target->operands, factor);
  if (found != target->operands.end() && !factor.is(ir::Kind::literal)) {
    return ir::name(coordinate_name(static_cast<std::size_t>(found - target->operands.begin())));
  }
  return factor->loops ? factor
                       : ir::map_operands(factor, [&](const Expr& part) { return by_coordinates(part, target); });
}

class FactorCollector {
 public:
  FactorCollector(ir::KernelData& kernel, const ir::Variable& variable, const Names& vary_by_axes, const Span& call)
      : kernel_(kernel),
        typed_(with_known_types(kernel)),
        variable_(typed_.variables.at(variable.name)),
        divider_(typed_, variable_.dtype),
        call_(call),
        finder_(element_finder(kernel, variable.name, {}, false)) {
    if (variable_.dtype == DType::boolean()) throw refusal("it holds truth values");
    if (variable_.initializer) throw refusal("it starts from an initializer");
    analysis::add_single_writer_dependencies(kernel_);
    // A factor may stand inside a rule.
    for (const ir::Statement& statement : kernel_.statements) classify(ir::expand_rules(statement, kernel_.rules));
    if (increments_.empty()) throw refusal("nothing increments it");
    if (clears_.empty()) throw refusal("nothing sets it to 0");
    for (const Text& name : vary_by_axes) vary_by(name);
    find_steady_loops();
  }

  void run() {
    for (const ir::Statement& increment : increments_) narrow_factors(increment);
    if (all_of(factors_, [](const auto& group) { return group.second.empty(); })) {
      throw refusal("its increments share no factor that has the same value where it is read");
    }
    for (const ir::Statement& increment : increments_) divide(increment);
    kernel_.variables.put(variable_);  // with the type that it had from the whole terms
    find_guards();
    const UseFinder in_readers = [&](const Expr& node, const Place& place) {
      return contains(analysis::variables_written(place.statement), variable_.name) ? std::nullopt
                                                                                    : finder_(node, place);
    };
    unhide_names(kernel_, {}, in_readers);
    if (find_uses(kernel_, {}, in_readers).size() != reads_) throw refusal("it is read other than by its subscripts");
    rewrite_references_within(kernel_, {}, [&](const Expr& node, const Place& place) {
      const std::optional<ir::Exprs> subscripts = in_readers(node, place);
      return subscripts ? multiplied(node, *subscripts, place).at(node->span) : node;
    });
  }

 private:
  using Group = std::vector<std::int64_t>;  ///< the subscripts on the axes by which factors vary

  /// Where a group's factors may be evaluated. Where no increment has run, one may be out of bounds or not finite.
  struct Guard {
    poly::Set elements;            ///< over the coordinates and the steady loops
    bool is_left_to_data = false;  ///< then only a sum other than 0 tells that an increment has run
  };

  Error refusal(const std::string& reason) const {
    return error(call_, "no common factor of '{}' can be collected, because {}", variable_.name, reason);
  }

  void classify(const ir::Statement& statement) {
    const auto reads = static_cast<std::size_t>(
        std::ranges::count_if(analysis::accesses_to(variable_.name, kernel_, statement),
                              [&](const analysis::Access& access) { return !access.is_write; }));
    if (!contains(analysis::variables_written(statement), variable_.name)) {
      if (reads > 0) readers_.push_back(statement);
      reads_ += reads;
      return;
    }
    const bool is_plain = statement.kind == ir::StatementKind::assignment && statement.targets.size() == 1 &&
                          (statement.targets[0].is(ir::Kind::load) || statement.targets[0].is(ir::Kind::staged));
    if (is_plain && statement.value.is(ir::Kind::literal) && as_complex(statement.value->value) == 0.0) {
      return clears_.push_back(statement);
    }
    if (!is_plain || reads != 1 || !adds_to_target(statement)) {
      throw refusal(fmt::format("'{}' neither sets it to 0 nor adds to it", statement.name))
          .note(statement.span, "it is written here");
    }
    if (variable_.dtype && variable_.dtype.is_integer() &&
        !analysis::types_of(typed_, statement.value)[0].is_integer()) {
      throw refusal(fmt::format("'{}' rounds each sum to an integer", statement.name));
    }
    increments_.push_back(statement);
  }

  static bool adds_to_target(const ir::Statement& statement) {
    bool adds = false;
    map_terms(statement.value, [&](const Expr& term, bool is_added) {
      adds = adds || (is_added && term == statement.targets[0]);
      return term;
    });
    return adds;
  }

  void vary_by(const Text& name) {
    const std::vector<ir::Axis>& axes = variable_.axes;
    std::size_t at = 0;
    while (at < axes.size() && axes[at].name != name.symbol() && std::to_string(at) != name.view()) ++at;
    if (at == axes.size()) throw error(call_, "'{}' has no axis '{}'", variable_.name, name);
    const auto is_constant = [&](const ir::Statement& one) {
      return element_written(one)[at].as_integer().has_value();
    };
    if (all_of(increments_, is_constant)) add_unique(varying_axes_, at);
  }

  /// The loops that start each iteration with a cleared variable, and end it with the last read.
  void find_steady_loops() {
    const auto after_clears =
        descendants_of(kernel_, map_to_vector(clears_, [](const ir::Statement& clear) { return clear.name; }));
    steady_ = clears_[0].loops.inames;
    for (const auto* statements : {&clears_, &increments_, &readers_}) {
      for (const ir::Statement& statement : *statements) {
        const bool is_cleared =
            statements == &clears_ ? statement.predicates.empty() : after_clears.contains(statement.name);
        steady_ = is_cleared ? common(steady_, statement.loops.inames) : Symbols();
        if (statements != &readers_) steady_ = without(steady_, ir::free_names(element_written(statement)));
        if (statements != &clears_) add_each_unique(busy_, statement.loops.inames);
      }
    }
    if (!steady_.empty() && !is_cleared_afresh()) steady_.clear();
  }

  /// Whether each iteration of the steady loops surely clears all the elements that it adds to or reads.
  bool is_cleared_afresh() const {
    poly::Set cleared = poly::Set::nothing();
    for (const ir::Statement& clear : clears_) {
      const Symbols own = without(clear.loops.inames, steady_);
      bool is_exact = !any_of(kernel_.statements, [&](const ir::Statement& one) { return contains(own, one.exits); });
      const poly::Set elements = elements_of(clear, is_exact);
      if (is_exact) cleared = cleared | elements;
    }
    const auto is_covered = [&](const ir::Statement& statement) {
      return all_of(analysis::accesses_to(variable_.name, kernel_, statement), [&](const analysis::Access& access) {
        return cleared.includes(elements_of(access) & kernel_.assumptions);
      });
    };
    return all_of(increments_, is_covered) && all_of(readers_, is_covered);
  }

  bool is_steady(const Expr& factor, const ir::Statement& increment) const {
    for (const Symbol name : ir::free_names(ir::expand_rules(factor, kernel_.rules))) {
      if (kernel_.inames.contains(name) && !contains(steady_, name)) return false;
    }
    const Symbols read = analysis::variables_read(kernel_, {.value = factor});
    return all_of(kernel_.statements, [&](const ir::Statement& other) {
      if (common(analysis::variables_written(other), read).empty()) return true;
      return without(common(other.loops.inames, busy_), steady_).empty() &&
             ancestors_of(kernel_, {increment.name}).contains(other.name);
    });
  }

  Group group_of(const ir::Statement& increment) const {
    return map_to_vector(varying_axes_,
                         [&](std::size_t at) { return element_written(increment)[at].as_integer().value_or(0); });
  }

  void narrow_factors(const ir::Statement& increment) {
    map_terms(increment.value, [&](const Expr& term, bool) {
      if (term == increment.targets[0]) return term;
      ir::Exprs own;
      divider_.without(term, [&](const Expr& factor) {
        own.push_back(by_coordinates(factor, element_written(increment)));
        return false;
      });
      ir::Exprs& shared = factors_.try_emplace(group_of(increment), own).first->second;
      std::erase_if(shared,
                    [&](const Expr& factor) { return !take_one(own, factor) || !is_steady(factor, increment); });
      return term;
    });
  }

  void divide(ir::Statement increment) {
    const Expr& target = increment.targets[0];
    increment.value = map_terms(increment.value, [&](const Expr& term, bool) {
      ir::Exprs left = term == target ? ir::Exprs() : factors_.at(group_of(increment));
      return divider_.without(
          term, [&](const Expr& factor) { return take_one(left, by_coordinates(factor, ir::element_of(target))); });
    });
    kernel_.statements.put(std::move(increment));
  }

  /// The elements that it may touch, over the coordinates and the steady loops.
  poly::Set elements_of(const analysis::Access& access) const {
    poly::Set points = access.where;
    for (std::size_t at = 0; at < access.subscripts.size(); ++at) {
      const ir::Axis& axis = variable_.axes[at];
      if (const auto& subscript = access.subscripts[at]) {
        points = points & poly::equal(coordinate_name(at), *subscript);
      } else if (const std::optional<poly::Affine> extent = ir::to_affine(axis.extent)) {
        points = points & poly::below(coordinate_name(at) - ir::to_affine(axis.base).value_or(0), *extent);
      }
    }
    return points.project_out(data_in(points)).project_out(without(access.loops.inames, steady_));
  }

  /// Those that a statement may write. `is_exact` is cleared if data decides whether it does.
  poly::Set elements_of(const ir::Statement& statement, bool& is_exact) const {
    const analysis::Access write = analysis::accesses_to(variable_.name, kernel_, statement).back();
    is_exact = is_exact && !write.is_conditional && write.is_affine() && data_in(write.where).empty();
    return elements_of(write);
  }

  Symbols data_in(const poly::Set& points) const {
    return filtered(points.symbols(), [&](Symbol name) { return kernel_.is_data(name); });
  }

  void find_guards() {
    const bool may_break =
        any_of(kernel_.statements, [&](const ir::Statement& one) { return contains(busy_, one.exits); });
    poly::Set cleared = poly::Set::nothing();
    bool is_exact = true;
    for (const ir::Statement& clear : clears_) cleared = cleared | elements_of(clear, is_exact);
    for (const auto& [group, factors] : factors_) {
      if (all_of(factors, [](const Expr& factor) { return factor.is(ir::Kind::literal); })) continue;
      poly::Set own = cleared & kernel_.assumptions, reached = poly::Set::nothing();
      for (std::size_t at = 0; at < group.size(); ++at)
        own = own & poly::equal(coordinate_name(varying_axes_[at]), group[at]);
      is_exact = !may_break;
      for (const ir::Statement& increment : increments_) {
        if (group_of(increment) == group) reached = reached | elements_of(increment, is_exact);
      }
      if (!is_exact && variable_.dtype.lanes() > 1) throw refusal("data decides whether a vector is added to it");
      guards_[group] = {(own - reached).is_empty() ? poly::Set() : reached.gist(own), !is_exact};
    }
  }

  /// The product has the type of the sum, and so wraps as that did.
  Expr multiplied(const Expr& read, const ir::Exprs& subscripts, const Place& place) const {
    const Expr product = ir::operation(Op::multiply, {factor_at(read, subscripts, place), read});
    const bool is_scalar = variable_.dtype && variable_.dtype.lanes() == 1;
    return is_scalar ? converted(typed_, product, variable_.dtype) : product;
  }

  /// The factors may have met wider ones before they met each other.
  Expr product_of(const ir::Exprs& factors) const {
    const DType sum = variable_.dtype;
    Expr product = ir::integer(1);
    for (const Expr& factor : factors) {
      const DType own = analysis::types_of(typed_, factor).at(0);
      const bool is_converted = sum && sum.lanes() == 1 && (own || !sum.is_complex());
      product = product * (is_converted ? converted(typed_, factor, own.is_complex() ? sum : sum.element()) : factor);
    }
    return product;
  }

  Expr factor_at(const Expr& read, const ir::Exprs& subscripts, const Place& place) const {
    ir::Substitution coordinates;
    const DType index = analysis::index_type_of(kernel_);
    for (std::size_t at = 0; at < subscripts.size(); ++at) {
      const bool is_data = !ir::to_affine(place.in_statement_terms(subscripts[at]));
      coordinates.emplace(coordinate_name(at), is_data ? ir::cast(index, subscripts[at]) : subscripts[at]);
    }
    Expr chosen = ir::integer(1);
    for (const auto& [group, factors] : factors_) {
      const Expr product = ir::substitute(product_of(factors), coordinates);
      ir::Exprs conditions;
      bool can_apply = true;
      for (std::size_t at = 0; at < group.size(); ++at) {
        const Expr& subscript = subscripts[varying_axes_[at]];
        if (!subscript.as_integer())
          conditions.push_back(ir::operation(Op::equal, {subscript, ir::integer(group[at])}));
        can_apply = can_apply && subscript.as_integer().value_or(group[at]) == group[at];
      }
      if (const auto guard = guards_.find(group); guard != guards_.end()) {
        const auto& [elements, is_left_to_data] = guard->second;
        if (!elements.is_plainly_everything())
          conditions.push_back(ir::substitute(ir::to_condition(elements), coordinates));
        if (is_left_to_data) conditions.push_back(ir::operation(Op::not_equal, {read, ir::integer(0)}));
      }
      if (can_apply) chosen = conditions.empty() ? product : ir::select(ir::conjunction(conditions), product, chosen);
    }
    return chosen;
  }

  ir::KernelData& kernel_;
  const ir::KernelData typed_;
  const ir::Variable variable_;
  const Divider divider_;
  const Span& call_;
  const UseFinder finder_;
  std::vector<ir::Statement> clears_, increments_, readers_;
  std::size_t reads_ = 0;  ///< in the readers
  std::vector<std::size_t> varying_axes_;
  Symbols steady_;
  Symbols busy_;  ///< the loops of the increments and the readers
  std::map<Group, ir::Exprs> factors_;
  std::map<Group, Guard> guards_;
};

/// A script may give an axis as a number.
Kernel collect_from_script(const Kernel& kernel, const Text& var_name, const std::vector<script::Value>& vary_by_axes,
                           const CallSite& call) {
  const std::vector<Text> axes = map_to_vector(vary_by_axes, [&](const script::Value& axis) {
    return axis.is<std::int64_t>() ? Text(axis.str(), call) : script::from_value<Text>(axis);
  });
  return collect_common_factors_on_increment(kernel, var_name, {axes}, call);
}

}  // namespace

script::Functions describe_collect_common_factors() {
  using namespace script;
  return {describe<&collect_from_script>(
      "collect_common_factors_on_increment",
      "Moves the factors that all increments of a sum share to where it is read.",
      Positional{"var_name", "a temporary that is set to 0 and added to"},
      Positional{"vary_by_axes", "axes whose constant subscripts may each have factors of their own", Value()},
      Example{"{[i, j]: 0<=i<n and 0<=j<m}",
              "for i\n<> s = 0 {id=clear}\ns = s + w[i]*a[i, j] {id=add, dep=clear}\nout[i] = s {dep=add}\nend",
              R"(collect_common_factors_on_increment("s"))"})};
}

}  // namespace transforms

Kernel collect_common_factors_on_increment(const Kernel& kernel, const Text& var_name,
                                           const CommonFactorOptions& options, const CallSite& call) {
  return transforms::edit_owner(kernel, call, {var_name.symbol()}, [&](ir::KernelData& owner) {
    const ir::Variable& variable = transforms::require_temporary(owner, var_name, call);
    transforms::FactorCollector(owner, variable, options.vary_by_axes, call).run();
  });
}

}  // namespace loopwright
