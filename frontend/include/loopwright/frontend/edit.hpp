#pragma once

// Changes to what a kernel is made of, for programs that build one piece by piece.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loopwright/frontend/make_kernel.hpp"

namespace loopwright {

/// C functions of one name, chosen by the types of a call's arguments once those are known.
struct GenericFunction {
  Text name;
  /// Tells it from every other: kernels are compared and cached by this, and not by what `overload` does.
  std::string family;
  /// Where it gives nothing, the built-in function of that name applies, if any. Any thread may call it.
  std::function<std::optional<CFunction>(const std::vector<DType>&)> overload;
};

/// Each part that is given takes the place of the one with its name or id, and is otherwise added.
struct Edits {
  OneOrMore<Text> domains;  ///< each declares its inames anew
  /// Statements and rules. A statement is in the loops that it lists or mentions, and waits only for whom it names.
  OneOrMore<Instruction> instructions;
  OneOrMore<Declaration> variables;
  std::vector<CFunction> functions;
  std::vector<GenericFunction> generic_functions;

  Names removed_inames, removed_instructions, removed_rules, removed_variables;
  Names instruction_order, variable_order;  ///< those that are listed come first

  Text name, assumptions;
  std::optional<std::vector<std::string>> preambles;
  bool removes_priorities = false;
};

/// What the edits leave alone keeps its schedule, and is still checked against the kernel as written. But if they touch
/// the data that `add_prefetch`, `precompute` or `buffer_array` has moved, the result counts as written as it stands.
Kernel edit_kernel(const Kernel& kernel, const Edits& edits, const CallSite& call = CallSite());

/// The kernel itself or one of its callees, with all the others for callees.
Kernel kernel_named(const Kernel& translation_unit, const Text& name, const CallSite& call = CallSite());

/// With `kernel` in the place of the one of its name, or as a further callee.
Kernel with_kernel(const Kernel& translation_unit, const Kernel& kernel, const CallSite& call = CallSite());

}  // namespace loopwright
