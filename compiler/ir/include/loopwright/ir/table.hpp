#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <vector>

#include "loopwright/support/error.hpp"
#include "loopwright/support/symbol.hpp"

namespace loopwright::ir {

/// An ordered list of entries with distinct `name`s. A copy shares everything with the original until one changes.
/// A change ends the life of the table's iterators, so loop over a copy (such as the input kernel's) while editing.
template <class T>
class Table {
  using Entries = std::vector<std::shared_ptr<const T>>;
  using Index = std::unordered_map<Symbol, std::size_t>;

 public:
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;
    typename Entries::const_iterator at;

    const T& operator*() const { return **at; }
    const T* operator->() const { return at->get(); }
    Iterator& operator++() { return ++at, *this; }
    Iterator operator++(int) { return {at++}; }
    bool operator==(const Iterator&) const = default;
  };

  Iterator begin() const { return {entries_->cbegin()}; }
  Iterator end() const { return {entries_->cend()}; }
  std::size_t size() const { return entries_->size(); }
  bool empty() const { return entries_->empty(); }
  const T& operator[](std::size_t position) const { return *(*entries_)[position]; }

  bool contains(Symbol name) const { return index_->contains(name); }
  const T* find(Symbol name) const {
    const auto found = index_->find(name);
    return found == index_->end() ? nullptr : &(*this)[found->second];
  }
  const T& at(Symbol name) const { return (*this)[position_of(name)]; }
  std::size_t position_of(Symbol name) const {
    const auto found = index_->find(name);
    if (found == index_->end()) throw Error({}, "internal error: nothing is named '" + name.str() + "'");
    return found->second;
  }
  Symbols names() const {
    Symbols result;
    for (const T& entry : *this) result.push_back(entry.name);
    return result;
  }

  /// Replaces the entry of the same name, or appends.
  void put(T entry) {
    if (!contains(entry.name)) return insert(size(), std::move(entry));
    const std::size_t position = position_of(entry.name);
    own(entries_)[position] = std::make_shared<const T>(std::move(entry));
  }
  /// Adds an entry with a new name before `position`.
  void insert(std::size_t position, T entry) {
    Entries& entries = own(entries_);
    entries.insert(entries.begin() + static_cast<std::ptrdiff_t>(position),
                   std::make_shared<const T>(std::move(entry)));
    index_from(position);
  }
  /// Calls `change` on a copy of the entry, which then takes its place. It may change the name.
  template <class Change>
  void edit(Symbol name, const Change& change) {
    const std::size_t position = position_of(name);
    T entry = (*this)[position];
    change(entry);
    if (entry.name != name) {
      own(index_).erase(name);
      (*index_)[entry.name] = position;
    }
    own(entries_)[position] = std::make_shared<const T>(std::move(entry));
  }
  template <class Test>
  void erase_if(const Test& test) {
    if (std::erase_if(own(entries_), [&](const auto& entry) { return test(*entry); }) == 0) return;
    index_ = std::make_shared<Index>();
    index_from(0);
  }
  void erase(Symbol name) {
    if (!contains(name)) return;
    const std::size_t position = position_of(name);
    Entries& entries = own(entries_);
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(position));
    own(index_).erase(name);
    index_from(position);
  }

 private:
  template <class Part>
  static Part& own(std::shared_ptr<Part>& part) {
    if (part.use_count() > 1) part = std::make_shared<Part>(*part);
    return *part;
  }
  void index_from(std::size_t first) {
    Index& index = own(index_);
    for (std::size_t position = first; position < size(); ++position) index[(*this)[position].name] = position;
  }

  std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
  std::shared_ptr<Index> index_ = std::make_shared<Index>();
};

}  // namespace loopwright::ir
