#pragma once

// The catalog for a person to read. Each example is run, to show its kernel before and after.

#include <string>
#include <string_view>

#include "loopwright/script/catalog.hpp"

namespace loopwright::script {

/// One line for each function.
std::string list_functions(const Catalog& catalog);

/// All about one function, for a terminal. An unknown name is an error.
std::string help_on(std::string_view name, const Catalog& catalog);

/// The text of docs/transformations.md.
std::string reference_page(const Catalog& catalog);

}  // namespace loopwright::script
