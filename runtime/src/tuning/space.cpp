#include "tuning/space.hpp"

#include <algorithm>

#include "loopwright/ir/kernel_text.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

std::size_t position_in(const std::vector<std::string>& choices, const std::string& choice) {
  return static_cast<std::size_t>(std::ranges::find(choices, choice) - choices.begin());
}

Kernel reference_of(const TunableKernel& kernel, script::Steps steps) {
  script::LoadOptions options = kernel.options;
  options.steps = steps;
  return kernel.load(options).kernel;
}

}  // namespace

std::vector<std::string> choices_of(const script::Tunable& param) {
  script::Values values = param.choices;
  if (!contains(values, param.value)) {  // an integer goes between its neighbours, as the search steps along the list
    const auto* own = param.value.get_if<std::int64_t>();
    const auto is_larger = [&](const script::Value& each) {
      return own != nullptr && each.is<std::int64_t>() && *each.get_if<std::int64_t>() > *own;
    };
    values.insert(std::ranges::find_if(values, is_larger), param.value);
  }
  std::vector<std::string> choices;
  for (const script::Value& value : values) add_unique(choices, (value == param.value ? param.value : value).str());
  return choices;
}

Space::Space(TunableKernel kernel) : kernel_(std::move(kernel)), defaults_(kernel_.load(kernel_.options)) {
  if (kernel_.options.schedule == "none") throw error({}, "the schedule 'none' is the reference, which is not tuned");
  find_axes();
  if (axes_.empty() && is_unscheduled(kernel_, defaults_)) {
    kernel_.options.schedule = "auto";
    defaults_ = kernel_.load(kernel_.options);
    find_axes();
  }
  if (!axes_.empty() || defaults_.schedule == "auto") return;
  throw error({}, "there is nothing to tune: no free `param` list changes '{}' on {}", defaults_.kernel.name(),
              kernel_.device.id())
      .help("list the choices, as in `param TILE = 16 in (8, 16, 32)`, or tune with --schedule auto");
}

void Space::find_axes() {
  for (const script::Tunable& param : defaults_.tunables) {
    if (kernel_.options.definitions.contains(param.name)) continue;
    const std::vector<std::string> choices = choices_of(param);
    const std::string own = param.value.str();
    const auto matters = [&](const std::string& each) { return each != own && makes_a_difference(param.name, each); };
    if (any_of(choices, matters)) axes_.push_back({param.name, choices, position_in(choices, own)});
  }
}

/// A file has the lists of all its schedules.
bool Space::makes_a_difference(const std::string& name, const std::string& choice) const {
  try {
    return load({{name, choice}}) != defaults_.kernel;
  } catch (const Error&) {
    return true;
  }
}

Combination Space::start() const {
  return map_to_vector(axes_, [](const Axis& axis) { return axis.start; });
}

std::vector<std::size_t> Space::lengths() const {
  return map_to_vector(axes_, [](const Axis& axis) { return axis.choices.size(); });
}

RecordKey Space::key() const { return key_of(kernel_, defaults_); }

ParamValues Space::values_at(const Combination& combination) const {
  ParamValues values;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    values[axes_[axis].name] = axes_[axis].choices[combination[axis]];
  }
  return values;
}

std::optional<Combination> Space::find(const ParamValues& values) const {
  Combination combination;
  for (const Axis& axis : axes_) {
    const auto value = values.find(axis.name);
    combination.push_back(value == values.end() ? axis.start : position_in(axis.choices, value->second));
    if (combination.back() == axis.choices.size()) return std::nullopt;
  }
  return combination;
}

Kernel Space::load(const ParamValues& values) const {
  script::LoadOptions options = kernel_.options;
  options.definitions.insert(values.begin(), values.end());
  return kernel_.load(options).kernel;
}

Kernel Space::reference(script::Steps steps) const { return reference_of(kernel_, steps); }

TunableKernel scheduled_for(TunableKernel kernel, std::function<SizeValues(const script::LoadedKernel&)> sizes) {
  kernel.options.scheduler = [write = kernel.options.scheduler, sizes = std::move(sizes),
                              text = std::make_shared<std::string>()](script::LoadedKernel reference) {
    if (!text->empty()) return *text;
    for (const auto& [name, value] : sizes(reference)) reference.sizes[name] = value;
    return *text = write(reference);
  };
  return kernel;
}

bool is_unscheduled(const TunableKernel& kernel, const script::LoadedKernel& loaded) {
  return kernel.options.schedule.empty() && loaded.schedule.empty() &&
         loaded.kernel == reference_of(kernel, script::Steps::none);
}

RecordKey key_of(const TunableKernel& kernel, const script::LoadedKernel& loaded) {
  return {source_digest(kernel.text), loaded.kernel.name(), loaded.schedule, device_identity(kernel.device.info()),
          kernel.options.definitions};
}

}  // namespace loopwright::runtime
