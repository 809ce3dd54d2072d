#pragma once

// Small vectors serve as ordered sets throughout the compiler.

#include <algorithm>
#include <type_traits>
#include <vector>

namespace loopwright {

template <class Range, class T>
bool contains(const Range& items, const T& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class Range, class Test>
bool any_of(const Range& items, const Test& test) {
  return std::any_of(items.begin(), items.end(), test);
}

template <class Range, class Test>
bool all_of(const Range& items, const Test& test) {
  return std::all_of(items.begin(), items.end(), test);
}

template <class Range, class Wanted>
bool contains_all(const Range& items, const Wanted& wanted) {
  return all_of(wanted, [&](const auto& item) { return contains(items, item); });
}

template <class Range, class Wanted>
bool contains_any(const Range& items, const Wanted& wanted) {
  return any_of(wanted, [&](const auto& item) { return contains(items, item); });
}

template <class T>
void add_unique(std::vector<T>& items, const std::type_identity_t<T>& item) {
  if (!contains(items, item)) items.push_back(item);
}

template <class T, class Range>
void add_each_unique(std::vector<T>& items, const Range& more) {
  for (const auto& item : more) add_unique(items, item);
}

template <class T, class Range>
void append(std::vector<T>& items, const Range& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Range, class Function>
auto map_to_vector(const Range& items, const Function& function) {
  std::vector<std::decay_t<decltype(function(*items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(function(item));
  return results;
}

template <class T, class Test>
std::vector<T> filtered(std::vector<T> items, const Test& keep) {
  std::erase_if(items, [&](const T& item) { return !keep(item); });
  return items;
}

template <class T>
std::vector<T> without(std::vector<T> items, const std::vector<T>& unwanted) {
  return filtered(std::move(items), [&](const T& item) { return !contains(unwanted, item); });
}

template <class T>
std::vector<T> common(std::vector<T> items, const std::vector<T>& others) {
  return filtered(std::move(items), [&](const T& item) { return contains(others, item); });
}

}  // namespace loopwright
