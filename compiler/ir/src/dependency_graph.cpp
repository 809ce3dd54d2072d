#include "loopwright/ir/dependency_graph.hpp"

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright {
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

}  // namespace

std::string get_dot_dependency_graph(const Kernel& kernel) {
  constexpr std::size_t longest_label = 200;
  std::string graph = fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(kernel.name()));
  for (const ir::Statement& statement : kernel->statements) {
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

}  // namespace loopwright
