#pragma once

#include <cstdint>
#include <vector>

#include "loopwright/analysis/events.hpp"

namespace loopwright::analysis {

/// Two iterations of the kernel as written that touch one element, at small sizes.
struct Witness {
  struct Iteration {
    Symbol statement;   ///< or the fill or drain of a buffer, for an element that it only carries along
    poly::Point loops;  ///< by written loop
    bool writes = false;
  };

  poly::Point sizes;
  Iteration first, second;  ///< in the written order
  Symbol variable;
  std::vector<std::int64_t> element;
};

/// The refusal of a schedule that would change the answer.
class Violation : public Error {
 public:
  Violation(Diagnostic diagnostic, Witness witness) : Error(std::move(diagnostic)), witness_(std::move(witness)) {}
  const Witness& witness() const { return witness_; }

 private:
  Witness witness_;
};

/// One small point of a set of instances of events, and the words for it.
class Example {
 public:
  /// `points` is not empty.
  Example(const Events& events, const poly::Set& points);
  /// Prefers a point at which both events are accesses of the kernel as written. The variable's last `added_axes` are
  /// not the user's, and are not shown.
  Example(const Events& events, const poly::Set& points, const Event& one, const Event& other, std::size_t added_axes);

  std::int64_t value(const poly::Affine& coordinate) const;
  /// "with n=3, ", or nothing if no size matters.
  std::string with_sizes() const;
  /// "iteration i=1", or the statement's id if it is in no loop.
  std::string iteration(const Event& event) const;
  /// "u[1]"
  std::string element(const Event& event) const;
  /// "with n=3, iteration i=1 writes u[1] and iteration i=2 reads it", at the place of each access.
  std::vector<Diagnostic::Note> notes(const Event& one, const Event& other) const;
  Witness witness(const Event& one, const Event& other) const;

 private:
  Witness::Iteration iteration_of(const Event& event) const;
  bool is_as_written(const Event& event) const;
  std::vector<std::int64_t> subscripts_of(const Event& event) const;
  bool is_in_written_order(const Event& one, const Event& other) const;

  const Events& events_;
  poly::Point point_;
  std::size_t added_axes_ = 0;
};

}  // namespace loopwright::analysis
