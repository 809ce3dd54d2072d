#pragma once

// What a chain's kernel means: its loops and statements, run one by one in the order of the text.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model.hpp"

namespace loopwright::fuzz {

using Subscripts = std::vector<std::int64_t>;

struct Table {
  Subscripts shape;
  std::vector<std::int32_t> values;  ///< in C order

  bool operator==(const Table&) const = default;
};
using Tables = std::map<std::string, Table>;

struct Touch {
  std::string statement;
  Bindings loops;
  std::string variable;
  Subscripts element;
  bool writes = false;
};

/// Small numbers for each argument, which the chain's seed decides.
Tables inputs_for(const Chain& chain, const Bindings& sizes);

/// The arguments after the kernel has run; none if it reads an element that was never written or does not exist.
/// Each access is added to `trace`, if there is one, and every condition on data then counts as true.
std::optional<Tables> interpret(const Chain& chain, const Bindings& sizes, std::vector<Touch>* trace = nullptr);

}  // namespace loopwright::fuzz
