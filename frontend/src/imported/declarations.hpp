#pragma once

#include "imported/scope.hpp"

namespace loopwright::imported {

struct Declarations {
  Lines lines;  ///< `assume`, `arg` and `temporary`
  poly::Set assumptions;
  std::map<Symbol, ir::Expr> needed_lengths;  ///< of the arrays with an axis whose length the source does not give
};

/// For a routine whose body has been written. A length that the source does not give is the least that the subscripts
/// need, and the assumptions rule out the sizes at which a subscript would leave its array.
Declarations write_declarations(Scope& scope, bool is_entry_point);

}  // namespace loopwright::imported
