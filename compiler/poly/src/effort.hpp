#pragma once

// A limit on the work that one operation on sets may take, in all the questions that it leads to. It counts steps and
// not time, so the same input always meets it or never does.

#include <cstddef>

namespace loopwright::poly {

/// Marks an operation. The outermost one on a thread starts with a full allowance, which those inside it share.
class Effort {
 public:
  Effort();
  Effort(const Effort&) = delete;
  Effort& operator=(const Effort&) = delete;
  ~Effort();

  /// Whether isl is asked for the first time since the allowance was full. It counts its own steps.
  static bool is_new_to_isl();
};

/// Throws TooHard if the present operation has no steps left. A step is about that of adding two coefficients.
void spend(std::size_t steps);

}  // namespace loopwright::poly
