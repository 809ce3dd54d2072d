#pragma once

// What the compiler takes for granted about a struct, and text that is read back may not keep. Each throws an error.

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::ir::text {

void check_sound(const Span& span);
void check_sound(const poly::Term& term);
void check_sound(const Node& node);
void check_sound(const Tag& tag);
void check_sound(const Axis& axis);
void check_sound(const Variable& variable);
void check_sound(const Statement& statement);
void check_sound(const Rule& rule);
void check_sound(const Callee& callee);

}  // namespace loopwright::ir::text
