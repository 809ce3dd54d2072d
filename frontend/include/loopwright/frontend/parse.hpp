#pragma once

// The parts of the kernel language that transformations and the script reader take as arguments.

#include <cstdint>
#include <string_view>

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// An expression as it is written, before any name is looked up: each bare name is a Kind::name, `a[...]` a load, and
/// `f(...)` a call, whether `f` is a function, a rule or a reduction. `a$t` sets the node's tag.
ir::Expr parse_syntax(const Text& text);

/// Whether a subscript from `parse_syntax` is a bare `:`.
bool is_whole_axis(const ir::Expr& subscript);

/// Looks up the names of `syntax` in `kernel`, and refuses those that it lacks. `parameters` stay plain names, and hide
/// the kernel's. A reduction runs over the kernel's domain for its inames.
ir::Expr resolve(const ir::KernelData& kernel, const ir::Expr& syntax, const Symbols& parameters = {});

/// `resolve` of `parse_syntax`.
ir::Expr parse_expression(const ir::KernelData& kernel, const Text& text, const Symbols& parameters = {});

/// "n, m + 1", "(n,)" or "()", over plain names.
ir::Exprs parse_shape(const Text& text);

/// `{[i, j]: 0 <= i, j < n}` or `<[i, j]: 0 <= i, j < n>`
struct Domain {
  Symbols inames;
  poly::Set set;
  Symbols parameters;  ///< every other name that it declares or mentions, even if `set` has no use for it
  Span span;
};
Domain parse_domain(const Text& text);

/// Conditions over any names: "n >= 1 and n mod 4 = 0", "new = old + 1", "[n] -> {: n > 0}". Of no text, every point.
poly::Set parse_constraints(const Text& text);

/// The same, over the kernel's integer arguments. What it says of scalars in memory, which no call can check, is
/// dropped.
poly::Set parse_assumptions(const ir::KernelData& kernel, const Text& text);

/// `{[i] -> [outer, inner]: i = 4*outer + inner and 0 <= inner < 4}`, or `{[i] -> [j = i + 1]}`.
/// A name on both sides is one dimension, which the map leaves alone.
struct Map {
  Symbols from, to;
  poly::Set relation;
};
Map parse_map(const Text& text);

/// Lays out `variable` by one tag for each axis: `c`, `f`, `N0`, `stride:EXPR`, `stride:auto`, `vec` or `sep`.
/// `c`, `f` and `N0` may carry `(pad=4)`. A tag that ends in `?` is dropped if the variable has no axis for it.
void apply_axis_tags(ir::Variable& variable, const Names& tags, const Span& where);

/// "private", "local", "global" or "auto", in any case.
ir::AddressSpace parse_address_space(const Text& text);

/// What the line at the cursor does to the blocks of kernel text. `elif` and `else` do neither.
enum class BlockEffect : std::uint8_t { none, opens, closes };
BlockEffect block_effect(const Tokens& tokens);

/// Whether the line at the cursor is an assignment or a rule, so that its first word is a name and no keyword.
bool is_definition(const Tokens& tokens);

}  // namespace loopwright::frontend
