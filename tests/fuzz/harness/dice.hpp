#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>
#include <vector>

namespace loopwright::fuzz {

/// Random choices that are the same with every standard library, which those of <random>'s distributions are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high` inclusive.
  int between(int low, int high) {
    return low + static_cast<int>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T pick(const std::vector<T>& items) {
    return items[engine_() % items.size()];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return pick(std::vector<T>(items));
  }
  template <class T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[engine_() % left]);
    return items;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace loopwright::fuzz
