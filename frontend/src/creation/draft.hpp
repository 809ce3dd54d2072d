#pragma once

// A kernel on its way from text to IR, and the steps that `make_kernel` takes it through, in their order.

#include <vector>

#include "creation/domains.hpp"
#include "loopwright/frontend/make_kernel.hpp"
#include "loopwright/ir/name_supply.hpp"
#include "syntax/line.hpp"

namespace loopwright::frontend {

/// A statement with all that the blocks around it say.
struct DraftStatement {
  ir::Statement statement;
  LineOptions options;  ///< the predicates have moved to the statement
  std::vector<TemporaryMark> temporaries;
  std::vector<Symbols> blocks;  ///< the inames of each `for` and `while` around it, outermost first
  Symbol id;                    ///< once the statement has moved into the kernel
};

/// The statements from `head`, the exit that tests the condition, to `last`.
struct WhileLoop {
  std::size_t head = 0, last = 0;

  bool holds(std::size_t statement) const { return head <= statement && statement <= last; }
};

struct Draft {
  const KernelOptions& options;
  Domains domains;
  ir::NameSupply names;  ///< knows every name that the user wrote
  ir::KernelData kernel;
  std::vector<DraftStatement> statements;
  std::vector<WhileLoop> while_loops;
  Symbols rule_order;  ///< each rule after those that it invokes
  std::vector<DType> structs;
  Symbols open_shapes;  ///< the variables whose extents are to be inferred
  poly::Substitution fixed_parameters;
};

std::vector<Line> lines_of(const std::vector<Instruction>& instructions);

/// Every name that the user wrote, or that `kernel` has.
ir::NameSupply names_in(const std::vector<Domain>& domains, const std::vector<Line>& lines,
                        const KernelOptions& options, const ir::KernelData& kernel);

/// Takes the steps below up to `nest_statements`. The kernel may have statements and variables already.
void read_lines(Draft& draft, std::vector<Line> lines);

/// Fills `statements`, `while_loops` and the kernel's rules, and gives each statement its id.
void flatten_blocks(Draft& draft, std::vector<Line> lines);

/// Turns `a, b = x, y` and loopy's `make_tuple(x, y)` into calls of a function that copies its arguments, so that all
/// the values are read before a target is written. The calls are inlined once the kernel is whole.
void expand_tuples(Draft& draft);

/// Adds the variables that are declared, and the arrays that the text writes or subscripts.
void declare_arrays(Draft& draft);

/// Turns the slices and whole arrays in calls into sub-arrays over new inames.
void sweep_slices(Draft& draft);

/// Looks up every name. Those that are left over become arguments passed by value, and the arguments are put in order.
void resolve_names(Draft& draft);

/// Gives every statement, reduction and sub-array its loops, and moves the statements into the kernel.
void nest_statements(Draft& draft);

/// Adds the dependencies that are asked for, and no others.
void add_requested_order(Draft& draft);

/// Adds dependencies: those that are asked for, those of `while` and `break`, and those on single writers.
void order_statements(Draft& draft);

}  // namespace loopwright::frontend
