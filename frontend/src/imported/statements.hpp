#pragma once

#include "imported/scope.hpp"

namespace loopwright::imported {

struct Body {
  Lines domains, statements;
};

Body write_body(const Statements& statements, Scope& scope, const Callees& callees, const WritingOptions& options);

}  // namespace loopwright::imported
