#pragma once

// Transformations of the calls in a kernel that `merge` has given callees.

#include <optional>

#include "loopwright/frontend/make_kernel.hpp"

namespace loopwright {

/// Replaces each call of the function by its statements, so that later steps can reach them together with the
/// caller's. Their names get the function's first four letters: `p` of `mirror` becomes `mirr_p`.
Kernel inline_callable_kernel(const Kernel& kernel, const Text& function_name, const CallSite& call = CallSite());

struct RenameCallableOptions {
  bool existing_ok = false;  ///< the function may take the place of another
};

/// Renames the kernel or one of its functions, with all its calls. With no `new_name`, it gets a number.
Kernel rename_callable(const Kernel& kernel, const Text& old_name, const Text& new_name = {},
                       const RenameCallableOptions& options = {}, const CallSite& call = CallSite());

struct PackOptions {
  std::optional<Names> args_to_pack;    ///< the caller's arrays; by default all
  std::optional<Names> args_to_unpack;  ///< of those, the results; by default all
};

/// Has each call of the function work on contiguous temporaries of the function's own shapes, such as `a_pack`, which
/// are filled before the call and copied back after it.
Kernel pack_and_unpack_args_for_call(const Kernel& kernel, const Text& call_name, const PackOptions& options = {},
                                     const CallSite& call = CallSite());

}  // namespace loopwright
