#pragma once

// Reads the files that hold kernels: `.lpy` files, `.loopy` scripts and Fortran.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/ir/kernel.hpp"
#include "loopwright/script/catalog.hpp"
#include "loopwright/support/target.hpp"

namespace loopwright::script {

enum class Language : std::uint8_t { lpy, loopy, fortran };

/// "lpy", "loopy" or "py", and "fortran", "floopy" or "fpp".
Language parse_language(std::string_view name, const Span& where = {});
/// By the file's ending; one that we do not know is an error.
Language language_of(std::string_view path);

/// The whole of a file, or of standard input for "-". A byte order mark is dropped.
Span read_source(const std::string& path);

/// Which of the steps that a file applies to its kernel are taken.
enum class Steps : std::uint8_t {
  all,
  /// The reference. In an `.lpy` file that is the kernel with no schedule. In a `.loopy` script it is the kernel
  /// without the steps that only change its speed, and without those that need them.
  none,
  /// The reference and the steps that make its loops parallel, for a kernel that has only a parallel meaning.
  parallel,
};

struct LoadedKernel;

struct LoadOptions {
  Target target = Target::opencl;  ///< chooses the schedule if none is named
  std::string schedule;            ///< "none" is `Steps::none`, and "auto" asks `scheduler`
  std::string kernel;              ///< by default the last of an `.lpy` file, or a script's `lp_knl`
  /// `-D NAME=VALUE`: overrides a `param`, or a script's assignments to that name.
  std::map<std::string, std::string> definitions;
  /// A script that runs afterwards, with the kernel in `lp_knl`: loopy's `--transform`.
  Span transform;
  Steps steps = Steps::all;
  /// Writes a schedule for the reference, as `apply_schedule` takes it. It may first give the reference its types.
  std::function<std::string(LoadedKernel& reference)> scheduler;
};

/// `param NAME = VALUE in (CHOICES)`. The `str()` of a choice serves as a definition.
struct Tunable {
  std::string name;
  Value value;
  Values choices;
};

struct LoadedKernel {
  Kernel kernel;
  std::string schedule;                 ///< the name of the one that was chosen, if any
  std::map<std::string, Number> sizes;  ///< from the `sizes` lines
  std::vector<Tunable> tunables;
  std::optional<Target> target;  ///< the one that a script gave to `make_kernel`
  std::vector<Diagnostic> warnings;
  std::string automatic_text;  ///< what `LoadOptions::scheduler` wrote, if it was asked
};

LoadedKernel load(const Span& source, Language language, const Catalog& catalog, const LoadOptions& options = {});

/// `text` is the part of an `.lpy` file that holds `param` lines and one schedule. Definitions that name none of those
/// parameters are ignored.
LoadedKernel apply_schedule(const Kernel& kernel, const Span& text, const Catalog& catalog,
                            const std::map<std::string, std::string>& definitions = {});

struct ExampleRun {
  Kernel before;  ///< after the example's setup
  Value result;   ///< of its call
};
ExampleRun run_example(const Example& example, const Catalog& catalog);

}  // namespace loopwright::script
