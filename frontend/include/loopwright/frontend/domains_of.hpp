#pragma once

#include <string>
#include <vector>

#include "loopwright/frontend/parse.hpp"

namespace loopwright::frontend {

/// Domains that declare the kernel's present inames. A kernel keeps only each statement's own set, so they are worked
/// out from those: inames share a domain if they always occur together, or bound each other and neither encloses the
/// other.
std::vector<Domain> domains_of(const ir::KernelData& kernel);

/// In isl's notation, with its parameters listed.
std::string to_string(const Domain& domain);

}  // namespace loopwright::frontend
