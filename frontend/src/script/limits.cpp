#include "script/limits.hpp"

#include "loopwright/frontend/lexer.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::script {
namespace {

constexpr double longest = 1 << 22;
constexpr std::size_t most_items = 1 << 24;
constexpr int deepest = frontend::Tokens::max_depth;
constexpr const char* advice = "pass large data to the kernel as an argument";

void add_items(const Value& value, int depth, std::size_t& count) {
  if (depth > deepest) throw error({}, "this value nests more than {} deep", deepest);
  require_modest_total(++count);
  if (value.is<std::int64_t>() || value.is<double>()) return;
  if (const auto* sequence = value.get_if<Sequence>()) {
    for (const Value& item : sequence->items) add_items(item, depth + 1, count);
  } else if (const auto* string = value.get_if<String>()) {
    count += string->text.size();
  } else if (const auto* array = value.get_if<NumberArray>()) {
    count += array->elements.size();
  } else if (const auto* dict = value.get_if<Dict>()) {
    for (const auto& [key, mapped] : dict->items) {
      add_items(key, depth + 1, count);
      add_items(mapped, depth + 1, count);
    }
  }
}

}  // namespace

void require_modest_length(double length) {
  if (length <= longest) return;
  throw error({}, "a script may build values of up to {:.0f} items, and this has {:.0f}", longest, length).help(advice);
}

std::size_t count_items(const Value& value) {
  std::size_t count = 0;
  add_items(value, 0, count);
  return count;
}

void require_modest_total(std::size_t items) {
  if (items > most_items) throw error({}, "a script may hold up to {} items at once", most_items).help(advice);
}

}  // namespace loopwright::script
