#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "loopwright/frontend/declarations.hpp"
#include "loopwright/frontend/instructions.hpp"
#include "loopwright/ir/kernel.hpp"

namespace loopwright {

struct KernelOptions {
  /// The arguments, in their order, and the temporaries that the text does not declare.
  OneOrMore<Declaration> kernel_data = "...";
  Text name;         ///< "loopy_kernel" if missing
  Text assumptions;  ///< on integer arguments: "n >= 1 and n mod 4 = 0"
  /// Each statement depends on the one before it in the text, and on no other unless it says so.
  bool seq_dependencies = false;
  /// Loops that no `for` block orders nest as the domains list them, and no later priority may change the result.
  bool domain_order_is_nesting = false;
  Text default_order;              ///< "C" or "F", for arrays that have none of their own
  bool offsets_from_call = false;  ///< loopy's `default_offset=auto`
  std::map<std::string, std::int64_t> fixed_parameters;
  std::vector<std::string> preambles;  ///< C text, written before the kernels
  std::vector<std::string> silenced_warnings;
  std::vector<CFunction> functions;
  std::vector<ReductionOperator> reductions;
  std::vector<DType> types;  ///< structs that the text names, in `<pair> t` or `pair(x, y)`, and no declaration has
  DType index_type;          ///< of inames and of sizes that declare none: int32, or int64
};

/// Reads a kernel, and infers what it leaves unsaid: arguments, shapes, each statement's loops, and dependencies.
/// docs/language.md describes the language.
Kernel make_kernel(const OneOrMore<Text>& domains, const OneOrMore<Instruction>& instructions,
                   const KernelOptions& options = {}, const CallSite& call = CallSite());

/// The same, for a kernel that others call once `merge` has joined them.
Kernel make_function(const OneOrMore<Text>& domains, const OneOrMore<Instruction>& instructions,
                     const KernelOptions& options = {}, const CallSite& call = CallSite());

/// The one kernel among `translation_units`, with the functions among them as its callees. Of functions alone, the
/// one that no other calls takes the kernel's place.
Kernel merge(const std::vector<Kernel>& translation_units, const CallSite& call = CallSite());

}  // namespace loopwright
