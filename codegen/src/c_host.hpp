#pragma once

// The two ways into the C target's source: one for the executor, and one for a program that links the source itself.

#include <string>
#include <vector>

#include "context.hpp"
#include "loopwright/codegen/emit.hpp"

namespace loopwright::codegen {

/// `void name(void** args)`, which calls `function` with what `args` points at.
std::string entry_function(Context& context, const lower::Launch& launch, const std::string& function,
                           const std::string& name);

/// The declarations of the host function's parameters.
std::vector<std::string> host_parameters(Context& context);

/// The function that runs the host's plan (see Source::host_function) by calling `functions`.
std::string host_function(Context& context, const std::vector<Source::Function>& functions, const std::string& name);

}  // namespace loopwright::codegen
