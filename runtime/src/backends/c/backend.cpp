// The C target: the host, whose work is done by the time it has been asked for.

#include "backends/backend.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include <unistd.h>

#include "backends/c/module.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "host processor";
}

DeviceInfo describe_host() {
  const std::int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return {.id = "c",
          .name = processor_name(),
          .platform = "the system's C compiler",
          .target = Target::c,
          .compute_units = static_cast<int>(std::max(1U, std::thread::hardware_concurrency())),
          .memory_bytes = memory,
          .limits = {.buffer_bytes = memory > 0 ? memory : DeviceLimits::none}};
}

class CBackend final : public Backend {
 public:
  CBackend() : Backend(describe_host()) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    return build_c_module(source, options);
  }

  void finish() override {}

  double time(FunctionRef<void()> queue_work) override {
    const auto start = std::chrono::steady_clock::now();
    queue_work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  std::shared_ptr<Memory> try_allocate(std::size_t bytes) override { return allocate_on_host(bytes); }
};

}  // namespace

std::shared_ptr<Backend> make_c_backend() { return std::make_shared<CBackend>(); }

}  // namespace loopwright::runtime
