#pragma once

// What a kernel's text leaves unsaid about its arguments, temporaries and functions. The names are loopy's.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/frontend/expression.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright {

/// One expression for each axis: "n, m + 1", or {"n", 3}. The default, like a missing entry, is left to inference.
struct Extents {
  enum class Kind : std::uint8_t { automatic, unknown, given };
  Kind kind = Kind::automatic;
  std::vector<Expression> axes;

  Extents() = default;
  Extents(const Text& text);
  Extents(const char* text, const CallSite& call = CallSite()) : Extents(Text(text, call)) {}
  Extents(const std::string& text, const CallSite& call = CallSite()) : Extents(Text(text, call)) {}
  Extents(std::initializer_list<Expression> entries) : kind(Kind::given), axes(entries) {}
  Extents(std::vector<Expression> entries) : kind(Kind::given), axes(std::move(entries)) {}

  static Extents scalar() { return {std::vector<Expression>()}; }
  /// Whatever the array that is passed has.
  static Extents unknown();
};

/// The contents of a small array, in C order.
struct ConstantArray {
  DType dtype;
  std::vector<std::int64_t> shape;
  std::vector<Number> elements;
};

struct ArrayOptions {
  Names dim_tags;  ///< one of `c f N0 stride:EXPR stride:auto vec sep` for each axis
  Expression offset;
  bool offset_from_call = false;  ///< loopy's `offset=auto`
  Names dim_names;
  Extents strides;  ///< in elements; `Extents::unknown()`, like a missing entry, takes them from the call
  Text order;       ///< "C" or "F"; the kernel's `default_order` otherwise
  bool for_atomic = false;
  int alignment = 0;  ///< in bytes

  // Of arguments only.
  std::optional<bool> is_input, is_output;

  // Of temporaries only.
  Text address_space;  ///< "private", "local" or "global"; inferred otherwise
  Extents base_indices;
  Extents storage_shape;  ///< at least the shape: the axes are laid out as if they were this long
  Text base_storage;
  std::optional<ConstantArray> initializer;
  bool read_only = false;
};

/// An entry of a kernel's `kernel_data`. A string gives the place in the order to arguments that are otherwise
/// inferred; "..." adds all those that are not listed.
struct Declaration {
  enum class Kind : std::uint8_t { inferred, array, value, temporary };
  Kind kind = Kind::inferred;
  Names names;
  DType dtype;
  Extents shape;
  ArrayOptions options;
  std::optional<std::int64_t> approximately;
  bool is_image = false;
  Names tags;  ///< the user's own, which only travel with the variable

  Declaration(const Text& list) : names(list) {}
  Declaration(const char* list, const CallSite& call = CallSite()) : names(list, call) {}
  Declaration(Kind declared_kind, Names declared_names, DType type)
      : kind(declared_kind), names(std::move(declared_names)), dtype(type) {}
};

Declaration GlobalArg(const Names& name, DType dtype = {}, const Extents& shape = {}, const ArrayOptions& options = {});
Declaration ArrayArg(const Names& name, DType dtype = {}, const Extents& shape = {}, const ArrayOptions& options = {});
/// An array that the kernel may only read.
Declaration ConstantArg(const Names& name, DType dtype = {}, const Extents& shape = {},
                        const ArrayOptions& options = {});
/// An image, which is passed as an array.
Declaration ImageArg(const Names& name, DType dtype = {}, const Extents& shape = {}, const ArrayOptions& options = {});
/// A scalar passed by value. `approximately` is its typical size, which guides `l.auto`.
Declaration ValueArg(const Names& name, DType dtype = {}, std::optional<std::int64_t> approximately = {});
Declaration TemporaryVariable(const Names& name, DType dtype = {}, const Extents& shape = {},
                              const ArrayOptions& options = {});

/// A function in the target's own language. It returns its first result, and writes any others through pointers that
/// follow its arguments.
struct CFunction {
  struct Definition {
    std::string callee;    ///< its name in the target's source, if that is not `name`
    std::string preamble;  ///< text that defines or declares it, written once before the kernels
  };

  Text name;
  std::vector<DType> parameters, results;
  std::optional<Definition> definition;  ///< for every target that `definitions` lacks
  std::map<Target, Definition> definitions;
};

/// An associative operator for `name(i, value)`. With tuples, each list has one entry for each part:
/// `{"minmax", "lo, hi", "lo2, hi2", {"min(lo, lo2)", "max(hi, hi2)"}, {"INFINITY", "-INFINITY"}}`.
struct ReductionOperator {
  Text name;
  Names left, right;    ///< what `combine` calls the earlier and the later operand
  Expressions combine;  ///< the result
  Expressions neutral;  ///< the result over an empty range
  bool is_commutative = false;
};

}  // namespace loopwright
