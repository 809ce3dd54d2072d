#include <algorithm>
#include <array>

#include "commands.hpp"
#include "json.hpp"
#include "loopwright/codegen/emit.hpp"
#include "loopwright/lower/lower.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "output.hpp"
#include "statistics.hpp"

namespace loopwright::cli {
namespace {

SizeValues sizes_in(const Arguments& parameters, const Kernel& kernel) {
  SizeValues sizes;
  poly::Point point;
  for (const auto& [name, value] : parameters) {
    const auto* scalar = std::get_if<Scalar>(&value);
    if (scalar == nullptr)
      throw UsageError(fmt::format("stats takes sizes such as n=1000, and '{}' is an array", name));
    if (!kernel->is_size(Symbol(name))) throw unknown_name({}, "size", name, kernel->sizes());
    const DType declared = kernel->variables.at(Symbol(name)).dtype;
    if (!scalar->dtype().is_integer() && (!declared || declared.is_integer())) {
      throw error({}, "the size '{}' must be an integer, not {}", name, *scalar);
    }
    if (scalar->dtype().is_integer()) sizes[name] = point[Symbol(name)] = std::get<std::int64_t>(scalar->number());
  }
  const poly::Set assumed = kernel->assumptions.substitute({point.begin(), point.end()});
  if (assumed.is_empty()) throw error({}, "the sizes break the kernel's assumption {}", kernel->assumptions);
  return sizes;
}

Statistics gather(const Kernel& kernel, SizeValues sizes, Target target) {
  const CountOptions options{.count_redundant_work = true};
  return {kernel.name(),
          std::move(sizes),
          get_op_map(kernel, options),
          get_mem_access_map(kernel, options),
          gather_access_footprints(kernel),
          get_synchronization_map(kernel, target),
          codegen::generate_code(lower::lower(*kernel, {.target = target})).functions};
}

/// Rows of a label, a value and a formula, under headings.
class Table {
 public:
  explicit Table(const Statistics& statistics) : statistics_(statistics) {}

  void heading(std::string text) { rows_.push_back({std::move(text)}); }
  void add(const std::string& label, const Count& count) {
    const std::optional<std::int64_t> value = statistics_.value_of(count);
    const std::string number = value ? fmt::format("{}{}", count.is_exact() ? "" : "at most ", *value) : "";
    constexpr std::size_t longest_formula = 80;
    const std::string formula = value && count.str().size() > longest_formula ? "(see --json)" : count.str();
    rows_.push_back({"  " + label, number, formula == number ? "" : formula});
  }
  template <class Key>
  void add(std::string title, const CountMap<Key>& counts) {
    if (counts.size() > 0) heading(std::move(title));
    for (const auto& [key, count] : counts) add(key.str(), count);
  }

  std::string str() const {
    std::array<std::size_t, 2> widths{};
    for (const Row& row : rows_) widths = {std::max(widths[0], row[0].size()), std::max(widths[1], row[1].size())};
    std::string text;
    for (const auto& [label, value, formula] : rows_) {
      if (!label.starts_with(' ')) text += "\n";
      text += fmt::format("{:<{}}  {:>{}}  {}", label, widths[0], value, widths[1], formula);
      text.erase(text.find_last_not_of(' ') + 1);
      text += "\n";
    }
    return text;
  }

 private:
  using Row = std::array<std::string, 3>;
  const Statistics& statistics_;
  std::vector<Row> rows_;
};

std::string to_text(const Statistics& statistics) {
  Table table(statistics);
  table.add("Operations", statistics.operations);
  table.heading("Accesses (strides in elements)");
  for (const auto& [access, count] : statistics.accesses)
    table.add(fmt::format("{} {}", access, pattern_of(access)), count);
  table.add("Distinct elements", statistics.footprints);
  table.add("Synchronization, for one work-item", statistics.synchronization);
  table.heading("Totals");
  table.add("floating-point operations", statistics.flops());
  table.add("global bytes accessed", statistics.global_bytes());
  table.add("distinct global bytes", statistics.footprint_bytes());

  const auto show_size = [](const auto& size) { return fmt::format("{}={}", size.first, size.second); };
  std::string text = fmt::format("{}{}{}\n{}\nLaunches\n", statistics.kernel, statistics.sizes.empty() ? "" : " with ",
                                 join(statistics.sizes, ", ", show_size), table);
  for (const GeneratedCode::Function& launch : statistics.launches) {
    text += fmt::format("  {}: ({}) groups of {} work-items, {} bytes of local memory\n", launch.name,
                        join(launch.groups), join(launch.group_size, " x "), launch.local_bytes);
  }
  return text;
}

Roofline measure_roofline(const Statistics& statistics, const Kernel& kernel, const Arguments& parameters,
                          const Device& device) {
  const auto number = [&](const Count& count) {
    return static_cast<double>(count.eval_with_dict(statistics.sizes, nowhere));
  };
  const double flops = number(statistics.flops());
  const double footprint = number(statistics.footprint_bytes());
  if (flops == 0 || footprint == 0) {
    throw error({}, "'{}' has no place on a roofline: it {}", kernel.name(),
                flops == 0 ? "does no floating-point operations" : "touches no global memory");
  }
  const double lowest_intensity = flops / std::max(footprint, number(statistics.global_bytes()));
  const Measurement run = benchmark(kernel, device, {.parameters = parameters, .quiet = true}, nowhere);
  constexpr double shortest_seconds = 1e-9;
  return {kernel.name(),         run.device,
          measure_rates(device), flops / std::max(run.seconds, shortest_seconds) * 1e-9,
          lowest_intensity,      flops / footprint};
}

}  // namespace

std::optional<std::int64_t> Statistics::value_of(const Count& count) const {
  const bool has_sizes = all_of(count.sizes(), [&](const std::string& name) { return sizes.contains(name); });
  if (!has_sizes || count.precision() == Count::Precision::unknown) return std::nullopt;
  return count.eval_with_dict(sizes, nowhere);
}

std::string_view pattern_of(const MemAccess& access) {
  const auto found = access.lid_strides.find(0);
  if (access.mtype != "global" || found == access.lid_strides.end()) return {};
  const std::string& stride = found->second;
  if (stride == "1" || stride == "-1") return "coalesced";
  if (stride == "0") return "broadcast";
  return stride == "irregular" ? "irregular" : "strided";
}

void stats(const StatsCommand& command) {
  refuse_to_overwrite(command.roofline, {command.kernel.file, command.kernel.transform});
  const KernelFile file(command.kernel);
  const bool needs_device = !command.roofline.empty() || !command.device.device.empty();
  const std::optional<Device> device = needs_device ? std::optional(command.device.open()) : std::nullopt;
  const Target target =
      device ? device->target() : parse_target(command.device.target.empty() ? "opencl" : command.device.target);
  const script::LoadedKernel loaded =
      device ? file.load(*device, command.values) : file.load(Machine::typical_of(target), command.values);
  const Arguments parameters = read_parameters(command.values, loaded);
  const Statistics statistics = gather(loaded.kernel, sizes_in(parameters, loaded.kernel), target);
  const std::string report = command.json ? to_json(statistics) : to_text(statistics);
  std::string picture;
  if (device && !command.roofline.empty())
    picture = to_svg(measure_roofline(statistics, loaded.kernel, parameters, *device));
  // A picture on standard output has it to itself.
  write_outputs({{command.roofline, picture}, {command.roofline == "-" ? "" : "-", report}});
}

}  // namespace loopwright::cli
