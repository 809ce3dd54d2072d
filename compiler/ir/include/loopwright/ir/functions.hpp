#pragma once

// What a kernel can call besides the built-in functions.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/ir/expr.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright::ir {

struct KernelData;

/// `name(parameters) := body`. The body may mention inames, which are then those of the statement that uses it.
struct Rule {
  Symbol name;
  Symbols parameters;
  Expr body;
  Span span;
};

/// A function in the target's own language, declared as data. It returns its first result, and writes any others
/// through pointers to private memory that follow its arguments.
struct CFunction {
  Symbol name;
  std::vector<DType> parameters, results;
  struct Definition {
    std::string callee;    ///< its name in the target's source
    std::string preamble;  ///< text that defines or declares it, written once before the kernels
  };
  std::map<Target, Definition> definitions;
  Span span;

  /// A generic function has none of the above. `overload` gives the function for a call's types, if there is one.
  /// Two with the same `family` are the same.
  Symbol family;
  std::function<std::optional<CFunction>(const std::vector<DType>&)> overload;
};

/// An associative operator on tuples that the user defined. `combine[k]` gives part k of the result from the names
/// `left` and `right`.
struct ReductionOperator {
  Symbol name;
  Symbols left, right;
  Exprs neutral, combine;
  bool is_commutative = false;
  Span span;
};

struct Callee {
  Symbol name;
  std::shared_ptr<const KernelData> kernel;  ///< has no callees of its own: they are all in the entry point's table
};

}  // namespace loopwright::ir
