#pragma once

// A whole source. A unit is read when it is first needed, so one that is not asked for may hold anything.

#include <map>
#include <memory>

#include "fortran/scope.hpp"

namespace loopwright::fortran {

enum class Purpose : std::uint8_t {
  file,     ///< standard Fortran, for a person to read
  kernels,  ///< as loopy reads it: statements are numbered, and `implicit none` lets undeclared values be read
};

class Program {
 public:
  Program(const Span& source, const Options& options, Purpose purpose);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// The one of that name and those that it calls, or with no name all. Each comes after those that it calls.
  std::vector<imported::Routine> routines(std::string_view name);

  const Unit* find(const std::string& key) const;
  /// The unit's names, once all its statements are read. `where` is the call or the `use`.
  Scope& require(const Unit& unit, const Span& where);

  bool takes_undeclared() const { return purpose_ == Purpose::kernels; }
  /// For the next assignment, call or condition.
  Symbol next_id();

 private:
  struct Reading {
    std::unique_ptr<Scope> scope;
    bool is_open = false, is_done = false;
  };

  Scope& declarations_of(const Unit& unit);

  Span source_;
  Purpose purpose_;
  std::vector<Line> lines_;
  std::deque<Unit> units_;
  std::map<std::string, const Unit*> by_key_;
  std::map<const Unit*, Reading> readings_;
  std::vector<imported::Routine> routines_;
  int statements_ = 0;
};

}  // namespace loopwright::fortran
