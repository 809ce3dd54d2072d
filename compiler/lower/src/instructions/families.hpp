#pragma once

// What each family of instructions asks of its operands' layout, and the CUDA that runs it.

#include <span>

#include "instructions/product.hpp"
#include "loopwright/support/function_ref.hpp"
#include "trees/indices.hpp"

namespace loopwright::lower {

/// Builds the trees of instructions, and puts their definitions into the program.
class InstructionWriter {
 public:
  InstructionWriter(const Product& product, poly::Set known, Indexer& indexer, Program& program)
      : product(product), indexer(indexer), program(program), known_(std::move(known)) {}

  /// A call of `function`, which `definition` defines.
  Tree call(std::string_view definition, std::string function, ir::Exprs elements = {}) const;
  ir::Expr element(const ir::Variable& variable, const poly::Affine& offset) const;
  /// `body` inside the loops, unrolled.
  Trees unrolled(std::span<const FixedLoop> loops, Trees body) const;
  /// Adds a private buffer with a fragment of the operand for each iteration of those `loops` that move it, and the
  /// trees that `fill` gives for one, around which it puts those loops. Gives the first word of an iteration's
  /// fragment.
  ir::Expr add_fragments(Trees& trees, const Operand& operand, std::span<const FixedLoop> loops,
                         FunctionRef<Trees(const ir::Expr&)> fill) const;
  /// The same for an operand that is held in registers already.
  ir::Expr add_held_fragments(Trees& trees, const Operand& operand, std::span<const FixedLoop> loops) const;
  /// "f16" or "bf16"
  std::string_view operand_type() const;

  const Product& product;
  Indexer& indexer;
  Program& program;

 private:
  poly::Set known_;
};

/// An operand as `ldmatrix` reads it: runs of 16 bytes, along the depth or across it.
struct Runs {
  bool are_across = false;
};
Runs require_runs(const Product& product, const Operand& operand);
/// The product over the `others` of its loops, by `mma.sync`.
Trees warp_product(const InstructionWriter& writer, const std::array<Runs, 2>& runs, std::span<const FixedLoop> others);

/// An operand as `wgmma` reads it.
struct Descriptor {
  std::uint64_t bits = 0;  ///< all but the address
  bool is_transposed = false;
};
Descriptor require_descriptor(const Product& product, const Operand& operand);
/// Starts the product over the `others` of its loops, by `wgmma`. Its sums and operands are in use until it is awaited.
Trees start_warpgroup_product(const InstructionWriter& writer, const std::array<Descriptor, 2>& descriptors,
                              std::span<const FixedLoop> others);
/// Waits until at most the latest `pending` of the started products are unfinished.
Tree await_warpgroup_products(const InstructionWriter& writer, int pending);
/// Shows a work-item's writes to local memory to the `wgmma` of any work-item after the next barrier.
Tree publish_to_warpgroups(const InstructionWriter& writer);

}  // namespace loopwright::lower
