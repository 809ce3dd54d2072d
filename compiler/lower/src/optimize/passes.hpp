#pragma once

// The passes behind `optimize`, in their order. Each leaves loop bounds alone.

#include "loopwright/ir/name_supply.hpp"
#include "loopwright/lower/program.hpp"

namespace loopwright::lower {

/// Marks as unrolled the loops that have a few iterations, always as many, and then become straight code.
void unroll_short_loops(Launch& launch);

/// Orders each offset's terms from the outermost loop inwards, so that what a loop does not change is one operand.
/// Constants and unrolled loops come last, so that neighbouring elements share all the rest.
void regroup_offsets(Launch& launch, const Program& program);

/// Defines a constant for each expression that is computed twice, and for each part of an offset that a loop does not
/// change. A load is shared only inside its statement, and what could trap or overflow is computed only where it was.
void name_values(Launch& launch, const Program& program, ir::NameSupply& names);

/// Where a sequential loop steps through an array by a stride that is not a literal, a variable carries the offset
/// from one iteration to the next.
void carry_offsets(Launch& launch, Program& program, ir::NameSupply& names);

/// Offsets are seldom this tall, and passing over the others bounds the work on each node.
constexpr std::uint32_t tallest_offset = 32;

/// Whether the node is an operation on integers that cannot trap, and costs little.
bool is_index_arithmetic(const ir::Expr& node);

/// Whether the device's compiler turns the loop into straight code or into lanes of a vector.
bool is_straight(const Tree& loop);

/// Whether an offset may be computed in parts, or where a guard or an empty loop would have skipped it. In 32 bits that
/// could overflow.
bool has_spare_bits(const Program& program);

}  // namespace loopwright::lower
