#include "loopwright/analysis/callees.hpp"

#include <unordered_set>

#include "loopwright/analysis/accesses.hpp"

namespace loopwright::analysis {

Interface interface_of(const ir::KernelData& callee) {
  std::unordered_set<Symbol> read, written;
  for (const ir::Statement& statement : callee.statements) {
    for (const Symbol name : variables_read(callee, statement)) read.insert(name);
    for (const Symbol name : variables_written(statement)) written.insert(name);
  }
  Interface interface;
  for (const ir::Variable& variable : callee.variables) {
    if (variable.is_temporary()) continue;
    const bool is_output = variable.is_output.value_or(written.contains(variable.name));
    if (variable.is_input.value_or(read.contains(variable.name) || !is_output))
      interface.inputs.push_back(variable.name);
    if (is_output) interface.outputs.push_back(variable.name);
  }
  return interface;
}

}  // namespace loopwright::analysis
