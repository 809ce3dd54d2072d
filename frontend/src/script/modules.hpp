#pragma once

// The names that a script does not define itself: Python's built-ins, `np.` and `lp.`.

#include <optional>
#include <string_view>

#include "loopwright/script/catalog.hpp"
#include "script/syntax.hpp"

namespace loopwright::script {

/// A built-in, a module's usual name, or a function of the catalog.
std::optional<Value> find_global(std::string_view name, const Catalog& catalog);
/// The refusal of a name that is neither that nor one of `variables`.
Error undefined(const Syntax& name, Symbols variables, const Catalog& catalog);

/// What a dotted name stands for. One that we do not have is an error at `where`.
Value resolve(const Path& path, const Catalog& catalog, const Span& where);

/// The built-in function that a call of `kernel.name(...)` stands for, if there is one.
const Function* find_kernel_method(std::string_view name);

/// `np.float32(0.5)` or `lp.kernel.data.LocalInameTag(0)`: a call of anything but a function.
Value construct(const Value& type, const CallArguments& arguments, const Span& call);

}  // namespace loopwright::script
