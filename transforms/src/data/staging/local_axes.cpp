#include "data/staging/local_axes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/grid.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/ir/reindex.hpp"
#include "loopwright/poly/bounds.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::transforms {
namespace {

/// Stands for a size that has no `approximately`, and for a stride that only the call can tell.
constexpr std::int64_t typical_size = 1000;

bool is_automatic(const ir::Iname& iname) { return iname.tag.kind == ir::Tag::Kind::local_auto; }

/// How far apart the elements of array arguments are that neighbouring iterations touch, summed over the accesses.
std::map<Symbol, double> strides_by_iname(const ir::KernelData& kernel, const ir::Statement& statement) {
  poly::Point sizes;
  for (const Symbol size : kernel.sizes()) sizes[size] = kernel.variables.at(size).approximately.value_or(typical_size);
  std::map<Symbol, double> totals;
  for (const analysis::Access& access : analysis::accesses_of(kernel, statement)) {
    const ir::Variable& array = kernel.variables.at(access.variable());
    if (array.role != ir::Role::array_argument || !access.element.is(ir::Kind::load)) continue;
    const ir::Exprs strides = ir::strides_of(array);
    std::map<Symbol, double> least;
    for (std::size_t at = 0; at < access.subscripts.size(); ++at) {
      const std::optional<std::int64_t> known = ir::evaluate(strides[at], sizes);
      const double stride = known ? static_cast<double>(*known) : std::pow(typical_size, array.axes[at].nesting);
      const poly::Affine subscript = access.subscripts[at].value_or(0);
      for (const poly::Term& term : subscript.terms()) {
        const double step = std::abs(static_cast<double>(term.coefficient) * stride);
        if (term.name) least[term.name] = std::min(least.try_emplace(term.name, step).first->second, step);
      }
    }
    for (const auto& [iname, step] : least) totals[iname] += step;
  }
  return totals;
}

class AxisAssigner {
 public:
  AxisAssigner(ir::KernelData& kernel, const ir::Step& step, const std::array<std::int64_t, 3>& group, Symbol id)
      : kernel_(kernel), step_(step), statement_(kernel.statements.at(id)), free_(group) {
    ir::for_each_nest(kernel, statement_, [&](const ir::Loops& loops) {
      for (const Symbol iname : loops.inames) {
        const ir::Tag tag = kernel.tag_of(iname);
        if (tag.kind == ir::Tag::Kind::local) free_.at(tag.number) = 0;
      }
    });
    for (const Symbol iname : statement_.loops.inames) {
      if (kernel.tag_of(iname).kind != ir::Tag::Kind::local_auto) continue;
      const poly::Interval range = poly::constant_range(statement_.loops.domain, iname);
      set_tag(iname, {});
      if (range.is_finite()) lengths_[iname] = range.size();
    }
  }

  void run() {
    const std::map<Symbol, double> strides = strides_by_iname(kernel_, statement_);
    for (std::size_t axis = 0; axis < free_.size(); ++axis) {
      Symbol best;
      for (const auto& [iname, length] : lengths_) {
        if (strides.contains(iname) && (!best || strides.at(iname) < strides.at(best))) best = iname;
      }
      if (best && free_.at(axis) > 0) assign(best, axis);
    }
    while (!lengths_.empty() && std::ranges::max(free_) > 0) {
      const auto [shortest, length] = *std::ranges::min_element(lengths_, {}, [](const auto& at) { return at.second; });
      const std::int64_t wanted = std::clamp<std::int64_t>(length, 1, std::ranges::max(free_));
      auto* const axis = std::ranges::find_if(free_, [&](std::int64_t size) { return size >= wanted; });
      assign(shortest, static_cast<std::size_t>(axis - free_.begin()));
    }
  }

 private:
  void set_tag(Symbol iname, ir::Tag tag) {
    kernel_.inames.edit(iname, [&](ir::Iname& changed) { changed.tag = tag; });
  }

  void assign(Symbol iname, std::size_t axis) {
    const ir::Tag tag{ir::Tag::Kind::local, static_cast<int>(axis)};
    const std::int64_t width = std::exchange(free_.at(axis), 0);
    const bool fits = lengths_.extract(iname).mapped() <= width;
    if (fits) return set_tag(iname, tag);
    ir::Iname outer = kernel_.inames.at(iname);
    ir::Iname inner = outer;
    outer.name = kernel_.fresh_name(iname.str() + "_outer");
    inner.name = kernel_.fresh_name(iname.str() + "_inner");
    inner.tag = tag;
    ir::reindex(kernel_, {.values = {{iname, poly::Affine(outer.name) * width + inner.name}},
                          .inames = {outer, inner},
                          .constraints = poly::below(inner.name, width),
                          .step = step_});
  }

  ir::KernelData& kernel_;
  const ir::Step& step_;
  const ir::Statement statement_;
  std::array<std::int64_t, 3> free_;        ///< the length of each axis that the statement lacks, else 0
  std::map<Symbol, std::int64_t> lengths_;  ///< of the inames that wait for an axis
};

}  // namespace

void assign_local_axes(ir::KernelData& kernel, const ir::Step& step) {
  if (!any_of(kernel.inames, is_automatic)) return;
  const std::array<std::int64_t, 3> group = analysis::group_size(kernel);
  for (const Symbol id : kernel.statements.names()) {
    const auto waits = [&](Symbol iname) { return kernel.tag_of(iname).kind == ir::Tag::Kind::local_auto; };
    if (any_of(kernel.statements.at(id).loops.inames, waits)) AxisAssigner(kernel, step, group, id).run();
  }
}

}  // namespace loopwright::transforms
