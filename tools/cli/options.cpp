#include "options.hpp"

#include <charconv>
#include <cstdio>
#include <filesystem>

#include "loopwright/ir/kernel_data.hpp"
#include "loopwright/runtime/npy.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"
#include "loopwright/support/text.hpp"
#include "loopwright/transforms/catalog.hpp"
#include "loopwright/transforms/program.hpp"

namespace loopwright::cli {
namespace {

script::Language language_for(const KernelFlags& flags) {
  if (!flags.language.empty()) return script::parse_language(flags.language);
  return flags.file == "-" ? script::Language::loopy : script::language_of(flags.file);
}

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// As Python writes one: "2j", "1.5-2e-3j".
std::optional<std::complex<double>> parse_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  if (const auto imaginary = parse_whole<double>(text)) return std::complex<double>(0, *imaginary);
  for (std::size_t sign = text.find_first_of("+-", 1); sign < text.size(); sign = text.find_first_of("+-", sign + 1)) {
    const auto real = parse_whole<double>(text.substr(0, sign));
    const auto imaginary = parse_whole<double>(text.substr(sign));
    if (real && imaginary) return std::complex<double>(*real, *imaginary);
  }
  return std::nullopt;
}

std::optional<Scalar> parse_scalar(std::string_view text) {
  if (text == "True" || text == "true") return Scalar(true);
  if (text == "False" || text == "false") return Scalar(false);
  if (const auto value = parse_whole<std::int64_t>(text)) return Scalar(*value);
  if (const auto value = parse_whole<std::uint64_t>(text)) return Scalar(*value);
  if (const auto value = parse_whole<double>(text)) return Scalar(*value);
  if (const auto value = parse_complex(text)) return Scalar(*value);
  return std::nullopt;
}

std::map<std::string, std::int64_t> integers_among(const Words& words) {
  std::map<std::string, std::int64_t> integers;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word, "NAME=NUMBER or NAME=FILE.npy");
    if (const auto value = parse_whole<std::int64_t>(text)) integers[name] = *value;
  }
  return integers;
}

}  // namespace

KernelFile::KernelFile(KernelFlags flags)
    : flags_(std::move(flags)), options_{.schedule = flags_.schedule, .kernel = flags_.kernel} {
  for (const std::string& word : flags_.definitions) {
    const auto [name, value] = split_assignment(word, "-D NAME=VALUE");
    options_.definitions[name] = value;
  }
  source_ = script::read_source(flags_.file);
  language_ = language_for(flags_);
  if (!flags_.transform.empty()) options_.transform = script::read_source(flags_.transform);
}

script::LoadedKernel KernelFile::load(Target target, script::Steps steps) const {
  return load(Machine::typical_of(target), {}, steps);
}

runtime::TunedKernel KernelFile::load(const Device& device, const Words& values) const {
  const runtime::TunableKernel kernel = tunable(device, values);
  runtime::TunedKernel loaded =
      flags_.untuned ? runtime::TunedKernel{read(kernel.options)} : runtime::load_tuned(kernel);
  report(loaded.warnings);
  return loaded;
}

script::LoadedKernel KernelFile::load(const Machine& machine, const Words& values, script::Steps steps) const {
  script::LoadOptions options = options_;
  options.target = machine.target;
  options.steps = steps;
  options.scheduler = automatic_scheduler(machine, {integers_among(values)});
  script::LoadedKernel loaded = read(options);
  if (steps == script::Steps::all) report(loaded.warnings);
  return loaded;
}

runtime::TunableKernel KernelFile::tunable(const Device& device, const Words& values) const {
  runtime::TunableKernel kernel = runtime::tunable_file(source_, language_, device, options_, {integers_among(values)});
  kernel.load = [this](const script::LoadOptions& options) { return read(options); };
  return kernel;
}

script::LoadedKernel KernelFile::read(const script::LoadOptions& options) const {
  script::LoadOptions flagged = options;
  flagged.scheduler = [&](script::LoadedKernel& reference) {
    reference.kernel = with_flags(reference.kernel);
    return options.scheduler(reference);
  };
  script::LoadedKernel loaded = script::load(source_, language_, transforms::catalog(), flagged);
  if (loaded.automatic_text.empty()) loaded.kernel = with_flags(loaded.kernel);
  return loaded;
}

Kernel KernelFile::with_flags(Kernel kernel) const {
  for (const std::string& word : flags_.dtypes) {
    const auto [names, dtype] = split_assignment(word, "--dtype NAME=DTYPE");
    const Span place = Span::of("--dtype", word);
    const DType type = DType::parse(dtype, place.slice(names.size() + 1, dtype.size()));
    kernel = add_dtypes(kernel, {{Text(place.slice(0, names.size())), type}}, place);
  }
  ir::KernelData data = *kernel;
  data.options.check_bounds |= flags_.check_bounds;
  append(data.options.silenced_warnings, flags_.silenced);
  return data;
}

void KernelFile::report(const std::vector<Diagnostic>& warnings) const {
  for (const Diagnostic& warning : warnings) {
    const auto silences = [&](const std::string& pattern) { return glob_matches(pattern, warning.warning_name); };
    if (!any_of(flags_.silenced, silences)) warn(warning);
  }
}

Device DeviceFlags::open() const {
  if (device.empty() && target.empty()) return backwards ? Device::host() : Device::best();
  Device opened = Device::open(device.empty() ? target : device, nowhere);
  if (!target.empty() && name_of(opened.target()) != target) {
    throw UsageError(fmt::format("--device {} is not of --target {}", device, target));
  }
  return opened;
}

std::pair<std::string, std::string> split_assignment(const std::string& word, std::string_view form) {
  const std::size_t sign = word.find('=');
  if (sign == 0 || sign == std::string::npos || sign + 1 == word.size()) {
    throw UsageError(fmt::format("expected {}, not '{}'", form, word));
  }
  return {word.substr(0, sign), word.substr(sign + 1)};
}

Arguments read_arguments(const Words& words, const Kernel& kernel) {
  Arguments arguments;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word, "NAME=NUMBER or NAME=FILE.npy");
    if (arguments.contains(name)) throw UsageError(fmt::format("'{}' is given twice", name));
    std::error_code ignored;
    if (const std::optional<Scalar> scalar = parse_scalar(text)) {
      arguments.emplace(name, *scalar);
    } else if (text.ends_with(".npy") || std::filesystem::exists(text, ignored)) {
      const ir::Variable* variable = kernel->variables.find(Symbol(name));
      try {
        arguments.emplace(name, load_npy(text, Device::host(), variable != nullptr ? variable->dtype : DType()));
      } catch (const Error& fault) {
        throw fault.note({}, fmt::format("it was given for the argument '{}'", name));
      }
    } else {
      throw UsageError(fmt::format("'{}', given for '{}', is neither a number nor a .npy file", text, name));
    }
  }
  return arguments;
}

Arguments read_parameters(const Words& words, const script::LoadedKernel& loaded) {
  return runtime::with_sizes_of(loaded, read_arguments(words, loaded.kernel));
}

std::string tuned_line(const ParamValues& tuned) {
  return tuned.empty() ? "" : fmt::format("tuned: {}\n", runtime::as_flags(tuned));
}

std::string size_text(std::int64_t bytes) {
  const auto count = static_cast<double>(bytes);
  if (count < 0x1p20) return fmt::format("{:.0f} KiB", count / 0x1p10);
  return count < 0x1p30 ? fmt::format("{:.1f} MiB", count / 0x1p20) : fmt::format("{:.1f} GiB", count / 0x1p30);
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace loopwright::cli
