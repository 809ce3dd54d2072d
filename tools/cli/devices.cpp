#include "commands.hpp"
#include "json.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::cli {
namespace {

std::string describe(const DeviceReport& report, bool is_best) {
  const DeviceInfo& info = report.info;
  const DeviceLimits& limits = info.limits;
  std::string text = fmt::format("{:<9} {}{}\n", info.id, info.name, is_best ? " (the default)" : "");
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<14} {}\n", label, value);
  };
  add("platform", info.platform);
  add("compute units", std::to_string(info.compute_units));
  add("memory", fmt::format("{}, {} in one array", size_text(info.memory_bytes), size_text(limits.buffer_bytes)));
  if (limits.work_items != DeviceLimits::none) {
    add("group", fmt::format("{} work-items, within {}", limits.work_items, join(limits.group_size, " x ")));
    add("local memory", size_text(limits.local_bytes));
  }
  if (limits.groups[0] != DeviceLimits::none) add("grid", join(limits.groups, " x ") + " groups");
  if (report.rates) {
    add("latency", fmt::format("{:.3g} us", report.rates->launch_seconds * 1e6));
    add("bandwidth", fmt::format("{:.1f} GB/s", report.rates->gbytes_per_second));
    add("arithmetic", fmt::format("{:.1f} GFLOP/s in float32", report.rates->gflops));
  }
  return text;
}

}  // namespace

void devices(const DevicesCommand& command) {
  std::vector<DeviceReport> reports;
  for (const Device& device : Device::list()) {
    reports.push_back({device.info(), command.bench ? std::optional(measure_rates(device)) : std::nullopt});
    if (!command.json) print(describe(reports.back(), device == Device::best()));
  }
  if (command.json) print(to_json(reports));
}

}  // namespace loopwright::cli
