#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/ir/expr.hpp"
#include "loopwright/ir/loops.hpp"

namespace loopwright::ir {

enum class StatementKind : std::uint8_t {
  assignment,  ///< `targets = value`; several targets take a reduction's or a call's several results
  nop,
  local_barrier,
  global_barrier,
  exit_loop,  ///< `break` out of the loop `exits`; a `while` is a loop with no upper bound that starts with one
  c_text,     ///< the user's own C in `text`, which writes `targets` and reads `reads`
};

/// What a statement is there for. A stage (see Kind::staged) adds statements that the written kernel does not have.
enum class Duty : std::uint8_t {
  written,
  fill,     ///< its target is a `staged` load; it reads on behalf of the stage's uses
  drain,    ///< its value holds a `staged` load; it writes on behalf of the stage's uses
  support,  ///< a barrier between a fill and its uses
};

enum class Atomicity : std::uint8_t { none, update, initialize };
enum class MemoryScope : std::uint8_t { local, global, any };

/// The user's word that accesses to memory of `scope` need no ordering against `statement`, in either direction.
struct NoSync {
  Symbol statement;
  MemoryScope scope = MemoryScope::any;

  bool operator==(const NoSync&) const = default;
};

/// A name that C text can use for the value of an expression.
struct Binding {
  Symbol name;
  Expr value;
};

struct Statement {
  Symbol name;  ///< the id
  StatementKind kind = StatementKind::assignment;
  Duty duty = Duty::written;
  Exprs targets;  ///< loads, perhaps under `member`, `staged` or `sub_array`
  Expr value;
  Exprs predicates;  ///< it runs where all hold; each is evaluated only where those before it hold
  Loops loops;

  Symbols dependencies;                 ///< ids of statements that run first within the loops that both share
  bool dependencies_are_final = false;  ///< `dep=*`: the single-writer rule adds none
  Symbols groups, conflicts;
  std::vector<NoSync> no_sync;
  int priority = 0;
  Symbols tags;
  Atomicity atomicity = Atomicity::none;

  Symbol exits;
  std::string text;
  std::vector<Binding> bindings;
  Exprs reads;  ///< of C text: names, and loads; here and in its targets, a load with no subscripts is the whole array

  /// For a statement that computes part of another's reduction: that one's id, and, if that one fills a stage, its
  /// `staged` target, which this one does not touch.
  Symbol part_of;
  Expr serves;

  Span span;
  Step moved_by;  ///< the last step that could have changed when its iterations run

  Symbol written_id() const { return part_of ? part_of : name; }
  bool is_barrier() const { return kind == StatementKind::local_barrier || kind == StatementKind::global_barrier; }
  std::string str() const;  ///< without its options
};

}  // namespace loopwright::ir
