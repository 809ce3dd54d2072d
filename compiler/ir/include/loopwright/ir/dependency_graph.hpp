#pragma once

#include <string>

#include "loopwright/ir/kernel.hpp"

namespace loopwright {

/// The statements as a graph for Graphviz. An arrow leads from a statement to one that waits for it.
std::string get_dot_dependency_graph(const Kernel& kernel);

}  // namespace loopwright
