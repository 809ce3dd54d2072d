#pragma once

// The mechanism behind add_prefetch, precompute and buffer_array:
//
//   for key:                                for key:
//     for sweep:                              for s in footprint: temporary[s] = value(base + s)     the fill
//       ... value(c) ...          becomes     for sweep: ... temporary[c - base] ...                 the uses
//                                             for s in footprint: array[base + s] = temporary[s]     the drain
//
// Nothing here asks whether that keeps the answer. The `staged` wrappers let lowering prove it.

#include <vector>

#include "data/staging/footprint.hpp"

namespace loopwright::transforms {

/// A statement that moves the footprint in or out.
struct Transfer {
  Symbol id;
  /// One for each coordinate, though those that the temporary has no axis for are dropped. An iname that the kernel
  /// has already is shared.
  std::vector<ir::Iname> inames;
};

/// Call `declare`, `fill` and perhaps `drain`, in that order. Expressions are over `coordinate_name(k)`.
class Stage {
 public:
  /// Finds the uses and their footprint.
  Stage(ir::KernelData& kernel, StageRequest request);

  const Footprint& footprint() const { return footprint_; }
  bool is_written() const;
  /// `expr` as the transfer evaluates it.
  ir::Expr at_coordinates_of(const Transfer& transfer, const ir::Expr& expr) const;

  /// Adds the temporary, with the footprint's axes, and makes the uses refer to it. One that exists grows to fit.
  void declare(ir::Variable temporary, const Transfer& fill);
  /// A temporary in global memory gets a barrier, whose id starts with `barrier_name`.
  void fill(const Transfer& transfer, const ir::Expr& value, std::string_view barrier_name);
  /// Stores `value` in the request's own value, an element of an array: in all of them, or only where a use writes.
  void drain(const Transfer& transfer, FunctionRef<ir::Expr(const ir::Expr& buffered)> value, bool only_written);

 private:
  ir::Expr element(ir::Exprs subscripts) const;
  ir::Expr element_of(const Transfer& transfer) const;
  void redirect_uses();
  void grow(ir::Variable& temporary, const ir::Variable& wanted) const;
  ir::Statement start_transfer(const Transfer& transfer, ir::Duty duty, const poly::Set& points);
  void inherit_order(ir::Statement& fill) const;
  void add_barrier(const ir::Statement& fill, std::string_view name);

  ir::KernelData& kernel_;
  StageRequest request_;
  Footprint footprint_;
  Symbols users_;  ///< the statements of the uses that are served, in the kernel's order
  Symbol name_, temporary_;
};

/// `prefix` and the name or the number of each axis of `array`, as names that are free in the kernel.
Symbols fresh_axis_names(const ir::KernelData& kernel, const ir::Variable& array, std::string_view prefix);

/// The name that the user gave, which must be free or a temporary's, or else a fresh one.
Symbol choose_temporary(const ir::KernelData& kernel, const Text& given, std::string_view otherwise, const Span& call);

/// The id that the user gave, which must be free, or else a fresh one.
Symbol choose_id(const ir::KernelData& kernel, const Text& given, std::string_view otherwise, const Span& call);

}  // namespace loopwright::transforms
