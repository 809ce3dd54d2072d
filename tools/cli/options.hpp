#pragma once

// What several commands take, and what it leads to.

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "loopwright/runtime/tunable.hpp"
#include "loopwright/transforms/automatic.hpp"

namespace loopwright::cli {

using Words = std::vector<std::string>;

/// A command line that makes no sense, whatever the files hold: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct KernelFlags {
  std::string file;
  std::string language;
  std::string transform;
  std::string schedule;
  std::string kernel;
  Words definitions;  ///< NAME=VALUE
  Words dtypes;       ///< NAMES=DTYPE
  Words silenced;
  bool check_bounds = false;
  bool untuned = false;
};

/// A file, read once, from which both a kernel and its reference can be loaded.
class KernelFile {
 public:
  explicit KernelFile(KernelFlags flags);
  script::LoadedKernel load(Target target, script::Steps steps = script::Steps::all) const;
  /// An automatic schedule suits the device, and the sizes among `values`.
  /// For a device, the values that `tune` has stored apply.
  runtime::TunedKernel load(const Device& device, const Words& values) const;
  script::LoadedKernel load(const Machine& machine, const Words& values,
                            script::Steps steps = script::Steps::all) const;
  runtime::TunableKernel tunable(const Device& device, const Words& values) const;  ///< it refers to this file

 private:
  script::LoadedKernel read(const script::LoadOptions& options) const;
  Kernel with_flags(Kernel kernel) const;
  void report(const std::vector<Diagnostic>& warnings) const;

  KernelFlags flags_;
  script::LoadOptions options_;
  Span source_;
  script::Language language_;
};

struct DeviceFlags {
  std::string target;
  std::string device;
  bool backwards = false;

  Device open() const;
};

/// Splits NAME=VALUE. `form` says what was expected.
std::pair<std::string, std::string> split_assignment(const std::string& word, std::string_view form);

/// Reads words such as `n=37`, `alpha=0.5` and `a=a.npy`. The arrays are on the host.
Arguments read_arguments(const Words& words, const Kernel& kernel);
/// The same, with the file's `sizes` for the arguments that neither the words nor their arrays give.
Arguments read_parameters(const Words& words, const script::LoadedKernel& loaded);

/// The call site of what the tool calls: positions in its own source would mean nothing to its user.
inline const Span nowhere;

void print(std::string_view text);

/// Says which values came from a tuning record; empty if none did.
std::string tuned_line(const ParamValues& tuned);

/// "48 KiB", "1.5 GiB"
std::string size_text(std::int64_t bytes);

}  // namespace loopwright::cli
