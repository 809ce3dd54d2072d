// A reduction whose range grows with an outer loop needs to fold only what each iteration adds.

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "simplify/reductions/emitter.hpp"

namespace loopwright::lower {
namespace {

using ir::Exprs;
using poly::Set;

/// Each lane folds what its iteration adds, and then takes in the lanes before it at doubling distances.
Exprs scan_across_work_items(Emitter& emitter, const Scope& scope, const Fold& additions, Symbol sweep) {
  const Monoid& monoid = additions.monoid;
  const Lanes lanes(emitter, scope, monoid, sweep, additions.span);
  const Exprs own = fold_sequentially(emitter, scope, additions);
  emitter.assign("share", scope, lanes.at(lanes.own), own, {});
  for (std::int64_t distance = 1; distance < lanes.count; distance *= 2) {
    const Scope receivers = scope.where(scope.loops.domain.substitute({{sweep, poly::Affine(sweep) - distance}}));
    emitter.combine("gather", receivers, monoid, own, lanes.at(lanes.own - distance), own);
    emitter.assign("share", receivers, lanes.at(lanes.own), own, {});
  }
  return own;
}

Exprs scan_sequentially(Emitter& emitter, const Scope& scope, const Fold& additions, Symbol sweep) {
  const std::string stem = join(additions.loops.inames, "_");
  Exprs running = loads_of(emitter.declare(additions.monoid, "acc_" + stem, true));
  Symbols unentered = additions.unentered;
  unentered.push_back(sweep);
  emitter.assign(stem + "_init", leaving(scope, sweep), running, additions.monoid.neutral, unentered);
  const Scope inside = scope.around(additions.loops);
  const Exprs operands = additions.operands(inside);
  emitter.combine(stem + "_update", inside, additions.monoid, running, running, operands);
  return running;
}

/// Whether a later iteration of the sweep can add an element that is not after all the earlier ones.
bool adds_out_of_order(const Set& added, const Set& folded, const ir::Loops& loops) {
  if (loops.inames.size() != 1) return true;
  const Symbol earlier("#earlier");
  return !(added & folded.substitute({{loops.inames[0], earlier}}) & poly::less(loops.inames[0], earlier)).is_empty();
}

}  // namespace

Exprs scan(Emitter& emitter, const Scope& scope, const Fold& reduction, Symbol sweep, std::string& why_not) {
  const ir::KernelData& kernel = emitter.kernel();
  const auto fail = [&](std::string reason) {
    why_not = std::move(reason);
    return Exprs();
  };
  const ir::Tag tag = kernel.tag_of(sweep);
  const auto is_parallel = [&](Symbol iname) { return kernel.tag_of(iname).is_hardware(); };
  const auto is_whole = [&](const ir::Origin& origin) {
    return !origin.value.mentions(sweep) || origin.value == sweep;
  };
  if (tag.kind == ir::Tag::Kind::group || tag.is_interleaved())
    return fail(fmt::format("'{}' is tagged {}", sweep, tag));
  if (any_of(reduction.loops.inames, is_parallel)) return fail("its own iname is on a hardware axis");
  if (!scope.predicates.empty()) return fail("it stands under a condition");
  if (!all_of(scope.loops.origin, is_whole))
    return fail(fmt::format("'{}' comes from splitting, joining or mapping a loop", sweep));

  const poly::Substitution step_back{{sweep, poly::Affine(sweep) - 1}};
  const Set& iterations = scope.loops.domain;
  const Symbol sooner("#sooner");
  const Set has_predecessor =
      (iterations & iterations.substitute({{sweep, sooner}}) & poly::less(sooner, sweep)).project_out({sooner});
  if (!iterations.substitute(step_back).includes(has_predecessor)) return fail(fmt::format("'{}' skips values", sweep));
  const Set folded = (iterations & reduction.loops.domain).substitute(step_back);
  if (!reduction.loops.domain.includes(folded & iterations))
    return fail(fmt::format("its range does not grow with '{}'", sweep));

  Fold additions = reduction;
  additions.loops.domain = ((iterations & reduction.loops.domain) - folded).simplify();
  if (!reduction.monoid.is_commutative && adds_out_of_order(additions.loops.domain, folded, reduction.loops)) {
    return fail("its range does not grow at the end");
  }
  return (tag.kind == ir::Tag::Kind::local ? scan_across_work_items : scan_sequentially)(emitter, scope, additions,
                                                                                         sweep);
}

}  // namespace loopwright::lower
