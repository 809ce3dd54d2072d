// Judges random chains, each in a process of its own, so that a crash or a hang is a verdict like any other.

#include <array>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>

#include <CLI/CLI.hpp>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "judge.hpp"
#include "loopwright/support/files.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/function_ref.hpp"
#include "loopwright/transforms/catalog.hpp"
#include "shrink.hpp"

namespace loopwright::fuzz {
namespace {

struct Settings {
  std::uint64_t count = 1000, first = 0, compile_every = 50;
  unsigned jobs = 1, seconds = 120;
  std::string folder = ".";
  bool is_verbose = false, is_unchecked = false, prints = false, keeps_whole = false;

  JudgeOptions options_for(std::uint64_t seed) const {
    return {.compiles = compile_every > 0 && seed % compile_every == 0, .checks_schedule = !is_unchecked};
  }
};

/// Exit statuses below this are not verdicts: a sanitizer exits with 1.
constexpr int first_verdict_status = 64;

/// Ends the process once it has computed for so long, however busy the machine is. 0 is no limit.
void limit_time(unsigned seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

pid_t start(unsigned seconds, FunctionRef<Verdict()> work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child < 0) throw error({}, "cannot start a process");
  if (child > 0) return child;
  limit_time(seconds);
  Verdict verdict = Verdict::crash;
  try {
    verdict = work();
  } catch (const std::exception& failure) {
    fmt::print("{}\n", failure.what());
  }
  std::fflush(stdout);
  _exit(first_verdict_status + static_cast<int>(verdict));
}

Verdict verdict_of(int status) {
  const int number = WIFEXITED(status) ? WEXITSTATUS(status) - first_verdict_status : -1;
  return number >= 0 && number < static_cast<int>(verdict_count) ? static_cast<Verdict>(number) : Verdict::crash;
}

Verdict isolated(unsigned seconds, FunctionRef<Verdict()> work) {
  int status = 0;
  waitpid(start(seconds, work), &status, 0);
  return verdict_of(status);
}

std::string path_for(const Settings& settings, std::uint64_t seed) {
  return fmt::format("{}/chain_{}.lpy", settings.folder, seed);
}

void save(const Settings& settings, const Chain& chain, const Outcome& outcome) {
  std::string text = fmt::format("# Seed {}: {}\n", chain.seed, name_of(outcome.verdict));
  for (std::string_view rest = outcome.detail; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    text += fmt::format("# {}\n", line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  std::filesystem::create_directories(settings.folder);
  write_file(path_for(settings, chain.seed), {text, to_lpy(chain)});
}

/// Leaves the smallest chain that fails as this seed's does in a file.
Verdict investigate(const Settings& settings, std::uint64_t seed, Verdict failure) {
  const JudgeOptions options = settings.options_for(seed);
  limit_time(settings.seconds);
  Chain chain = random_chain(seed);
  limit_time(0);
  if (!settings.keeps_whole) {
    chain = shrink(chain, [&](const Chain& smaller) {
      return isolated(settings.seconds, [&] { return judge(smaller, options).verdict; }) == failure;
    });
  }
  save(settings, chain, {failure, "the process died or ran out of time"});
  limit_time(settings.seconds);
  save(settings, chain, judge(chain, options));
  return failure;
}

Verdict examine(const Settings& settings, std::uint64_t seed) {
  const Chain chain = random_chain(seed);
  if (settings.prints) fmt::print("{}\n", to_lpy(chain));
  std::fflush(stdout);
  const Outcome outcome = judge(chain, settings.options_for(seed));
  if (settings.is_verbose)
    fmt::print("{}: {}: {}\n", seed, name_of(outcome.verdict), outcome.detail.substr(0, outcome.detail.find('\n')));
  return outcome.verdict;
}

int run(const Settings& settings) {
  transforms::catalog();  // built once, before the processes part
  std::array<std::uint64_t, verdict_count> counts{};
  std::map<pid_t, std::uint64_t> running;
  bool has_failed = false;
  for (std::uint64_t next = settings.first; next - settings.first < settings.count || !running.empty();) {
    if (next - settings.first < settings.count && running.size() < settings.jobs) {
      running[start(settings.seconds, [&] { return examine(settings, next); })] = next;
      ++next;
      continue;
    }
    int status = 0;
    const auto finished = running.extract(wait(&status));
    if (!finished) throw error({}, "lost track of a process");
    const Verdict verdict = verdict_of(status);
    ++counts.at(static_cast<std::size_t>(verdict));
    if (!is_failure(verdict)) continue;
    has_failed = true;
    const std::uint64_t seed = finished.mapped();
    isolated(0, [&] { return investigate(settings, seed, verdict); });
    const std::string path = path_for(settings, seed);
    fmt::print(
        "seed {}: {}; {}\n", seed, name_of(verdict),
        std::filesystem::exists(path) ? "see " + path : "it died or ran out of time while its steps were chosen");
  }
  for (std::size_t at = 0; at < verdict_count; ++at) {
    const auto verdict = static_cast<Verdict>(at);
    if (verdict != Verdict::undefined || counts.at(at) > 0) fmt::print("{:>8} {}\n", counts.at(at), name_of(verdict));
  }
  return has_failed ? 1 : 0;
}

int run(int argc, char** argv) {
  Settings settings;
  CLI::App app("Checks that random schedules of random kernels are refused or give the right answer.", "fuzz");
  app.option_defaults()->always_capture_default()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.add_option("count", settings.count, "how many chains");
  app.add_option("--first", settings.first, "the seed of the first chain");
  app.add_option("-j,--jobs", settings.jobs, "chains at once")->check(CLI::PositiveNumber);
  app.add_option("--compile-every", settings.compile_every,
                 "also send every Nth chain through the C compiler; 0 for none");
  app.add_option("--seconds", settings.seconds, "a chain that computes for longer has hung");
  app.add_option("-o,--out", settings.folder, "the folder for failures");
  app.add_flag("-v,--verbose", settings.is_verbose, "print each verdict and its reason");
  app.add_flag("--print", settings.prints, "print each chain");
  app.add_flag("--no-shrink", settings.keeps_whole, "save failures as they are");
  app.add_flag("--unchecked", settings.is_unchecked, "switch the schedule checks off, to see the test fail");
  CLI11_PARSE(app, argc, argv);
  return run(settings);
}

}  // namespace
}  // namespace loopwright::fuzz

int main(int argc, char** argv) {
  try {
    return loopwright::fuzz::run(argc, argv);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}
