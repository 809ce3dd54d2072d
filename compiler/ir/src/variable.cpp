#include "loopwright/ir/variable.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "loopwright/ir/affine_expr.hpp"

namespace loopwright::ir {
namespace {

Expr round_up(const Expr& value, int multiple) {
  if (!value || multiple <= 1) return value;
  return simplify_index(integer(multiple) *
                        operation(Op::floor_divide, {value + integer(multiple - 1), integer(multiple)}));
}

}  // namespace

std::vector<Axis> packed_axes(const Exprs& extents, bool fortran_order) {
  std::vector<Axis> axes;
  for (const Expr& extent : extents) {
    const std::size_t nesting = fortran_order ? axes.size() : extents.size() - 1 - axes.size();
    axes.push_back({.extent = extent, .nesting = static_cast<int>(nesting)});
  }
  return axes;
}

Exprs strides_of(const Variable& variable) {
  const std::vector<Axis>& axes = variable.axes;
  std::vector<std::size_t> fastest_first(axes.size());
  std::iota(fastest_first.begin(), fastest_first.end(), 0);
  std::ranges::stable_sort(fastest_first, {}, [&](std::size_t at) {
    return std::tuple(axes[at].kind != AxisKind::vector, axes[at].kind == AxisKind::separate, axes[at].nesting);
  });
  Exprs strides(axes.size());
  Expr packed = integer(1);
  for (const std::size_t at : fastest_first) {
    const Axis& axis = axes[at];
    if (axis.stride || axis.stride_from_call) {
      strides[at] = axis.stride;
    } else {
      strides[at] = round_up(packed, axis.pad_to);
    }
    const Expr room = axis.kind == AxisKind::vector && axis.extent.as_integer() == 3 ? integer(4) : axis.extent;
    packed = strides[at] && room ? room * strides[at] : Expr();
  }
  return strides;
}

std::string_view name_of(AddressSpace space) {
  constexpr std::array<std::string_view, 4> names{"auto", "private", "local", "global"};
  return names.at(static_cast<std::size_t>(space));
}

}  // namespace loopwright::ir
