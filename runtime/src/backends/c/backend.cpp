// The C target: the host, whose work is done by the time it has been asked for.

#include "backends/backend.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

#include <sys/utsname.h>
#include <unistd.h>

#include "backends/c/module.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

std::string processor_property(std::string_view key, std::string_view otherwise) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return std::string(otherwise);
}

std::int64_t last_cache_bytes() {
#ifdef _SC_LEVEL3_CACHE_SIZE
  return std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L});
#else
  return 0;
#endif
}

DeviceInfo describe_host() {
  const std::int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  utsname system{};
  uname(&system);
  return {.id = "c",
          .name = processor_property("model name", "host processor"),
          .platform = "the system's C compiler",
          .target = Target::c,
          .compute_units = static_cast<int>(std::max(1U, std::thread::hardware_concurrency())),
          .memory_bytes = memory,
          .limits = {.buffer_bytes = memory > 0 ? memory : DeviceLimits::none},
          .vendor = processor_property("vendor_id", ""),
          .architecture = system.machine,
          .cache_bytes = last_cache_bytes()};
}

class CBackend final : public HostBackend {
 public:
  CBackend() : HostBackend(describe_host()) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    return build_c_module(source, options);
  }
};

}  // namespace

std::shared_ptr<Backend> make_c_backend() { return std::make_shared<CBackend>(); }

}  // namespace loopwright::runtime
