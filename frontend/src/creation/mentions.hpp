#pragma once

#include <unordered_map>
#include <unordered_set>

#include "creation/draft.hpp"

namespace loopwright::frontend {

/// What an expression mentions, also through rules and through the domains of its reductions.
struct Mentions {
  Symbols inames;  ///< that nothing in it binds
  Symbols swept;   ///< by its reductions and sub-arrays
  std::unordered_set<Symbol> variables;
};

/// Finds the mentions of expressions whose reductions have no domains yet. It looks into each rule once.
class MentionFinder {
 public:
  explicit MentionFinder(const Draft& draft);

  const Mentions& of_rule(Symbol rule) const { return rules_.at(rule); }
  void add(const ir::Expr& expr, Mentions& found) const { add(expr, {}, {}, found); }
  /// The names that bound `iname`, other than inames.
  void add_bounds(Symbol iname, Mentions& found) const;

 private:
  void add(const ir::Expr& expr, const Symbols& parameters, const Symbols& bound, Mentions& found) const;

  const Domains& domains_;
  std::unordered_map<Symbol, Mentions> rules_;
};

}  // namespace loopwright::frontend
