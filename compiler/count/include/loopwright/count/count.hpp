#pragma once

// Numbers of events, as formulas in a kernel's sizes.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "loopwright/support/span.hpp"

namespace loopwright {

namespace poly {
class Formula;
class Set;
}  // namespace poly

using SizeValues = std::map<std::string, std::int64_t>;

class Count {
 public:
  enum class Precision : std::uint8_t {
    exact,
    upper_bound,  ///< the data decide how many there are, or the loop bounds are too intricate
    unknown,      ///< the data decide, and nothing bounds it
  };

  Count();  ///< exactly 0

  Precision precision() const { return precision_; }
  bool is_exact() const { return precision_ == Precision::exact; }
  /// It is an error if the count is unknown, or if a size that it depends on is missing.
  std::int64_t eval_with_dict(const SizeValues& sizes, const CallSite& call = CallSite()) const;
  std::vector<std::string> sizes() const;  ///< those that it depends on
  std::string str() const;                 ///< "2*m*n", "at most n", "unknown"

  friend Count operator+(const Count& left, const Count& right);
  friend Count operator*(const Count& count, std::int64_t factor);

  /// The compiler's own view. `loopwright::poly` is no stable interface.
  /// `str()` leaves out the conditions that hold for all `usual_sizes`.
  Count(poly::Formula formula, Precision precision, std::shared_ptr<const poly::Set> usual_sizes = {});
  const poly::Formula& formula() const { return *formula_; }

 private:
  std::shared_ptr<const poly::Formula> formula_;
  Precision precision_ = Precision::exact;
  std::shared_ptr<const poly::Set> usual_sizes_;
};

/// A count for each kind of event, in the order of the keys' text.
template <class Key>
class CountMap {
 public:
  using Entry = std::pair<Key, Count>;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }

  void add(const Key& key, const Count& count) {
    const std::string text = key.str();
    const auto place = std::partition_point(entries_.begin(), entries_.end(),
                                            [&](const Entry& entry) { return entry.first.str() < text; });
    if (place != entries_.end() && place->first == key) {
      place->second = place->second + count;
    } else {
      entries_.insert(place, {key, count});
    }
  }

  /// The entries that agree with each field that `pattern` sets: `filter_by({.name = "mul"})`.
  CountMap filter_by(const Key& pattern) const {
    return filter_by_func([&](const Key& key) { return key.fits(pattern); });
  }
  template <class Test>
  CountMap filter_by_func(const Test& keep) const {
    CountMap result;
    for (const Entry& entry : entries_) {
      if (keep(entry.first)) result.entries_.push_back(entry);
    }
    return result;
  }

  /// Adds up the entries that differ only in other fields: `group_by(&Operation::dtype)`.
  template <class... Fields>
  CountMap group_by(Fields Key::*... fields) const {
    CountMap result;
    for (const Entry& entry : entries_) {
      Key coarse;
      ((coarse.*fields = entry.first.*fields), ...);
      result.add(coarse, entry.second);
    }
    return result;
  }

  /// Each count times the size of its key's dtype. A map that was grouped by other fields has lost that.
  CountMap to_bytes(const CallSite& call = CallSite()) const {
    CountMap result = *this;
    for (auto& [key, count] : result.entries_) count = count * key.bytes(call);
    return result;
  }

  Count sum() const {
    Count total;
    for (const Entry& entry : entries_) total = total + entry.second;
    return total;
  }
  std::int64_t eval_and_sum(const SizeValues& sizes, const CallSite& call = CallSite()) const {
    return sum().eval_with_dict(sizes, call);
  }

  /// One line for each entry.
  std::string str() const {
    std::string text;
    for (const auto& [key, count] : entries_) text += key.str() + ": " + count.str() + "\n";
    return text;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace loopwright
