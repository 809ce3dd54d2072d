#include "commands.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::cli {
namespace {

/// A string of Graphviz's language, in which the text stays text.
std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char each : text) {
    if (each == '"' || each == '\\') quoted += '\\';
    quoted += each == '\n' ? "\\n" : each == '&' ? "&amp;" : std::string(1, each);
  }
  return quoted + "\"";
}

/// An arrow leads from a statement to one that waits for it.
std::string dependency_graph(const ir::KernelData& kernel) {
  constexpr std::size_t longest_label = 200;
  std::string graph = fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(kernel.name.str()));
  for (const ir::Statement& statement : kernel.statements) {
    const std::string id = dot_string(statement.name.str());
    const std::string loops = statement.loops.inames.empty() ? "" : " in " + join(statement.loops.inames);
    const std::string label = fmt::format("{}{}\n{:.{}}", statement.name, loops, statement.str(), longest_label);
    graph += fmt::format("  {} [label={}];\n", id, dot_string(label));
    for (const Symbol earlier : statement.dependencies) {
      graph += fmt::format("  {} -> {};\n", dot_string(earlier.str()), id);
    }
  }
  return graph + "}\n";
}

Symbols untyped_arguments(ir::KernelData kernel) {
  analysis::infer_types(kernel, false);
  return filtered(kernel.variables.names(), [&](Symbol name) {
    return kernel.variables.at(name).is_argument() && !kernel.variables.at(name).dtype;
  });
}

void print_tree(const Kernel& kernel, Target target) {
  const lower::Program program = lower::lower(*kernel, {.target = target});
  for (const Diagnostic& warning : program.warnings) warn(warning);
  print(lower::to_string(program));
}

}  // namespace

void show(const ShowCommand& command) {
  const Target target = parse_target(command.target);
  const Kernel kernel = KernelFile(command.kernel).load(target).kernel;
  if (command.dependencies) return print(dependency_graph(*kernel));
  if (command.tree) return print_tree(kernel, target);
  print(kernel.str());
  if (command.ir) return;
  print("\n");
  const Symbols untyped = kernel->callees.empty() ? untyped_arguments(*kernel) : Symbols();
  if (untyped.empty()) return print_tree(kernel, target);
  print(fmt::format("There is no loop tree while {} lack a type; give the inputs theirs with --dtype.\n",
                    quote_each(untyped)));
}

}  // namespace loopwright::cli
