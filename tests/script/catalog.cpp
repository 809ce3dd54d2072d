#include "loopwright/analysis/accesses.hpp"
#include "loopwright/analysis/types.hpp"
#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/runtime/auto_test.hpp"
#include "loopwright/script/convert.hpp"
#include "loopwright/script/reference.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/ranges.hpp"
#include "testing/load.hpp"
#include "testing/paths.hpp"
#include "testing/run.hpp"

namespace loopwright::script {
namespace {

using namespace testing;

/// The kernel with float32 for each input whose type is open.
Kernel typed(const Kernel& kernel) {
  ir::KernelData data = *kernel;
  analysis::infer_types(data, false);
  Symbols written;
  for (const ir::Statement& statement : data.statements) append(written, analysis::variables_written(statement));
  Symbols read;
  for (const ir::Statement& statement : data.statements) append(read, analysis::variables_read(data, statement));
  for (const ir::Variable& variable : ir::Table(data.variables)) {
    const bool is_input = contains(read, variable.name) || !contains(written, variable.name);
    if (variable.dtype || !variable.is_argument() || !is_input) continue;
    data.variables.edit(variable.name, [](ir::Variable& input) { input.dtype = DType::float32(); });
  }
  return data;
}

Arguments small_sizes(const Kernel& kernel) {
  Arguments sizes;
  for (const ir::Variable& variable : kernel->variables) {
    if (kernel->is_size(variable.name) && variable.dtype.is_integer()) sizes.emplace(variable.name.str(), 16);
  }
  return sizes;
}

TEST_CASE("each transformation has an example, whose kernel runs and keeps its results if it should") {
  const WarningLog quiet;
  for (const Function& function : transforms::catalog().functions()) {
    if (!function.takes_kernel && !function.example) continue;
    DYNAMIC_SECTION(function.name) {
      REQUIRE(function.example);
      check_contains(function.example->call, {function.name});
      const auto [before, result] = run_example(*function.example, transforms::catalog());
      const Kernel after = typed(kernel_in(result) != nullptr ? *kernel_in(result) : before);
      ir::verify(*after);
      const Kernel reference = function.effect == Effect::meaning ? after : typed(before);
      const TestOptions options{.parameters = small_sizes(after), .timing_seconds = 0, .quiet = true};
      CHECK(auto_test_vs_ref(reference, after, Device::host(), options).max_error < 1e-4);
    }
  }
}

TEST_CASE("the reference page is current") {
  INFO("run: build/bin/loopwright transformations --markdown > docs/transformations.md");
  const bool is_current =
      read_file(testing::source_path("docs/transformations.md")) == reference_page(transforms::catalog());
  CHECK(is_current);
}

TEST_CASE("the help explains a transformation by any of its names") {
  const Catalog& catalog = transforms::catalog();
  check_contains(list_functions(catalog), {"Loops", "split_iname", "add_prefetch"});
  check_contains(help_on("split_iname", catalog), {"inner_length", "slabs=(0, 0)", "+ ", "i_outer"});
  CHECK(help_on("set_loop_priority", catalog) == help_on("prioritize_loops", catalog));
  CHECK_REFUSED(help_on("precompte", catalog), "'precompute'");
}

}  // namespace
}  // namespace loopwright::script
