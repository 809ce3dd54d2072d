// Subscripts stay inside their arrays. That takes no schedule to prove.

#include "checks/checks.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::lower {
namespace {

using poly::Affine;
using poly::Set;

std::string with_values(const ir::KernelData& kernel, const analysis::Access& access, poly::Point& point) {
  std::vector<std::string> values;
  for (const auto& [name, value] : point) {
    if (kernel.is_size(name)) values.push_back(fmt::format("{}={}", name, value));
  }
  for (const Symbol iname : access.loops.inames) point.try_emplace(iname, 0);
  for (const ir::Origin& origin : access.loops.origin) {
    for (const Symbol name : origin.value.symbols()) point.try_emplace(name, 0);
    values.push_back(fmt::format("{}={}", origin.spelling(), origin.value.evaluate(point)));
  }
  return values.empty() ? "" : "with " + join(values) + ", ";
}

Span span_of(const ir::Statement& statement, const analysis::Access& access) {
  return access.element->span ? access.element->span : statement.span;
}

std::string subject_of(const analysis::Access& access) {
  return fmt::format("this {} of '{}'", access.is_write ? "write" : "read", access.variable());
}

class BoundsCheck {
 public:
  BoundsCheck(const ir::KernelData& kernel, Warnings& warnings, std::vector<ConditionalWarning>& at_call)
      : kernel_(kernel), warnings_(warnings), at_call_(at_call) {
    for (const ir::Statement& statement : kernel.statements) {
      if (statement.exits) add_unique(exited_loops_, statement.exits);
    }
  }

  std::unordered_set<Symbol> run() {
    for (const ir::Statement& statement : kernel_.statements) {
      for (const analysis::Access& access : analysis::accesses_of(kernel_, statement)) check(statement, access);
    }
    for (const Reach& reach : reaches_) {
      const Set outside = reach.where & kernel_.assumptions & poly::at_most(reach.length, reach.subscript);
      at_call_.push_back({outside.project_onto(kernel_.sizes()), reach.fault});
    }
    return std::move(unproved_);
  }

 private:
  /// The greatest of some subscripts that differ by constants, into an axis whose length only the call tells.
  struct Reach {
    Set where;
    Affine subscript;
    Symbol length;
    Diagnostic fault;
  };

  void check(const ir::Statement& statement, const analysis::Access& access) {
    const ir::Variable& variable = kernel_.variables.at(access.variable());
    if (access.element.is(ir::Kind::linear_load)) {
      ir::Expr length = ir::integer(1);
      for (const ir::Axis& axis : variable.axes)
        length = axis.stride || axis.pad_to > 1 || !length ? ir::Expr() : length * axis.extent;
      return check_axis(statement, access, 0, ir::to_affine(access.element[0]), {.extent = length});
    }
    for (std::size_t axis = 0; axis < access.element->operands.size(); ++axis) {
      check_axis(statement, access, axis, access.subscripts[axis], variable.axes[axis]);
    }
  }

  void check_axis(const ir::Statement& statement, const analysis::Access& access, std::size_t number,
                  const std::optional<Affine>& subscript, const ir::Axis& axis) {
    const std::optional<Affine> base = axis.base ? ir::to_affine(axis.base) : Affine(0);
    const std::optional<Affine> extent = axis.is_extent_implicit ? std::nullopt : ir::to_affine(axis.extent);
    if (!subscript || !base || !extent) unproved_.insert(access.variable());
    if (!subscript || !base) return;
    if (axis.is_extent_implicit) note_reach(statement, access, *subscript, axis.extent->symbol);
    const Set inside = extent ? poly::below(*subscript - *base, *extent) : poly::at_most(*base, *subscript);
    // Generated kernels repeat a few subscripts many times.
    std::vector<std::pair<Set, Set>>& proved = proved_[access.where.identity()];
    if (any_of(proved, [&](const auto& known) { return known.second == inside; })) return;
    const Set points = access.where & kernel_.assumptions;
    if (inside.includes(points)) {
      constexpr std::size_t most_remembered = 64;
      if (proved.size() < most_remembered) proved.emplace_back(access.where, inside);
      return;
    }
    unproved_.insert(access.variable());
    // Where loop bounds come from data, so does the range of the subscript, like that of an indirect one.
    if (has_bounds_from_data(access) && !(inside & points).is_empty()) return;
    if (kernel_.options.out_of_bounds == ir::Enforcement::ignore) return;
    const bool is_refused = !access.is_conditional && kernel_.options.out_of_bounds == ir::Enforcement::refuse;
    if (is_refused && leave_to_call(statement, access, points, inside)) return;
    if (!is_refused && !warnings_.wants("possibly_out_of_bounds", access.variable())) return;
    poly::Point point = *(points - inside).small_point();
    const std::string values = with_values(kernel_, access, point);
    const auto at = [&](const Affine& value) {
      for (const Symbol name : value.symbols()) point.try_emplace(name, 0);
      return value.evaluate(point);
    };
    std::string note =
        fmt::format("{}subscript {} is {}, and the axis starts at {}", values, number, at(*subscript), at(*base));
    if (extent) note += fmt::format(" and has length {}", axis.extent);
    if (extent && !extent->is_constant()) note += fmt::format(" = {}", at(*extent));
    Diagnostic diagnostic{
        span_of(statement, access),
        fmt::format("{} {} out of bounds", subject_of(access), access.is_conditional ? "may be" : "is"),
        {{{}, std::move(note)}},
        "narrow the domain, guard the access with a condition, enlarge the shape, or assume what relates the sizes"};
    if (subscript->is_constant() && subscript->constant() < 0)
      diagnostic.help = "a negative subscript does not count from the end; write one such as 'n - 1'";
    if (is_refused) throw Error(std::move(diagnostic)).because(Cause::out_of_bounds);
    warnings_.add("possibly_out_of_bounds", std::move(diagnostic));
  }

