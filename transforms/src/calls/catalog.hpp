#pragma once

#include "loopwright/script/catalog.hpp"

namespace loopwright::transforms {

script::Function describe_inline_callable_kernel();
script::Function describe_rename_callable();
script::Function describe_pack_and_unpack_args_for_call();

/// The kernel and the function that the entries of the catalog show `call` on.
script::Example call_example(std::string call);

}  // namespace loopwright::transforms
