#pragma once

// Small integer kernels whose answers are worked out by plain loops.

#include <functional>
#include <vector>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/transforms/loops.hpp"
#include "loopwright/transforms/program.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {

using Ints = std::vector<int>;

inline Ints tabulate(int count, const std::function<int(int)>& entry) {
  Ints values;
  for (int at = 0; at < count; ++at) values.push_back(entry(at));
  return values;
}

inline Ints tabulate(int rows, int columns, const std::function<int(int, int)>& entry) {
  return tabulate(rows * columns, [&](int at) { return entry(at / columns, at % columns); });
}

/// One output. A kernel with work-items runs on every device.
inline Ints output(const Kernel& kernel, const char* name, const Arguments& arguments) {
  for (const ir::Iname& iname : kernel->inames) {
    if (iname.tag.is_hardware()) return run_everywhere(kernel, arguments).at(name).get<int>();
  }
  return run_on_c(kernel, arguments).at(name).get<int>();
}

inline bool has_iname(const Kernel& kernel, const char* iname) { return kernel->inames.contains(Symbol(iname)); }
inline bool has_variable(const Kernel& kernel, const char* name) { return kernel->variables.contains(Symbol(name)); }
inline std::string tag_of(const Kernel& kernel, const char* iname) { return kernel->tag_of(Symbol(iname)).str(); }

/// Updates each element once, so that an iteration that is dropped, repeated or misplaced shows.
inline Kernel stamps() { return make_kernel("{[i, j]: 0<=i<n and 0<=j<5}", "a[i, j] = 2*a[i, j] + 10*i + j"); }

inline void check_stamps(const Kernel& kernel, int n = 11) {
  const Ints a = random_integers(static_cast<std::size_t>(n) * 5, 1);
  CHECK(output(kernel, "a", {{"a", host(a, {n, 5})}}) ==
        tabulate(n, 5, [&](int i, int j) { return (2 * a[(5 * i) + j]) + (10 * i) + j; }));
}

/// Two statements in one loop, of which the second reads what the first writes.
inline Kernel two_stages() {
  return make_kernel("{[i]: 0<=i<n}", "b[i] = 2*a[i]  {id=first}\nc[i] = b[i] + i  {id=second}");
}

inline void check_two_stages(const Kernel& kernel) {
  const Ints a = random_integers(9, 2);
  CHECK(output(kernel, "c", {{"a", host(a)}}) == tabulate(9, [&](int i) { return (2 * a[i]) + i; }));
}

}  // namespace loopwright::testing
