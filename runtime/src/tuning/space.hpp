#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loopwright/runtime/tunable.hpp"
#include "tuning/record.hpp"
#include "tuning/search.hpp"

namespace loopwright::runtime {

/// The choices of a `param` as `-D` takes them, with its own value among them.
std::vector<std::string> choices_of(const script::Tunable& param);

/// The combinations of those `param` lists that make a difference to a kernel, and that the user has not fixed.
class Space {
 public:
  /// With no such list and no schedule, it is that of the automatic schedule. An empty space is an error.
  explicit Space(TunableKernel kernel);

  const script::LoadedKernel& defaults() const { return defaults_; }
  Combination start() const;
  std::vector<std::size_t> lengths() const;
  RecordKey key() const;

  ParamValues values_at(const Combination& combination) const;
  /// None unless each value is one of the choices.
  std::optional<Combination> find(const ParamValues& values) const;
  Kernel load(const ParamValues& values) const;
  Kernel reference(script::Steps steps) const;

 private:
  struct Axis {
    std::string name;
    std::vector<std::string> choices;
    std::size_t start = 0;
  };

  void find_axes();
  bool makes_a_difference(const std::string& name, const std::string& choice) const;

  TunableKernel kernel_;
  script::LoadedKernel defaults_;
  std::vector<Axis> axes_;
};

/// Its automatic schedule is found only once, so that all values go into one text. It is for these sizes, where the
/// user has given none.
TunableKernel scheduled_for(TunableKernel kernel, std::function<SizeValues(const script::LoadedKernel&)> sizes);

/// Whether the user has named no schedule, and none applies.
bool is_unscheduled(const TunableKernel& kernel, const script::LoadedKernel& loaded);

RecordKey key_of(const TunableKernel& kernel, const script::LoadedKernel& loaded);

}  // namespace loopwright::runtime
