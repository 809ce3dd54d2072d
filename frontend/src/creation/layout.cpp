#include "creation/layout.hpp"

#include <bit>

#include "loopwright/frontend/parse.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "syntax/line.hpp"

namespace loopwright::frontend {
namespace {

using ir::Expr;
using ir::Variable;

/// Unknown extents may still list their axes, and the lengths of some.
bool is_given(const Extents& extents) { return extents.kind == Extents::Kind::given || !extents.axes.empty(); }

bool is_fortran_order(const Text& order) {
  if (order.empty() || order.view() == "C" || order.view() == "c") return false;
  if (order.view() == "F" || order.view() == "f") return true;
  throw error(order.span(), "an order is 'C' or 'F', not '{}'", order);
}

std::size_t rank_of(const Declaration& declaration, std::optional<std::size_t> used_rank) {
  const ArrayOptions& options = declaration.options;
  if (is_given(declaration.shape)) return declaration.shape.axes.size();
  if (options.initializer) return options.initializer->shape.size();
  if (is_given(options.strides)) return options.strides.axes.size();
  if (!options.dim_names.empty()) return options.dim_names.size();
  if (used_rank) return *used_rank;
  return std::max<std::size_t>(options.dim_tags.size(), declaration.kind == Declaration::Kind::array ? 1 : 0);
}

/// One entry for each axis, missing where `extents` says nothing.
ir::Exprs per_axis(const Variable& variable, const Extents& extents, std::string_view what) {
  if (!is_given(extents)) return ir::Exprs(variable.axes.size());
  if (extents.axes.size() != variable.axes.size()) {
    throw error(variable.span, "'{}' has {} axes, but its {} has {} entries", variable.name, variable.axes.size(), what,
                extents.axes.size());
  }
  return map_to_vector(extents.axes, [](const Expression& entry) { return entry ? entry.syntax() : Expr(); });
}

void set_axes(Variable& variable, Expr ir::Axis::* field, const ir::Exprs& values) {
  for (std::size_t at = 0; at < values.size(); ++at) variable.axes[at].*field = values[at];
}

void set_strides(Variable& variable, const ArrayOptions& options) {
  const bool has_strides = options.strides.kind != Extents::Kind::automatic;
  if (has_strides && !options.dim_tags.empty()) {
    throw error(variable.span, "'{}' may have strides or dim_tags, but not both", variable.name);
  }
  if (!options.dim_tags.empty()) apply_axis_tags(variable, options.dim_tags, variable.span);
  if (has_strides) {
    set_axes(variable, &ir::Axis::stride, per_axis(variable, options.strides, "strides"));
    for (ir::Axis& axis : variable.axes) axis.stride_from_call = !axis.stride;
  }
  if (is_given(options.storage_shape)) {
    Variable storage = variable;
    set_axes(storage, &ir::Axis::extent, per_axis(variable, options.storage_shape, "storage_shape"));
    set_axes(variable, &ir::Axis::stride, strides_of(storage));
  }
}

void set_axis_names(Variable& variable, const Names& names) {
  if (names.empty()) return;
  if (names.size() != variable.axes.size()) {
    throw error(variable.span, "'{}' has {} axes, but {} dim_names", variable.name, variable.axes.size(), names.size());
  }
  for (std::size_t at = 0; at < names.size(); ++at) variable.axes[at].name = require_identifier(names[at], "an axis");
}

void set_initializer(Variable& variable, const ConstantArray& contents) {
  poly::Affine count = 1;
  bool fits = variable.axes.size() == contents.shape.size();
  for (std::size_t at = 0; fits && at < contents.shape.size(); ++at) {
    Expr& extent = variable.axes[at].extent;
    fits = contents.shape[at] >= 0 && (!extent || extent.as_integer() == contents.shape[at]);
    extent = ir::integer(contents.shape[at]);
    count = count * contents.shape[at];
  }
  if (!fits || count.constant() != std::ssize(contents.elements)) {
    throw error(variable.span, "the initializer of '{}', with shape ({}) and {} elements, does not fit its shape",
                variable.name, join(contents.shape), contents.elements.size());
  }
  if (!variable.dtype) variable.dtype = contents.dtype;
  if (!variable.dtype || !variable.dtype.fields().empty()) {
    throw error(variable.span, "'{}' has an initializer, so it needs a scalar type", variable.name);
  }
  std::vector<std::byte> bytes(contents.elements.size() * variable.dtype.size());
  for (std::size_t at = 0; at < contents.elements.size(); ++at) {
    store_number(variable.dtype, contents.elements[at], &bytes[at * variable.dtype.size()]);
  }
  variable.initializer = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
}

void finish_temporary(Variable& variable, const ArrayOptions& options) {
  if (options.is_input || options.is_output || options.offset_from_call ||
      any_of(variable.axes, [](const ir::Axis& axis) { return axis.stride_from_call; })) {
    throw error(variable.span, "'{}' is a temporary, so a call can neither pass it nor tell its layout", variable.name);
  }
  variable.space = parse_address_space(options.address_space);
  set_axes(variable, &ir::Axis::base, per_axis(variable, options.base_indices, "base_indices"));
  if (!options.base_storage.empty()) variable.base_storage = require_identifier(options.base_storage, "a storage");
  if (options.initializer) set_initializer(variable, *options.initializer);
  if (options.initializer && variable.base_storage) {
    throw error(variable.span, "'{}' shares its storage, so it cannot have an initializer", variable.name);
  }
}

void finish_argument(Variable& variable, const ArrayOptions& options, const KernelOptions& kernel_options) {
  if (options.initializer || !options.base_storage.empty() || is_given(options.base_indices)) {
    throw error(variable.span, "'{}' is an argument; initializer, base_storage and base_indices are for temporaries",
                variable.name);
  }
  variable.space = ir::AddressSpace::global;
  variable.is_input = options.is_input;
  variable.is_output = options.is_output;
  variable.offset_from_call = options.offset_from_call || (kernel_options.offsets_from_call && !options.offset);
}

}  // namespace

Variable declared_variable(const Declaration& declaration, Symbol name, const Span& span,
                           std::optional<std::size_t> used_rank, const KernelOptions& kernel_options) {
  Variable variable{.name = name,
                    .dtype = declaration.dtype,
                    .span = span,
                    .labels = declaration.tags.symbols(),
                    .is_image = declaration.is_image};
  if (declaration.kind == Declaration::Kind::value) {
    variable.role = ir::Role::value_argument;
    variable.approximately = declaration.approximately;
    return variable;
  }
  const ArrayOptions& options = declaration.options;
  const bool is_temporary = declaration.kind == Declaration::Kind::temporary;
  variable.role = is_temporary ? ir::Role::temporary : ir::Role::array_argument;
  variable.axes =
      ir::packed_axes(ir::Exprs(rank_of(declaration, used_rank)),
                      is_fortran_order(options.order.empty() ? kernel_options.default_order : options.order));
  set_axes(variable, &ir::Axis::extent, per_axis(variable, declaration.shape, "shape"));
  set_strides(variable, options);
  set_axis_names(variable, options.dim_names);
  if (options.offset && options.offset.syntax().as_integer() != 0) variable.offset = options.offset.syntax();
  variable.is_read_only = options.read_only;
  variable.for_atomic = options.for_atomic;
  variable.alignment = options.alignment;
  if (options.alignment < 0 || std::popcount(static_cast<unsigned>(options.alignment)) > 1) {
    throw error(span, "the alignment of '{}' is {}, which is not a power of two", name, options.alignment);
  }
  if (is_temporary) {
    finish_temporary(variable, options);
  } else {
    finish_argument(variable, options, kernel_options);
  }
  return variable;
}

}  // namespace loopwright::frontend