  bool has_bounds_from_data(const analysis::Access& access) const {
    return any_of(access.loops.domain.symbols(), [&](Symbol name) { return kernel_.is_data(name); }) ||
           contains_any(exited_loops_, access.loops.inames);
  }

  void note_reach(const ir::Statement& statement, const analysis::Access& access, const Affine& subscript,
                  Symbol length) {
    const bool is_refused = !access.is_conditional && kernel_.options.out_of_bounds == ir::Enforcement::refuse;
    if (!is_refused || has_bounds_from_data(access)) return;
    const auto [entry, is_new] =
        reach_at_.try_emplace({access.where.identity(), length, subscript - subscript.constant()}, reaches_.size());
    if (!is_new && reaches_[entry->second].subscript.constant() >= subscript.constant()) return;
    if (is_new) reaches_.emplace_back();
    reaches_[entry->second] = {
        access.where,
        subscript,
        length,
        {.span = span_of(statement, access),
         .message = fmt::format("{} is out of bounds: the array that was passed is too short", subject_of(access)),
         .cause = Cause::out_of_bounds}};
  }

  /// Nothing in `a[i + offset]`, or in a shape of its own, relates that size to the loops': only a call can do so.
  bool leave_to_call(const ir::Statement& statement, const analysis::Access& access, const Set& points,
                     const Set& inside) {
    const auto is_unrelated = [&](Symbol name) { return kernel_.is_size(name) && !access.loops.domain.mentions(name); };
    if (!any_of(inside.symbols(), is_unrelated)) return false;
    const Set outside = (points - inside).project_onto(kernel_.sizes());
    const Set running = points.project_onto(kernel_.sizes());
    if (outside.includes(running)) return false;
    if (any_of(at_call_, [&](const ConditionalWarning& known) { return known.sizes == outside; })) return true;
    constexpr std::string_view name = "out_of_bounds_for_some_sizes";
    const ir::Expr condition = ir::to_condition((running - outside).simplify().gist(running));
    at_call_.push_back(
        {outside,
         {.span = span_of(statement, access),
          .message = fmt::format("{} is out of bounds unless {}", subject_of(access), condition),
          .help = "an executor tests that at each call; if you launch this source yourself, ensure it and assume it",
          .warning_name = std::string(warnings_.wants(name, access.variable()) ? name : ""),
          .cause = Cause::out_of_bounds}});
    return true;
  }

  const ir::KernelData& kernel_;
  Warnings& warnings_;
  std::vector<ConditionalWarning>& at_call_;
  Symbols exited_loops_;
  std::vector<Reach> reaches_;
  std::map<std::tuple<const void*, Symbol, Affine>, std::size_t> reach_at_;
  std::unordered_set<Symbol> unproved_;
  std::unordered_map<const void*, std::vector<std::pair<Set, Set>>> proved_;  ///< by set: it, and what holds on it
};

}  // namespace

std::unordered_set<Symbol> check_bounds(const ir::KernelData& kernel, Warnings& warnings,
                                        std::vector<ConditionalWarning>& at_call) {
  return BoundsCheck(kernel, warnings, at_call).run();
}

}  // namespace loopwright::lower
