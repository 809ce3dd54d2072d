#pragma once

// Which combination of choices to try next.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <utility>
#include <vector>

namespace loopwright::runtime {

/// For each parameter, a position in its list.
using Combination = std::vector<std::size_t>;

/// Two of three proposals change one parameter of the fastest combination so far, by the smallest step that is new. The
/// third crosses two fast ones, which joins gains that were found apart and leaves a local optimum. No combination is
/// proposed twice, and in the end all are. Proposals may be taken before the earlier ones have been reported.
class Search {
 public:
  /// `start` counts as proposed.
  Search(std::vector<std::size_t> lengths, Combination start, std::uint64_t seed);

  std::optional<Combination> propose();
  /// Keeps a combination from being proposed. False if it has been.
  bool claim(const Combination& combination) { return claimed_.insert(combination).second; }
  /// Those that failed need no report.
  void report(const Combination& combination, double seconds) { ranking_.emplace(seconds, combination); }

 private:
  std::optional<Combination> neighbour();
  std::optional<Combination> offspring();
  std::optional<Combination> next_in_order();
  const Combination& ranked(std::size_t rank) const;
  std::size_t random_below(std::size_t bound) { return engine_() % bound; }

  std::vector<std::size_t> lengths_;
  Combination start_;
  std::mt19937_64 engine_;
  std::set<Combination> claimed_;
  std::set<std::pair<double, Combination>> ranking_;
  std::size_t turn_ = 0;
  std::size_t next_axis_ = 0;
  Combination cursor_;  ///< all before it are claimed
};

}  // namespace loopwright::runtime
