#pragma once

// The match language, which picks statements: `id:load* and not (tag:slow or writes:out)`.

#include <memory>
#include <string>

#include "loopwright/frontend/text.hpp"
#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::frontend {

/// A test on statements and on invocations of rules. An invocation has its rule's name as id, and its `$tag`.
class Match {
 public:
  Match() = default;  ///< matches everything, as a blank text does
  static Match parse(const Text& text);

  bool matches(const ir::KernelData& kernel, const ir::Statement& statement) const;
  bool matches(const ir::KernelData& kernel, const ir::Expr& invocation) const;
  bool matches_any(const ir::KernelData& kernel) const;
  /// The ids of the statements that match, in the kernel's order.
  Symbols find(const ir::KernelData& kernel) const;
  /// The same, but finding none is an error at `where`.
  Symbols require(const ir::KernelData& kernel, const Span& where) const;

  bool is_everything() const { return root_ == nullptr; }
  std::string str() const { return text_.str(); }

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
  Text text_;
};

}  // namespace loopwright::frontend
