#pragma once

#include "loopwright/loopwright.hpp"
#include "loopwright/lower/lower.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {

/// A kernel whose statements run in the order of the text, and whose arrays named in `doubles` hold float64.
inline Kernel in_order(const OneOrMore<Text>& domains, const char* text, const char* doubles,
                       const OneOrMore<Declaration>& declarations = "...") {
  return add_dtypes(make_kernel(domains, text, {.kernel_data = declarations, .seq_dependencies = true}),
                    {{doubles, "float64"}});
}

inline Kernel on_grid(const Kernel& kernel, const char* iname, int size = 4) {
  return split_iname(kernel, iname, size, {.outer_tag = "g.0", .inner_tag = "l.0"});
}

inline lower::Program lowered(const Kernel& kernel) { return lower::lower(*kernel, {.verify = true}); }

/// Checks that the schedule is proved, with no warning, and gives what the kernel as written gives.
inline void check_accepted(const Kernel& written, const Kernel& scheduled, const Arguments& arguments) {
  for (const Diagnostic& warning : lowered(scheduled).warnings) FAIL_CHECK(warning.render());
  check_same_results(written, scheduled, arguments);
}

}  // namespace loopwright::testing
