#pragma once

// The memory of a program: what each variable needs, where it is declared, and what each launch is passed.

#include "checks/checks.hpp"
#include "trees/indices.hpp"

namespace loopwright::lower {

/// Adds a buffer for each array and temporary. Returns the private and local temporaries that must live in global
/// memory instead, because their size is not constant or is too large for a stack.
Symbols add_buffers(const Schedule& schedule, const ir::KernelData& kernel, Indexer& indexer, Program& program);

/// Adds a buffer that no variable stands for, under the name `wanted` or one like it.
Symbol add_private_buffer(Program& program, const Indexer& indexer, std::string_view wanted, DType dtype,
                          std::int64_t length, int alignment = 0);

/// Declares the private and local buffers that a launch uses: those in `short_lived` as far inside as all their uses
/// allow, and the others at its start.
void declare_buffers(Launch& launch, const Program& program, const std::unordered_set<Symbol>& short_lived);

/// Completes the launch's parameters with the values and global buffers that its body uses, and sums its local memory.
void collect_parameters(Launch& launch, const Program& program);

}  // namespace loopwright::lower
