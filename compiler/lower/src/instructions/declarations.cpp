#include <vector>

#include "loopwright/lower/instructions.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::lower {
namespace {

/// NVIDIA's tensor cores all deal out their sums alike: a warp holds 16 rows, in blocks of 8 x 8 with a pair of
/// neighbours in each lane.
Instruction tensor_core(std::string_view name, Instruction::Family family, std::int64_t rows, std::int64_t columns) {
  using enum Dimension;
  return {
      .name = Symbol(fmt::format("{}_{}x{}x16", name, rows, columns)),
      .family = family,
      .lanes = {{{"lane", column, 4, 2}, {"lane", row, 8, 1}, {"warp", row, rows / 16, 16}}},
      .loops = {
          {{"octet", column, columns / 8, 8}, {"octet", row, 2, 8}, {"pair", column, 2, 1}, {"term", depth, 16, 1}}}};
}

const std::vector<Instruction>& instructions() {
  using enum Instruction::Family;
  static const std::vector<Instruction> all{
      tensor_core("mma", warp, 16, 16),         tensor_core("wgmma", warpgroup, 64, 64),
      tensor_core("wgmma", warpgroup, 64, 128), tensor_core("wgmma", warpgroup, 64, 192),
      tensor_core("wgmma", warpgroup, 64, 256),
  };
  return all;
}

}  // namespace

std::int64_t Instruction::extent(Dimension dimension) const {
  std::int64_t product = 1;
  for (const Digit& digit : lanes) product *= digit.dimension == dimension ? digit.extent : 1;
  for (const Digit& digit : loops) product *= digit.dimension == dimension ? digit.extent : 1;
  return product;
}

const Instruction& require_instruction(std::string_view name, const Span& where) {
  for (const Instruction& instruction : instructions()) {
    if (instruction.name.str() == name) return instruction;
  }
  throw error(where, "there is no instruction named '{}'", name)
      .help("there are " + quote_each(map_to_vector(instructions(), [](const Instruction& one) { return one.name; })));
}

}  // namespace loopwright::lower
