#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "loopwright/frontend/parse.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::frontend {

/// Those constraints of a set in one piece that mention one of `inames`.
poly::Set constraints_on(const poly::Set& set, const Symbols& inames);

/// The domains that a kernel declares, from which each statement and reduction gets a set of its own.
/// A domain that mentions another's iname is nested in it: that iname is a parent of all its own.
class Domains {
 public:
  explicit Domains(std::vector<Domain> declared);

  void add(Domain domain);
  void add_endless(Symbol iname, const Span& span);  ///< `iname >= 0`
  void allow_endless(Symbol iname) { entries_[homes_.at(iname).entry].is_endless = true; }
  /// `copy` is a loop of its own with the range of `iname`. Where `iname` is absent, it stands in as a parent too.
  void add_copy(Symbol iname, Symbol copy, const Span& span);

  const ir::Table<ir::Iname>& inames() const { return inames_; }
  bool has(Symbol iname) const { return homes_.contains(iname); }
  Symbol require(const Text& iname) const;
  bool is_endless(Symbol iname) const { return entries_[homes_.at(iname).entry].is_endless; }
  const Domain& domain_of(Symbol iname) const { return entries_[homes_.at(iname).entry].domain; }
  /// Every name that bounds a loop and is no iname, with the first domain that mentions it.
  std::vector<std::pair<Symbol, Span>> parameters() const;

  Symbols parents_of(Symbol iname) const;
  void add_parents(Symbols& inames) const;
  /// Nests each domain in its parents and in the loops that write its bounds, which `loops_writing` gives for a name.
  /// What follows needs this done.
  void nest_by_bounds(FunctionRef<Symbols(Symbol)> loops_writing);
  /// Whether the domain of `inner` is nested in the loop `outer`, directly or through others.
  bool is_nested_in(Symbol inner, Symbol outer) const;
  /// Outer domains first, and otherwise as the domains list them.
  Symbols sorted(Symbols inames) const;

  /// The projection of each domain onto those of `inames` that it has. It must be bounded.
  poly::Set of_statement(const Symbols& inames);
  /// The same for a reduction or a sub-array inside the loops `outer`, less what those imply.
  poly::Set of_inner(const Symbols& inames, const Symbols& outer);
  /// The domains that the sets of these nests do not tell in full: one of its inames is in none, or they bound each
  /// other and no nest has them all.
  std::vector<ir::Loops> idle(const std::vector<Symbols>& nests) const;

 private:
  struct Entry {
    Domain domain;
    Symbols outer_loops;   ///< its parents, and the loops in which its bounds are written
    std::size_t rank = 0;  ///< in the order of `sorted`
    bool is_endless = false;
    std::map<Symbols, poly::Set> projections;
  };
  struct Home {
    std::size_t entry = 0, position = 0;
    Symbol original;
  };

  std::vector<std::size_t> entries_of(const Symbols& inames) const;
  Symbols copies_among(const Symbols& inames, Symbol original) const;
  poly::Set projection(std::size_t entry, const Symbols& inames);

  std::vector<Entry> entries_;
  std::unordered_map<Symbol, Home> homes_;
  ir::Table<ir::Iname> inames_;
  std::map<Symbols, poly::Set> statement_sets_;
};

}  // namespace loopwright::frontend
