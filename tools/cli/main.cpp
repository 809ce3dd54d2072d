// The command line: its grammar, its help, and its exit status. No other file includes CLI11, which is slow to compile.

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"
#include "output.hpp"

namespace loopwright::cli {
namespace {

constexpr int failed = 1;
constexpr int misused = 2;

/// Adds a command that calls `action` once its options, which `declare` names, have been read.
template <class Command>
void add_command(CLI::App& app, void (*declare)(CLI::App&, Command&), void (*action)(const Command&)) {
  const auto command = std::make_shared<Command>();
  declare(app, *command);
  app.callback([command, action] { action(*command); });
}

void add_list(CLI::App& app, const std::string& name, Words& words, const std::string& form, const std::string& help) {
  app.add_option(name, words, help)->type_name(form)->allow_extra_args(false);
}

void add_target(CLI::App& app, std::string& target, const std::string& help) {
  app.add_option("--target", target, help)->check(CLI::IsMember({"c", "opencl", "cuda"}));
}

void add_kernel_flags(CLI::App& app, KernelFlags& flags) {
  app.add_option("FILE", flags.file, "An .lpy file, a .loopy script or Fortran; - is standard input")->required();
  const std::size_t first = app.get_options().size();
  app.add_option("--schedule", flags.schedule, "The schedule to apply; none gives the reference, and auto finds one")
      ->type_name("NAME");
  app.add_option("--kernel", flags.kernel, "The entry point, if not the last kernel")->type_name("NAME");
  add_list(app, "-D", flags.definitions, "NAME=VALUE", "Override a param");
  add_list(app, "--dtype", flags.dtypes, "NAMES=DTYPE", "Give arguments a type, as in a,b=float32");
  app.add_option("--lang", flags.language, "lpy, loopy or fortran, if the ending does not say")->type_name("LANGUAGE");
  app.add_option("--transform", flags.transform, "A script to run on lp_knl afterwards")->type_name("FILE");
  add_list(app, "--silence", flags.silenced, "NAME", "Do not give the warnings of this name");
  app.add_flag("--check-bounds", flags.check_bounds, "Test at run time the subscripts that cannot be proved in range");
  const std::vector<CLI::Option*> options = app.get_options();
  for (std::size_t k = first; k < options.size(); ++k) options[k]->group("Reading the kernel");
}

void add_device_flags(CLI::App& app, DeviceFlags& flags) {
  add_target(app, flags.target, "Use the best device of this target");
  app.add_option("--device", flags.device, "Use this device, as `loopwright devices` names it")->type_name("ID");
}

void add_running_flags(CLI::App& app, DeviceFlags& device, KernelFlags& kernel) {
  add_device_flags(app, device);
  app.add_flag("--backwards", device.backwards, "Run the C target's work-items from last to first, to show up a race");
  app.add_flag("--untuned", kernel.untuned, "Leave out the values that `tune` has stored");
}

void add_tolerance(CLI::App& app, std::optional<double>& tolerance) {
  app.add_option("--tolerance", tolerance, "The largest error, as a fraction of an output's largest value")
      ->check(CLI::NonNegativeNumber);
}

void declare_source_options(CLI::App& app, CompileCommand& command) {
  add_target(app, command.target, "By default that of OUT's ending (.cl, .cu, .c), or else opencl");
  app.add_option("--manifest", command.manifest, "Describe the arguments and launches in JSON")->type_name("FILE");
  app.add_option("--header", command.header, "Declare the C target's function, for C and C++")->type_name("FILE");
  app.add_flag("--print-ir", command.print_ir, "Print the kernel to standard error");
  app.add_flag("--time-passes", command.time_passes, "Print the time of each step and pass to standard error");
  add_kernel_flags(app, command.kernel);
}

void declare_compile(CLI::App& app, CompileCommand& command) {
  app.add_option("-o,--output", command.output, "Where to write; by default standard output")->type_name("OUT");
  declare_source_options(app, command);
}

void declare_loopy_form(CLI::App& app, CompileCommand& command) {
  command.is_loopy_form = true;
  declare_source_options(app, command);
  app.add_option("OUT", command.output, "Where to write; by default standard output");
}

void declare_run(CLI::App& app, RunCommand& command) {
  add_running_flags(app, command.device, command.kernel);
  app.add_option("--save", command.folder, "Save each output as DIR/NAME.npy, and do not print it")->type_name("DIR");
  app.add_flag("--dry-run", command.dry_run, "Check the call and build the kernel only; CUDA then needs no GPU");
  add_kernel_flags(app, command.kernel);
  app.add_option("ARGUMENTS", command.values, "a=a.npy n=37 alpha=0.5");
}

void declare_bench(CLI::App& app, TimingCommand& command) {
  add_running_flags(app, command.device, command.kernel);
  app.add_flag("--json", command.json, "Print one JSON object");
  app.add_option("--seed", command.options.seed, "Of the random inputs");
  app.add_option("--seconds", command.options.timing_seconds, "How long to go on timing calls")
      ->check(CLI::NonNegativeNumber);
  add_kernel_flags(app, command.kernel);
  app.add_option("ARGUMENTS", command.values, "The sizes, and any inputs that should not be random: n=1000 a=a.npy");
}

void declare_check(CLI::App& app, TimingCommand& command) {
  declare_bench(app, command);
  add_tolerance(app, command.options.tolerance);
}

void declare_tune(CLI::App& app, TuneCommand& command) {
  TuneOptions& options = command.options;
  add_device_flags(app, command.device);
  app.add_option("--budget", options.budget_seconds, "How many seconds to search; 60 by default")
      ->check(CLI::PositiveNumber.description(""));
  app.add_option("--timeout", options.timeout_seconds, "How many seconds building or timing one candidate may take")
      ->check(CLI::PositiveNumber.description(""));
  app.add_option("-j,--jobs", options.jobs, "How many candidates to build at once")
      ->check(CLI::Range(1, 256).description(""));
  app.add_flag_callback("--no-store", [&options] { options.store = false; }, "Only print the best values");
  app.add_flag("--json", command.json, "Print one JSON object");
  app.add_option("--seed", options.seed, "Of the random inputs and the search");
  add_tolerance(app, options.tolerance);
  add_kernel_flags(app, command.kernel);
  app.add_option("ARGUMENTS", command.values, "The sizes, and any inputs that should not be random: n=1000 a=a.npy");
}

void declare_show(CLI::App& app, ShowCommand& command) {
  add_target(app, command.device.target, "Whose schedule and loop tree to show; opencl by default");
  app.add_option("--device", command.device.device, "The device that an automatic schedule is for")->type_name("ID");
  CLI::Option* ir = app.add_flag("--ir", command.ir, "Only the IR");
  CLI::Option* tree = app.add_flag("--tree", command.tree, "Only the loop tree")->excludes(ir);
  CLI::Option* steps = app.add_flag("--steps", command.steps, "Only the text of the automatic schedule");
  CLI::Option* graph = app.add_flag("--deps", command.dependencies, "The dependency graph, for Graphviz");
  graph->excludes(ir)->excludes(tree);
  steps->excludes(ir)->excludes(tree)->excludes(graph);
  add_kernel_flags(app, command.kernel);
  app.add_option("SIZES", command.sizes, "n=1000 m=777: the typical sizes, for an automatic schedule");
}

void declare_stats(CLI::App& app, StatsCommand& command) {
  add_target(app, command.device.target, "Whose schedule to count; opencl by default, or the roofline's device's");
  app.add_option("--device", command.device.device, "The device of the roofline; the best by default")->type_name("ID");
  app.add_option("--roofline", command.roofline, "Time the kernel, and draw it under the device's roofs")
      ->type_name("OUT.svg");
  app.add_flag("--json", command.json, "Print one JSON object");
  add_kernel_flags(app, command.kernel);
  app.add_option("SIZES", command.values, "n=1000 m=777; without them, only the formulas are printed");
}

void declare_import(CLI::App& app, ImportCommand& command) {
  app.add_option("FILE", command.file, "A C, C++ or Fortran file")->required();
  app.add_option("--function", command.function, "The one to import, if there are several")->type_name("NAME");
  app.add_option("-o,--output", command.output, "Where to write; by default standard output")->type_name("OUT.lpy");
  app.add_option("-p,--compile-commands", command.database,
                 "compile_commands.json or its folder; by default the nearest")
      ->type_name("PATH");
  app.add_flag("--flat", command.keeps_flat, "Keep a[i*n + j] as it is, and do not make it a[i, j]");
  app.add_option("FLAGS", command.flags, "After --, the compiler's flags: -- -Iinclude -DN=100");
}

void declare_transformations(CLI::App& app, TransformationsCommand& command) {
  CLI::Option* name = app.add_option("NAME", command.name, "The one to explain; without it, all are listed");
  app.add_flag("--markdown", command.markdown, "Print the whole reference page")->excludes(name);
}

void declare_devices(CLI::App& app, DevicesCommand& command) {
  app.add_flag("--bench", command.bench, "Measure latency, bandwidth and arithmetic rate");
  app.add_flag("--json", command.json, "Print a JSON list");
}

void declare_cache(CLI::App& app, CacheCommand& command) {
  app.add_option("ACTION", command.action, "show by default")->check(CLI::IsMember({"show", "clear"}));
  app.add_flag("--json", command.json, "Print one JSON object");
}

void add_commands(CLI::App& app) {
  app.set_version_flag("--version", "loopwright " LOOPWRIGHT_VERSION);
  app.require_subcommand(1);
  app.footer("As with loopy, `loopwright FILE [OUT]` compiles. Exit status: 0, 1 for an error, 2 for bad usage.");
  add_command(*app.add_subcommand("compile", "Write a kernel's source"), declare_compile, compile);
  add_command(*app.add_subcommand("run", "Run a kernel on .npy files and numbers"), declare_run, run);
  add_command(*app.add_subcommand("check", "Compare a kernel with its reference, and time it"), declare_check, check);
  add_command(*app.add_subcommand("bench", "Time a kernel"), declare_bench, bench);
  add_command(*app.add_subcommand("tune", "Search a schedule's choices for the fastest"), declare_tune, tune);
  app.add_subcommand(runtime::worker_command)->group("")->callback(runtime::serve_tuner);
  add_command(*app.add_subcommand("show", "Print a kernel's IR and loop tree, or its dependencies"), declare_show,
              show);
  add_command(*app.add_subcommand("stats", "Count a kernel's operations, accesses and barriers"), declare_stats, stats);
  add_command(*app.add_subcommand("import", "Turn C, C++ or Fortran loops into an .lpy file"), declare_import,
              import_loops);
  add_command(*app.add_subcommand("transformations", "List or explain the steps of a schedule"),
              declare_transformations, transformations);
  add_command(*app.add_subcommand("devices", "List what can run kernels here"), declare_devices, devices);
  add_command(*app.add_subcommand("cache", "Show or clear the cache of built kernels"), declare_cache, cache);
}

/// Whether the first word belongs to loopy's own form. A bare word that is no file is taken for a misspelt command.
bool is_loopy_form(const CLI::App& commands, const std::string& first) {
  Symbols names;
  for (const CLI::App* command : commands.get_subcommands({})) names.emplace_back(command->get_name());
  if (first == "-h" || first == "--help" || first == "--version") return false;
  if (std::find(names.begin(), names.end(), first) != names.end()) return false;
  std::error_code ignored;
  if (first.find_first_of("./-") != std::string::npos || std::filesystem::exists(first, ignored)) return true;
  const Symbol nearest = nearest_name(first, names);
  throw UsageError(fmt::format("there is no command or file named '{}'{}", first,
                               nearest ? fmt::format("; did you mean '{}'?", nearest) : ""));
}

void dispatch(int argc, const char* const* argv) {
  CLI::App commands("Loopwright compiles array kernels to C, OpenCL and CUDA, and checks their schedules.",
                    "loopwright");
  CLI::App loopy_form("Write a kernel's source.", "loopwright");
  add_commands(commands);
  add_command(loopy_form, declare_loopy_form, compile);
  CLI::App& app = argc > 1 && is_loopy_form(commands, argv[1]) ? loopy_form : commands;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // for the help or the version
    app.exit(request);
  } catch (const CLI::ParseError& fault) {
    throw UsageError(fault.what());
  }
  flush_standard_output();
}

int complain(const Error& fault, int status) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", fault.what());
  return status;
}

}  // namespace
}  // namespace loopwright::cli

int main(int argc, char** argv) {
  using namespace loopwright;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past `ulimit -f` is an error like any other
  try {
    cli::dispatch(argc, argv);
    return 0;
  } catch (const cli::UsageError& fault) {
    return cli::complain(Error({}, fault.what()).help("see `loopwright --help`"), cli::misused);
  } catch (const Error& fault) {
    return cli::complain(fault, cli::failed);
  } catch (const std::bad_alloc&) {
    std::fputs("error: out of memory\n", stderr);
    return cli::failed;
  } catch (const std::exception& fault) {
    return cli::complain(internal_error(fault.what()), cli::failed);
  }
}
