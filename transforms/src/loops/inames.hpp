#pragma once

// What the transformations of loops share: finding, naming and tagging inames, and handing a change to `reindex`.

#include <string_view>
#include <unordered_set>

#include "loopwright/ir/reindex.hpp"
#include "match/match.hpp"

namespace loopwright::transforms {

/// These refuse an unknown name at `where`. The second also refuses an empty list, and a name that is in it twice.
const ir::Iname& require_iname(const ir::KernelData& kernel, const Text& name, const Span& where);
Symbols require_inames(const ir::KernelData& kernel, const Names& names, const Span& where);

/// A name that the user chose for something new, which must be an identifier.
Symbol require_identifier(const Text& name, const Span& where);
/// `@name`: a tag of the user's own, which only travels with what bears it.
bool is_label(const Text& tag);
/// The same, and free in the kernel.
Symbol require_free_name(const ir::KernelData& kernel, const Text& name, const Span& where);

/// Gives an iname of the kernel a tag. No text and "for" do nothing, and a second tag is refused.
void tag_iname(ir::KernelData& kernel, Symbol iname, const Text& tag, const Span& where);

/// Applies `step` to each of the kernel and its callees that has these inames and a statement `within`.
Kernel edit_loops(const Kernel& kernel, const Names& inames, const Match& within,
                  FunctionRef<void(ir::KernelData&)> step);

/// Refuses a step that would part or fuse a loop that a `break` ends, on which all its statements depend.
void require_no_break(const ir::KernelData& kernel, const Symbols& inames, const ir::Step& step);

/// `ir::reindex` of the statements `within`, of which one must use the old inames.
void reindex_within(ir::KernelData& kernel, const ir::Reindexing& change, const Match& within);

/// The reduction or sub-array `sweep`, over `new_iname` instead of `old_iname`.
ir::Expr rename_swept_iname(const ir::KernelData& kernel, const ir::Expr& sweep, Symbol old_iname, Symbol new_iname);

/// Calls `visitor` on each nest of loops in the kernel, with its statement.
void for_each_nest(const ir::KernelData& kernel, FunctionRef<void(const ir::Statement&, const ir::Loops&)> visitor);
std::unordered_set<Symbol> inames_in_use(const ir::KernelData& kernel);
std::unordered_set<Symbol> written_loops_of(const ir::KernelData& kernel);

/// Keeps declared the inames that lost their last user on the way from `before`, since later steps may name them.
void keep_idle_inames(const ir::KernelData& before, ir::KernelData& kernel);

}  // namespace loopwright::transforms
