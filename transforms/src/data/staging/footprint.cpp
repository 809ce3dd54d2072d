#include "data/staging/footprint.hpp"

#include <algorithm>
#include <unordered_set>

#include "data/staging/placement.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "shared/refusals.hpp"

namespace loopwright::transforms {
namespace {

using poly::Affine;
using poly::Set;

bool is_alike(const Use& one, const Use& other) {
  return one.where == other.where && one.is_write == other.is_write &&
         std::ranges::equal(one.coordinates, other.coordinates, {}, &Coordinate::affine, &Coordinate::affine);
}

std::vector<Use> distinct(const std::vector<Use>& uses) {
  std::vector<Use> kept;
  for (const Use& use : uses) {
    if (!any_of(kept, [&](const Use& other) { return is_alike(use, other); })) kept.push_back(use);
  }
  return kept;
}

Set box_of(const std::vector<FootprintAxis>& axes) {
  Set box;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    if (axes[at].is_stored()) box = box & poly::below(coordinate_name(at), axes[at].extent);
  }
  return box;
}

class FootprintFinder {
 public:
  FootprintFinder(const ir::KernelData& kernel, const StageRequest& request, const std::vector<Use>& uses)
      : kernel_(kernel), request_(request), uses_(uses), placement_(place_fill(kernel, request, uses)) {
    given_ = placement_.key;
    append(given_, kernel.sizes());
    append(given_, placement_.bounds);
    result_.key = placement_.key;
  }

  Footprint run() && {
    const std::vector<Use> sources = distinct(placement_.sources);
    for (std::size_t at = 0; at < request_.limits.size(); ++at) result_.axes.push_back(axis_for(sources, at));
    const Set exact = points_of(sources);
    if (exact.is_empty()) throw impossible(request_.step, "no iteration uses '{}'", request_.subject);
    result_.outline = outline_of(sources);
    result_.points = request_.bounding_box ? bounding_box_of(exact) : exact;
    result_.is_speculative = any_of(sources, [&](const Use& use) { return has_unknown_bounds(use); }) ||
                             any_of(placement_.sources, [](const Use& use) { return use.is_conditional; }) ||
                             (request_.bounding_box && !exact.includes(result_.points));
    choose_served_uses();
    result_.written = points_of(filtered(result_.uses, [](const Use& use) { return use.is_write; }));
    result_.points = result_.points & box_of(result_.axes);
    return std::move(result_);
  }

 private:
  bool has_unknown_bounds(const Use& use) const {
    return any_of(without(use.where.symbols(), given_), [&](Symbol name) { return kernel_.variables.contains(name); });
  }

  FootprintAxis axis_for(const std::vector<Use>& sources, std::size_t at) const {
    if (placement_.is_whole[at]) return whole_axis(at);
    const ir::Expr& offset = sources[0].coordinates[at].offset;
    const Symbol coordinate = coordinate_name(at);
    Set values = Set::nothing();
    for (const Use& use : sources) values = values | (use.where & poly::equal(coordinate, use.coordinates[at].affine));
    if (const std::optional<poly::Window> window = poly::constant_window(values, coordinate, given_)) {
      return {offset, window->base, window->size};
    }
    // Of the bases, those with more terms follow the key more closely.
    const std::vector<Affine> bases = poly::bounds_in(values, coordinate, given_).lower;
    for (auto base = bases.rbegin(); base != bases.rend(); ++base) {
      const std::vector<Affine> last = poly::bounds_in(values, coordinate - *base, kernel_.sizes()).upper;
      if (!last.empty()) return {offset, *base, last[0] + 1};
    }
    throw impossible(request_.step, "the sizes put no limit on how many values '{}' takes",
                     ir::to_expr(sources[0].coordinates[at].affine))
        .help("split the swept loop, and sweep its inner part");
  }

  FootprintAxis whole_axis(std::size_t at) const {
    const ir::Axis& limit = request_.limits[at];
    const std::optional<Affine> base = limit.base ? ir::to_affine(limit.base) : Affine();
    const std::optional<Affine> extent = ir::to_affine(limit.extent);
    if (!base || !extent) {
      throw impossible(request_.step, "the length of axis {} of '{}' is {}", at, request_.subject,
                       limit.extent ? "not affine" : "not known")
          .help("declare its shape, or sweep inames in place of ':'");
    }
    return {{}, *base, *extent, true};
  }

