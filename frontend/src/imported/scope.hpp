#pragma once

// What the parts of the writer share about one routine.

#include "imported/place.hpp"

namespace loopwright::imported {

struct Access {
  ir::Expr element;  ///< as the source has it
  Place place;
  bool is_write = false;
};

/// Iterations that no valid call has, such as those whose subscript is out of bounds.
struct Hazard {
  poly::Set points;
  Place place;
  Diagnostic refusal;  ///< for when all calls have them
};

struct Line {
  std::string text;
  Span origin;
};
using Lines = std::vector<Line>;

class Scope {
 public:
  Scope(const Routine& routine, const Callees& callees, const ir::Exprs& assumptions = {});

  const std::vector<Variable>& variables() const { return variables_; }
  const Variable& variable(Symbol name) const { return variables_[positions_.at(name)]; }
  /// The type that the kernel gives a variable or an iname. A size is signed there, and has at least 32 bits.
  DType type_of(Symbol name) const;
  DType index_type() const { return index_type_; }
  const Symbols& sizes() const { return sizes_; }
  bool is_pure_counter(Symbol name) const { return counters_.contains(name); }
  const Place& entry() const { return entry_; }

  Symbol fresh_name(const std::string& wanted) { return take_name(wanted, taken_); }
  /// Gives its name, as an expression of the source.
  ir::Expr add_temporary(const std::string& wanted, DType dtype, const Span& span);

  std::vector<Access> accesses;
  std::vector<Hazard> hazards;
  NameSet read, written, written_by_calls;
  std::map<ir::Op, Symbol> rules;  ///< that stand for the source's division and remainder

 private:
  void find_sizes(const Routine& routine);

  std::vector<Variable> variables_;
  std::map<Symbol, std::size_t> positions_;
  NameSet counters_, taken_;
  Symbols sizes_;
  DType index_type_ = DType::int32();
  Place entry_;
};

}  // namespace loopwright::imported
