#pragma once

// Hardware instructions, each declared by the loop that it equals. A tensor core's is
//
//     for each of its lanes and loops:  sums[row, column] += float32(left[row, depth])*float32(right[depth, column])
//
// in which `row`, `column` and `depth` are numbers whose digits are those lanes and loops. `sums` is private, and the
// operands are local. Where the instruction is missing, or a guard cuts its loop, that loop runs.

#include <array>
#include <cstdint>
#include <string_view>

#include "loopwright/support/span.hpp"
#include "loopwright/support/symbol.hpp"

namespace loopwright::lower {

enum class Dimension : std::uint8_t { row, column, depth };

/// Runs from 0 to `extent - 1`, and adds `weight` times its value to the dimension.
struct Digit {
  std::string_view name;
  Dimension dimension = Dimension::row;
  std::int64_t extent = 1, weight = 1;
};

struct Instruction {
  enum class Family : std::uint8_t {
    warp,       ///< `mma.sync`, with operands that `ldmatrix` brings into registers
    warpgroup,  ///< `wgmma`, which reads local memory by itself while the work-items go on
  };
  Symbol name;
  Family family = Family::warp;
  /// On l.0, l.1 and l.2. A longer l.2 runs several instructions side by side.
  std::array<Digit, 3> lanes;
  /// Those of one work-item, by `Iname::instruction_loop`: three over its sums, then the depth.
  std::array<Digit, 4> loops;

  std::int64_t extent(Dimension dimension) const;
};

/// Refuses an unknown name at `where`.
const Instruction& require_instruction(std::string_view name, const Span& where);

}  // namespace loopwright::lower
