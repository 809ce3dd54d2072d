#pragma once

// From loop trees to source text.
//
// A function takes its `Launch::parameters` in order: a buffer as a pointer, aligned as its DType says, and a value
// by value with its DType's layout (a bool is one byte, a float16 its 16 bits).

#include <cstdint>
#include <string>
#include <vector>

#include "loopwright/codegen/generate_code.hpp"
#include "loopwright/lower/program.hpp"

namespace loopwright::codegen {

struct Source {
  struct Function {
    /// The symbol to look up. On C it is `void name(void** args)`, where `args[k]` points at parameter k: at the value,
    /// or at the pointer to a buffer.
    std::string name;
    std::int64_t dynamic_local_bytes = 0;  ///< CUDA only: the shared memory to ask for at the launch
    bool pairs_groups = false;             ///< as `Launch::pairs_groups`
  };

  std::string text;
  std::vector<Function> functions;  ///< one for each of `Program::launches`
  /// C only: `int name(arguments...)` allocates the temporaries and runs the host's plan. It returns 0, or 1 if memory
  /// ran out, or 2 if a checked subscript was out of range.
  std::string host_function;
};

Source emit(const lower::Program& program);

/// The source of a lowered kernel, with the description of how to call it.
GeneratedCode generate_code(const lower::Program& program);

}  // namespace loopwright::codegen
