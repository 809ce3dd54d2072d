#pragma once

// An event is an access with its time in the written order and its time and place under the schedule. Every check of
// a schedule is a question about two or three events.

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "loopwright/analysis/placement.hpp"

namespace loopwright::analysis {

/// When something happens in a loop nest.
struct Time {
  const LoopNest::Position* position = nullptr;
  std::vector<poly::Affine> coordinates;  ///< one for each loop around it
  bool is_write = false;                  ///< a statement reads before it writes

  std::size_t shared_depth(const Time& other) const;
  bool stands_before(const Time& other) const;
};

/// The points at which the two are in the same iteration of their outermost `depth` loops.
poly::Set together(const Time& one, const Time& other, std::size_t depth);
/// Those at which `one` is earlier and loop number `level` is the first to tell; the level after the shared loops is
/// the order of the text.
poly::Set earlier_at(const Time& one, const Time& other, std::size_t level);
poly::Set earlier(const Time& one, const Time& other);

struct Event {
  const Access* access = nullptr;
  std::size_t statement = 0;  ///< the position of the statement that touches the memory
  /// That of the written statement on whose behalf it does: itself, or a use of the stage that it fills or drains.
  std::size_t served = 0;
  bool is_write = false;
  /// It surely happens at each point of `where`, and touches the element that `cell` says.
  bool is_exact = true;
  /// The event is part of `x = x op y`, which commutes with others of the same `op`.
  std::optional<ir::Op> commutes;
  bool is_update = false;  ///< its statement reads and writes this very element

  poly::Set where;
  /// The points at which the served statement makes this very access. A buffer moves elements that it does not touch.
  poly::Set as_written;
  /// The subscripts; one that is not affine is a dimension of its own. A member that is picked adds a last one.
  std::vector<poly::Affine> cell;
  std::vector<poly::Affine> key;  ///< of the stage that it goes through
  /// For a fill or a drain, the stage and the key under which it works.
  Symbol duty_stage;
  std::vector<poly::Affine> duty_key;
  std::vector<poly::Affine> iteration;  ///< the values of the served statement's origin
  Time written, scheduled;
  std::array<poly::Affine, axis_count> place;

  Symbols dimensions;  ///< of `where`, besides sizes and `bounds`
  Symbols bounds;      ///< temporaries that bound its loops

  Symbol variable() const { return access->variable(); }
  Symbol stage() const { return access->stage ? access->stage->symbol : Symbol(); }
  /// Another instance: the dimensions, and if asked the bounds, get `mark` added to their names.
  Event copy(std::string_view mark, bool with_bounds = false) const;
};

poly::Set all_equal(const std::vector<poly::Affine>& one, const std::vector<poly::Affine>& other);

/// Makes the events of a kernel. Without a placement they have only a written time.
class Events {
 public:
  Events(const ir::KernelData& kernel, const Placement* placement);

  /// The events of one variable, in the order of the kernel's statements.
  std::vector<Event> of(Symbol variable) const;
  /// The accesses to a variable, each with its statement's position.
  using Site = std::pair<std::size_t, const Access*>;
  const std::vector<Site>& sites(Symbol variable) const;

  const ir::KernelData& kernel() const { return kernel_; }
  const LoopNest& written() const { return written_; }
  /// Whether a `break` may keep the statement from running.
  bool is_breakable(std::size_t statement) const;
  /// Whether the statement shares a parallel loop with a barrier that the user asked for.
  bool is_in_lockstep(std::size_t statement) const;

 private:
  Event event_of(const Site& site) const;
  Time written_time(const Site& site) const;
  void add_place(Event& event) const;
  std::vector<Event> on_behalf(const Event& event, int depth) const;
  void find_lockstep_loops();

  const ir::KernelData& kernel_;
  const Placement* placement_;
  std::vector<std::vector<Access>> own_accesses_;  ///< used where there is no placement
  LoopNest written_;
  std::unordered_map<Symbol, std::vector<Site>> sites_;
  std::unordered_map<Symbol, std::vector<Site>> uses_;  ///< by stage
  std::unordered_map<Symbol, bool> is_drained_;         ///< by stage
  Symbols exited_loops_;
  std::map<std::size_t, Axes> lockstep_;  ///< by node of the written nest: the axes that a barrier in it joins
};

}  // namespace loopwright::analysis
