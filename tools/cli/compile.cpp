#include <cstdio>
#include <filesystem>

#include "commands.hpp"
#include "json.hpp"
#include "loopwright/runtime/warnings.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/pass_times.hpp"

namespace loopwright::cli {
namespace {

std::optional<Target> chosen_target(const CompileCommand& command) {
  if (!command.target.empty()) return parse_target(command.target);
  if (command.output.ends_with(".c")) return Target::c;
  if (command.output.ends_with(".cu")) return Target::cuda;
  return command.output.ends_with(".cl") ? std::optional(Target::opencl) : std::nullopt;
}

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code ignored;
  if (output == "-" || !std::filesystem::is_regular_file(output, ignored)) return;
  if (!std::filesystem::equivalent(output, input, ignored)) return;
  throw UsageError(fmt::format("writing '{}' would overwrite the input", output));
}

void write_output(const std::string& path, std::string_view text) {
  if (path == "-") return print(text);
  write_file(path, {text});
}

}  // namespace

void compile(const CompileCommand& command) {
  if (command.output == command.manifest) throw UsageError("the source and the manifest need a file each");
  refuse_to_overwrite(command.output, command.kernel.file);
  refuse_to_overwrite(command.manifest, command.kernel.file);

  std::optional<PassTimes> times;
  if (command.time_passes) times.emplace();
  const KernelFile file(command.kernel);
  const std::optional<Target> chosen = chosen_target(command);
  Target target = chosen.value_or(Target::opencl);
  const script::LoadedKernel loaded = file.load(target);
  if (!chosen && command.is_loopy_form) target = loaded.target.value_or(target);
  if (command.print_ir) std::fputs(loaded.kernel.str().c_str(), stderr);

  const GeneratedCode code = generate_code(loaded.kernel, target);
  for (const Diagnostic& warning : code.warnings) warn(warning);
  if (!command.manifest.empty()) write_output(command.manifest, manifest_json(loaded.kernel.name(), target, code));
  write_output(command.output, code.device_code);
  if (times) std::fputs(times->report().c_str(), stderr);
}

}  // namespace loopwright::cli
