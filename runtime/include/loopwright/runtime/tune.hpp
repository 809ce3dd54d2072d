#pragma once

// Searching a kernel's `param` lists for the fastest values, and using them afterwards. docs/tuning.md has the rules.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loopwright/runtime/auto_test.hpp"
#include "loopwright/transforms/load_kernel.hpp"

namespace loopwright {

/// Values of `param`s, as `-D` gives them.
using ParamValues = std::map<std::string, std::string>;

struct TuneOptions {
  /// The sizes to time, and any other arguments that should not be random. A file's `sizes` line gives the rest.
  Arguments parameters;
  /// The defaults and the stored values are tried even if that takes longer.
  double budget_seconds = 60;
  /// How long building or timing one candidate may take. By default it follows the budget and the other candidates.
  std::optional<double> timeout_seconds;
  int jobs = 0;                     ///< how many candidates are built at once; by default one for each core
  std::uint64_t seed = 0;           ///< of the inputs and of the search
  std::optional<double> tolerance;  ///< as for `auto_test_vs_ref`
  bool store = true;                ///< write the record that later runs use
  bool quiet = false;               ///< show no progress bar, even on a terminal
};

/// One combination of values that was tried.
struct TuneCandidate {
  enum class Fate : std::uint8_t {
    timed,
    refused,  ///< by a step, by a check, or by the device's limits or compiler
    wrong,
    crashed,
    timed_out,
  };

  ParamValues values;
  Fate fate = Fate::timed;
  std::string reason;       ///< unless it was timed
  Measurement measurement;  ///< if it was
};

/// "timed", "refused", "wrong", "crashed" or "timed out"
std::string_view name_of(TuneCandidate::Fate fate);

struct TuneResult {
  Kernel kernel;  ///< with the best values
  TuneCandidate best;
  std::vector<TuneCandidate> candidates;  ///< in the order of trying, from the defaults on
  std::string schedule;                   ///< the one whose values were searched
  double combinations = 0;                ///< of all the choices
  /// False if the reference is too slow at all sizes that the call allows. Then the best was only compared with the
  /// first candidate that ran.
  bool has_met_reference = true;
  bool was_interrupted = false;
  std::string record;  ///< the file that holds the best values; empty if they were not stored

  std::string str() const;
};

/// Searches the `param` lists of a file, or the choices of the automatic schedule if the file has no schedule for the
/// device. Candidates run in processes of the `loopwright` tool. Ctrl-C ends the search, and keeps the best so far.
TuneResult tune(const std::string& path, const Device& device, const TuneOptions& options = {},
                const LoadKernelOptions& choice = {}, const CallSite& call = CallSite());

/// Searches the choices of the automatic schedule.
TuneResult tune(const Kernel& kernel, const Device& device, const TuneOptions& options = {},
                const CallSite& call = CallSite());

/// The kernel of a file, with the values that `tune` has stored for this device wherever `options` define none.
Kernel load_kernel(const std::string& path, const Device& device, const LoadKernelOptions& options = {},
                   const CallSite& call = CallSite());

}  // namespace loopwright
