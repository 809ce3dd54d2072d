#pragma once

#include <cstdint>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"

namespace loopwright::analysis {

/// Makes each statement whose dependencies are not final wait for the only writer of each variable that it reads.
void add_single_writer_dependencies(ir::KernelData& kernel);

/// The order that dependencies impose. Statements are named by their position in the kernel.
class DependencyGraph {
 public:
  /// Refuses a cycle, and prints it.
  explicit DependencyGraph(const ir::KernelData& kernel);

  /// Directly or through others.
  bool depends_on(std::size_t later, std::size_t earlier) const;
  bool are_ordered(std::size_t one, std::size_t other) const {
    return depends_on(one, other) || depends_on(other, one);
  }
  /// Every statement, after those that it depends on.
  const std::vector<std::size_t>& sorted() const { return sorted_; }

 private:
  void find_ancestors() const;

  std::vector<std::vector<std::size_t>> followers_;  ///< by statement, ascending
  std::vector<std::size_t> sorted_, ranks_;          ///< each is the other's inverse
  std::size_t words_ = 0;
  /// A row of bits for each statement. That is quadratic, so it waits for a question that no direct dependency answers.
  mutable std::vector<std::uint64_t> ancestors_;
};

/// Adds the dependencies that keep each statement out of the groups that it conflicts with.
void order_conflicting_groups(ir::KernelData& kernel);

/// Removes statements. Whoever waited for one of them now waits for what that one waited for.
void remove_statements(ir::KernelData& kernel, const Symbols& ids);

}  // namespace loopwright::analysis
