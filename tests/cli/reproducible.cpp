// The same input gives the same bytes: in another process, in any thread, and whatever was compiled before.

#include <algorithm>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "loopwright/support/ranges.hpp"
#include "testing/catch.hpp"
#include "testing/load.hpp"
#include "testing/paths.hpp"
#include "tool.hpp"

namespace loopwright::testing {
namespace {

struct Job {
  std::string path;
  Target target;
};

/// The examples and the applications, with the targets in turn.
std::vector<Job> all_jobs() {
  std::vector<std::string> paths;
  for (const char* folder : {"examples", "tests/conformance/cases/apps"}) {
    for (const auto& file : std::filesystem::directory_iterator(testing::source_path(folder))) {
      if (file.path().extension() == ".lpy" || file.path().extension() == ".loopy") paths.push_back(file.path());
    }
  }
  std::ranges::sort(paths);
  const std::vector targets{Target::cuda, Target::opencl, Target::c};
  std::size_t count = 0;
  return map_to_vector(paths, [&](const std::string& path) { return Job{path, targets[count++ % targets.size()]}; });
}

std::string source_of(const Job& job) {
  const script::LoadedKernel loaded = script::load(script::read_source(job.path), script::language_of(job.path),
                                                   transforms::catalog(), {.target = job.target});
  return generate_code(loaded.kernel, job.target).device_code;
}

TEST_CASE("threads that compile in different orders write what a fresh process writes") {
  const std::vector<Job> jobs = all_jobs();
  const auto compile_from = [&](std::size_t first) {
    std::vector<std::string> sources(jobs.size());
    for (std::size_t at = first; at < first + jobs.size(); ++at)
      sources[at % jobs.size()] = source_of(jobs[at % jobs.size()]);
    return sources;
  };
  std::vector<std::future<std::vector<std::string>>> threads;
  for (const std::size_t first : {0U, 1U, 13U}) threads.push_back(std::async(std::launch::async, compile_from, first));

  const Tool tool;
  const std::vector<std::string> expected = map_to_vector(jobs, [&](const Job& job) {
    return tool({"compile", job.path, "--target", std::string(name_of(job.target))}).out;
  });
  for (auto& thread : threads) {
    const std::vector<std::string> sources = thread.get();
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      INFO(jobs[at].path);
      CHECK(sources[at] == expected[at]);
    }
  }
}

TEST_CASE("--time-passes names the steps and the passes, and leaves the source alone") {
  const Tool tool;
  const std::string path = testing::source_path("examples/transpose.lpy");
  const Outcome timed = tool({"compile", path, "--time-passes"});
  CHECK(timed.out == tool({"compile", path}).out);
  check_contains(timed.err, {"split_iname", "check conflicts", "print the source", "total"});
}

}  // namespace
}  // namespace loopwright::testing
