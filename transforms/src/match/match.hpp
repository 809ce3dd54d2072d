#pragma once

// The match language, which picks statements (`id:load* and not tag:slow`) and the uses of rules in them
// (`id:store > ... > id:flux $`).

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::transforms {

/// A test on statements and on invocations of rules. An invocation has its rule's name as id, and its `$tag`.
class Match {
 public:
  Match() = default;  ///< matches everything, as a blank text does
  static Match parse(const Span& text);

  bool matches(const ir::KernelData& kernel, const ir::Statement& statement) const;
  bool matches(const ir::KernelData& kernel, const ir::Expr& invocation) const;
  bool matches_any(const ir::KernelData& kernel) const;
  /// The ids of the statements that match, in the kernel's order.
  Symbols find(const ir::KernelData& kernel) const;
  /// The same, but finding none is an error at `where`.
  Symbols require(const ir::KernelData& kernel, const Span& where) const;

  bool is_everything() const { return root_ == nullptr; }
  std::string str() const { return std::string(text_.text()); }

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
  Span text_;
};

/// A test on a statement and the chain of invocations that leads from it to an expression.
class StackMatch {
 public:
  StackMatch() = default;  ///< matches everything, as a blank text does
  static StackMatch parse(const Span& text);

  /// `invocations` are outermost first.
  bool matches(const ir::KernelData& kernel, const ir::Statement& statement,
               std::span<const ir::Expr> invocations = {}) const;
  /// Whether anything in the statement can match.
  bool may_match(const ir::KernelData& kernel, const ir::Statement& statement) const;
  /// Refuses, at `where`, a stack whose first level matches no statement.
  void require_statements(const ir::KernelData& kernel, const Span& where) const;

  bool is_everything() const { return levels_.empty() && !ends_at_bottom_; }
  std::string str() const { return std::string(text_.text()); }

 private:
  struct Level {
    Match match;
    bool is_any_depth = false;  ///< `...`
  };
  std::vector<Level> levels_;
  bool ends_at_bottom_ = false;  ///< `$`
  Span text_;
};

}  // namespace loopwright::transforms
