#pragma once

// Python's operators on script values. Errors have no place of their own; the evaluator gives them the expression's.

#include <cstddef>
#include <string_view>

#include "loopwright/script/value.hpp"

namespace loopwright::script {

Value apply_unary(std::string_view op, const Value& operand);
Value apply_binary(std::string_view op, const Value& left, const Value& right);

/// `start:stop:step`, as a subscript.
struct Slice {
  Value start, stop, step;
};
Value subscript(const Value& container, const Value& index);

/// What `for` would run over: a sequence's items, a dict's keys, an array's rows.
Values iterate(const Value& value);
Value make_set(const Values& items);
/// Sets a key's value, where it stands if the dict has the key.
void put(Dict& dict, const Value& key, const Value& value);

/// `pattern % values`
std::string format_with_percent(std::string_view pattern, const Value& values);

/// Refuses to build a string, list or array that long, so that no script can exhaust the memory.
void require_modest_length(double length);

}  // namespace loopwright::script
