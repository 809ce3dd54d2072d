#pragma once

// A sum that ends inside a tile of an instruction goes on over zeros, so that the instruction can run there too.

#include <vector>

#include "trees/indices.hpp"
#include "trees/outlines.hpp"

namespace loopwright::lower {

/// Elements of an operand's tile that its writer leaves out, and that must be zero.
struct Padding {
  Symbol tile;
  std::size_t node = 0;  ///< the loop that holds the writer and nothing else
  poly::Set elements;    ///< over the loops around that one, and a name for each subscript
};
using Paddings = std::vector<Padding>;

/// Extends each product in `kernel` to whole tiles of its depth, if both factors of every new term can be made zero.
Paddings pad_products(const Schedule& schedule, ir::KernelData& kernel);

/// Adds the trees in which the work-items take turns to store the zeros, wherever `known` leaves any to store.
void add_zeros(Trees& trees, const Padding& padding, const poly::Set& known, const ir::Variable& tile,
               const poly::Affine& work_item, std::int64_t work_items, Indexer& indexer);

}  // namespace loopwright::lower
