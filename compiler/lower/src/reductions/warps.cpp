// The 32 work-items of a warp can exchange registers, with no local memory and no barrier.

#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "reductions/emitter.hpp"

namespace loopwright::lower {

using ir::Exprs;

bool has_whole_warps(const ir::KernelData& kernel, const Emitter::Ranges& ranges) {
  return all_of(ranges, [&](const auto& entry) {
    return kernel.tag_of(entry.first) != ir::Tag{ir::Tag::Kind::local, 0} ||
           entry.second.size.value_or(1) % warp_size == 0;
  });
}

bool can_fold_in_warps(const Emitter& emitter, const Scope& scope, const Monoid& monoid, Symbol iname) {
  const ir::KernelData& kernel = emitter.kernel();
  const auto fits_a_register = [](DType type) { return (type.is_real() || type.is_integer()) && type.size() >= 4; };
  // All of a warp must take part, which a condition on data might prevent.
  const auto is_data = [&](Symbol name) { return kernel.is_data(name); };
  return emitter.has_warps() && kernel.tag_of(iname).number == 0 && monoid.is_commutative &&
         all_of(monoid.types, fits_a_register) && scope.predicates.empty() &&
         !any_of(scope.loops.domain.symbols(), is_data);
}

ir::Expr Emitter::shuffled(const ir::Expr& value, DType type, int distance) {
  const Symbol function(fmt::format("shuffle.{}", type));
  kernel_.c_functions.put({.name = function,
                           .parameters = {DType("uint32"), type, DType::int32()},
                           .results = {type},
                           .definitions = {{Target::cuda, {.callee = "__shfl_xor_sync"}}}});
  return ir::call(function, {ir::literal(std::int64_t{0xffffffff}, DType("uint32")), value, ir::integer(distance)});
}

Exprs fold_in_warps(Emitter& emitter, const Scope& scope, const Monoid& monoid, const Exprs& values) {
  Exprs own = loads_of(emitter.declare(monoid, "warp", false));
  const Exprs other = loads_of(emitter.declare(monoid, "neighbour", false));
  emitter.assign("warp", scope, own, values, {});
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    Exprs received;
    for (std::size_t part = 0; part < own.size(); ++part)
      received.push_back(emitter.shuffled(own[part], monoid.types[part], distance));
    emitter.assign("shuffle", scope, other, received, {});
    emitter.combine("merge", scope, monoid, own, own, other);
  }
  return own;
}

}  // namespace loopwright::lower
