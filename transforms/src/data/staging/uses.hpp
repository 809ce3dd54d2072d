#pragma once

// The places that a stage may serve, and the iterations at which each one is evaluated.

#include <functional>
#include <optional>
#include <vector>

#include "match/within.hpp"

namespace loopwright::transforms {

/// Says whether a node is a use, by giving its coordinates: an array's subscripts, or a rule's arguments.
using UseFinder = std::function<std::optional<ir::Exprs>(const ir::Expr&, const Place&)>;

/// `offset + affine`, in the terms of a statement.
struct Coordinate {
  ir::Expr offset;  ///< the terms that are not affine, if any
  poly::Affine affine;
};

struct Use {
  Symbol statement;
  std::size_t node = 0;  ///< counts the nodes that the finder picks; a rule's argument can be several uses
  Symbols inames;        ///< of the statement and the reductions around the use
  poly::Set where;
  bool is_write = false;
  bool is_conditional = false;  ///< data decides at which points of `where` it happens
  std::vector<Coordinate> coordinates;
};

/// Of a subscript.
Coordinate to_coordinate(const ir::KernelData& kernel, const poly::Set& domain, const ir::Expr& expr);

/// In the order of the statements. `value` is what a use stands for, over `coordinate_name(k)`: where it computes with
/// a coordinate, that keeps its type.
std::vector<Use> find_uses(const ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder,
                           const ir::Expr& value = {});

/// Replaces each node that `finder` picks by what `replace` makes of its number and coordinates, unless that is null.
void replace_uses(ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder,
                  FunctionRef<ir::Expr(std::size_t node, const ir::Exprs& coordinates)> replace);

/// Renames the parameters that hide an iname or a size in the rules around a use, so that a use can mention those.
void unhide_names(ir::KernelData& kernel, const StackMatch& within, const UseFinder& finder);

/// Picks the elements of `array` that carry `tag`, or all if there is none. It leaves out what C text and callees
/// access, and the targets of statements unless `with_targets`. A stage's temporary is picked with its wrapper.
UseFinder element_finder(const ir::KernelData& kernel, Symbol array, Symbol tag, bool with_targets);

}  // namespace loopwright::transforms
