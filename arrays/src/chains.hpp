#pragma once

// Elementwise operations are deferred, and the kernel that needs a result takes in the whole chain behind it.

#include <memory>
#include <string>
#include <vector>

#include "operations.hpp"

namespace loopwright::arrays {

class Link;

/// The array that `operation` will give.
Array defer(const Device& device, Operation operation, Layout layout);

/// The arguments of one kernel, which grow as expressions are added. The arrays are `x0[@]`, `x1[@]` and so on, where
/// `@` stands for their subscripts, and the scalars are `s0`, `s1`.
class Formula {
 public:
  /// `size` counts the points at which the expressions will be computed.
  explicit Formula(std::int64_t size) : size_(size) {}
  /// For a kernel that writes `target`, whose own elements it calls `$out`.
  explicit Formula(const Array& target) : size_(target.size()), target_(&target) {}

  /// These return the expression.
  std::string add(const Operand& operand);
  std::string add(const Operation& operation);
  std::string add_again(const Operation& operation);  ///< one that another kernel has already taken in

  const std::vector<Array>& arrays() const { return arrays_; }
  const std::vector<Scalar>& scalars() const { return scalars_; }

 private:
  bool takes_in(const std::shared_ptr<const Link>& link, const Array& array);
  std::string add_leaf(const Array& array);

  std::int64_t size_;
  const Array* target_ = nullptr;
  bool is_repeat_ = false;
  std::vector<Array> arrays_;
  std::vector<Scalar> scalars_;
  std::vector<std::shared_ptr<const Link>> links_;  // which keep other threads from overwriting their inputs
};

/// Whether each element of `operand`, once it is broadcast, is the very element of `target`.
bool is_same_view(const Array& operand, const Array& target);

}  // namespace loopwright::arrays
