#include "executor/pointers.hpp"

#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/cause.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

poly::Point integers_among(const Passed& passed) {
  poly::Point integers;
  for (const auto& [name, value] : passed) {
    const Scalar* scalar = std::get_if<Scalar>(&value);
    if (scalar != nullptr && scalar->dtype().is_integer()) integers[name] = std::get<std::int64_t>(scalar->number());
  }
  return integers;
}

/// A first axis whose length the sizes do not tell takes as many rows as there are.
std::optional<Layout> declared_layout(const ir::Variable& variable, const Array& array, const poly::Point& sizes) {
  Layout layout{.offset = array.offset()};
  const ir::Exprs strides = ir::strides_of(variable);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::optional<std::int64_t> stride = ir::evaluate(strides[axis], sizes);
    std::optional<std::int64_t> length = ir::evaluate(variable.axes[axis].extent, sizes);
    if (!length && axis == 0 && stride > 0) length = array.size() / *stride;
    if (!stride || !length) return std::nullopt;
    layout.shape.push_back(std::max<std::int64_t>(*length, 0));
    layout.strides.push_back(*stride);
  }
  return layout;
}

}  // namespace

void view_pointers(const ir::KernelData& kernel, Passed& passed) {
  for (const ir::Variable& variable : kernel.variables) {
    const Array* array = contains(variable.labels, "pointer") ? passed_array(passed, variable.name) : nullptr;
    if (array == nullptr || !array->flags().c_contiguous) continue;
    const std::optional<Layout> layout = declared_layout(variable, *array, integers_among(passed));
    if (!layout || layout->shape == array->shape()) continue;
    // Rows of another length are far more likely a mistake than memory to be cut anew.
    if (layout->shape.size() == array->shape().size() && array->ndim() > 1 && layout->strides != array->strides())
      continue;
    if (const std::int64_t needed = layout->footprint().second - array->offset(); needed > array->size()) {
      throw error(variable.span, "'{}' must have at least {} elements, but an array of shape {} was passed",
                  variable.name, needed, array->shape())
          .because(Cause::wrong_value);
    }
    passed.at(variable.name) = array->view(*layout);
  }
}

}  // namespace loopwright::runtime