  /// The place in the temporary of a use's coordinate.
  Affine place_of(const Use& use, std::size_t at) const { return use.coordinates[at].affine - result_.axes[at].base; }

  /// It leaves whole axes open.
  Set points_of(const std::vector<Use>& uses) const {
    Set points = Set::nothing();
    for (const Use& use : uses) {
      Set touched = use.where;
      Symbols kept = given_;
      for (std::size_t at = 0; at < result_.axes.size(); ++at) {
        if (!result_.axes[at].is_stored() || result_.axes[at].is_whole) continue;
        kept.push_back(coordinate_name(at));
        touched = touched & poly::equal(kept.back(), place_of(use, at));
      }
      points = points | touched.project_onto(kept);
    }
    return points.pieces().size() > 1 ? points.simplify() : points;
  }

  Set outline_of(const std::vector<Use>& uses) const {
    Set keys = Set::nothing();
    for (const Use& use : uses) keys = keys | use.where.shadow(without(use.where.symbols(), given_));
    keys = keys.simplify().gist(kernel_.assumptions);
    return keys.pieces().size() == 1 ? keys : Set();
  }

  Set bounding_box_of(const Set& points) const {
    Set box = points.project_onto(given_).simplify();
    for (std::size_t at = 0; at < result_.axes.size(); ++at) {
      const Symbol place = coordinate_name(at);
      if (!points.mentions(place)) continue;
      const poly::Bounds bounds = poly::bounds_in(points, place, given_);
      for (const Affine& lower : bounds.lower) box = box & poly::at_most(lower, place);
      for (const Affine& upper : bounds.upper) box = box & poly::at_most(place, upper);
    }
    return box;
  }

  bool is_covered(const Use& use) const {
    if (!without(result_.key, use.inames).empty()) return false;
    poly::Substitution places;
    Set allowed;
    for (std::size_t at = 0; at < result_.axes.size(); ++at) {
      const FootprintAxis& axis = result_.axes[at];
      if (axis.is_whole) continue;
      if (use.coordinates[at].offset != axis.offset) return false;
      places.emplace(coordinate_name(at), place_of(use, at));
      allowed = allowed & poly::below(place_of(use, at), axis.extent);
    }
    return (allowed & result_.points.substitute(places)).includes(use.where & kernel_.assumptions);
  }

  /// A node is rewritten only if each of its uses is covered.
  void choose_served_uses() {
    std::unordered_set<std::size_t> left_alone;
    auto source = placement_.sources.begin();  // uses are sources in their own order
    for (const Use& use : uses_) {
      const bool is_source = source != placement_.sources.end() && source->statement == use.statement &&
                             source->node == use.node && is_alike(*source, use);
      if (is_source) ++source;
      if (!is_source && !is_covered(use)) left_alone.insert(use.node);
    }
    result_.uses = filtered(uses_, [&](const Use& use) { return !left_alone.contains(use.node); });
    if (result_.uses.empty()) {
      throw impossible(request_.step, "no use of '{}' stays inside the footprint", request_.subject)
          .note(kernel_.statements.at(uses_[0].statement).span, "this one does not")
          .help("widen the footprint, or sweep the inames that it mentions");
    }
  }

  const ir::KernelData& kernel_;
  const StageRequest& request_;
  const std::vector<Use>& uses_;
  const Placement placement_;
  Symbols given_;  ///< what has one value while one fill is in use
  Footprint result_;
};

}  // namespace

Footprint find_footprint(const ir::KernelData& kernel, const StageRequest& request) {
  request.within.require_statements(kernel, request.step.span);
  const std::vector<Use> uses = find_uses(kernel, request.within, request.finder, request.value);
  if (uses.empty()) {
    const std::string scope = request.within.is_everything() ? "" : fmt::format(" within '{}'", request.within);
    throw error(request.step.span, "{} finds no use of '{}'{}", request.step.description, request.subject, scope);
  }
  return FootprintFinder(kernel, request, uses).run();
}

Set in_plain_form(const ir::KernelData& kernel, const Footprint& footprint, const Set& points) {
  const Set box = footprint.outline & box_of(footprint.axes);
  return box & points.gist(box & kernel.assumptions);
}

}  // namespace loopwright::transforms
