// The CUDA target, through the driver API. It works in a device's primary context and default stream, which it shares
// with any other CUDA library in the process.

#include <algorithm>
#include <mutex>

#include "backends/backend.hpp"
#include "backends/cuda_api.hpp"
#include "backends/nvrtc.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

constexpr std::nullptr_t default_stream = nullptr;

/// Never destroyed, as a static array may be freed after it would be.
const cu::Api& api() {
  static const auto* const instance = new cu::Api();
  return *instance;
}

void check(cu::Status status, std::string_view action) {
  if (status == cu::success) return;
  const char* reason = nullptr;
  api().get_error_string(status, &reason);
  throw error({}, "CUDA failed to {}: {} (error {})", action, reason != nullptr ? reason : "unknown reason", status);
}

/// Makes a context current on this thread for a scope, and then restores the caller's own. If that fails, so does the
/// next call of the driver; it does not throw, as destructors use it when the driver may have shut down.
class InContext {
 public:
  explicit InContext(cu::Context context) : is_pushed_(api().push_context(context) == cu::success) {}
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    cu::Context popped = nullptr;
    if (is_pushed_) api().pop_context(&popped);
  }

 private:
  bool is_pushed_;
};

int attribute(cu::Device device, int which) {
  int value = 0;
  check(api().get_device_attribute(&value, which, device), "describe a device");
  return value;
}

DeviceInfo describe(cu::Device device, int number) {
  std::array<char, 256> name{};
  std::size_t memory = 0;
  int version = 0;
  check(api().get_device_name(name.data(), name.size() - 1, device), "describe a device");
  check(api().get_device_memory(&memory, device), "describe a device");
  check(api().get_driver_version(&version), "describe its driver");
  const auto along_axes = [&](int x) {
    return Grid{attribute(device, x), attribute(device, x + 1), attribute(device, x + 2)};
  };
  return {.id = fmt::format("cuda:{}", number),
          .name = name.data(),
          .platform = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
          .target = Target::cuda,
          .is_gpu = true,
          .compute_units = attribute(device, cu::multiprocessor_count),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .limits = {.work_items = attribute(device, cu::max_threads_per_block),
                     .group_size = along_axes(cu::max_block_dim_x),
                     .groups = along_axes(cu::max_grid_dim_x),
                     .local_bytes = std::max(attribute(device, cu::max_shared_memory_per_block),
                                             attribute(device, cu::max_shared_memory_per_block_optin)),
                     .buffer_bytes = static_cast<std::int64_t>(memory)}};
}

class CudaMemory final : public Memory {
 public:
  CudaMemory(cu::Context context, std::size_t size) : Memory(size), context_(context) {
    const InContext scope(context_);
    const cu::Status status = api().allocate(&address_, capacity());
    if (status != cu::out_of_memory) check(status, "allocate a buffer");
    if (status != cu::success) address_ = 0;
  }
  ~CudaMemory() override {
    const InContext scope(context_);
    if (exists()) api().free(address_);  // waits for the kernels that use it
  }

  bool exists() const { return address_ != 0; }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    const InContext scope(context_);
    check(api().copy_to_host(bytes.data(), address_ + offset, bytes.size()),
          "run the queued kernels and read a buffer");
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    const InContext scope(context_);
    check(api().copy_to_device(address_ + offset, bytes.data(), bytes.size()), "write a buffer");
  }
  void clear() override {
    const InContext scope(context_);
    check(api().fill(address_, 0, capacity(), default_stream), "fill a buffer");
  }
  Parameter as_parameter() const override { return {&address_, sizeof address_}; }

 private:
  cu::Context context_;
  cu::Address address_ = 0;
};

class CudaModule final : public Module {
 public:
  CudaModule(cu::Context context, const std::string& cubin) : context_(context) {
    const InContext scope(context_);
    check(api().load_module(&module_, cubin.data()), "load a compiled kernel");
  }
  ~CudaModule() override {
    const InContext scope(context_);
    api().synchronize(default_stream);
    api().unload_module(module_);
  }

  void add(const codegen::Source::Function& function) {
    const InContext scope(context_);
    cu::Kernel kernel = nullptr;
    check(api().get_kernel(&kernel, module_, function.name.c_str()),
          fmt::format("find the kernel '{}'", function.name));
    const auto shared_bytes = static_cast<int>(function.dynamic_local_bytes);
    if (shared_bytes > 0) {  // more than 48 KB must be asked for
      check(api().set_kernel_attribute(kernel, cu::kernel_max_dynamic_shared_bytes, shared_bytes),
            fmt::format("reserve {} bytes of shared memory", shared_bytes));
    }
    kernels_.push_back({kernel, static_cast<unsigned>(shared_bytes)});
  }

  void launch(std::size_t function, const Grid& groups, const Grid& group_size,
              std::span<const Parameter> parameters) const override {
    auto addresses = map_to_vector(parameters, [](const Parameter& each) { return const_cast<void*>(each.data); });
    const auto narrow = [](std::int64_t count) { return static_cast<unsigned>(count); };
    const InContext scope(context_);
    const cu::Status status =
        api().launch(kernels_[function].handle, narrow(groups[0]), narrow(groups[1]), narrow(groups[2]),
                     narrow(group_size[0]), narrow(group_size[1]), narrow(group_size[2]),
                     kernels_[function].shared_bytes, default_stream, addresses.data(), nullptr);
    if (status == cu::launch_out_of_resources) throw GroupTooLarge();
    check(status, "launch a kernel");
  }

 private:
  struct LoadedKernel {
    cu::Kernel handle;
    unsigned shared_bytes;
  };

  cu::Context context_;
  cu::Module module_ = nullptr;
  std::vector<LoadedKernel> kernels_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(cu::Device device, int number) : Backend(describe(device, number)), device_(device) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    const int architecture =
        10 * attribute(device_, cu::compute_capability_major) + attribute(device_, cu::compute_capability_minor);
    auto module = std::make_unique<CudaModule>(context(), compile_to_cubin(source.text, architecture, options));
    for (const auto& function : source.functions) module->add(function);
    return module;
  }

  void finish() override {
    const InContext scope(context());
    check(api().synchronize(default_stream), "run the queued kernels");
  }

  double time(FunctionRef<void()> queue_work) override {
    const InContext scope(context());
    const Event before = new_event();
    const Event after = new_event();
    check(api().record_event(before.get(), default_stream), "record an event");
    queue_work();
    check(api().record_event(after.get(), default_stream), "record an event");
    finish();
    float milliseconds = 0;
    check(api().get_elapsed_time(&milliseconds, before.get(), after.get()), "time an event");
    return static_cast<double>(milliseconds) * 1e-3;
  }

 private:
  using Event = std::unique_ptr<cu::EventObject, cu::Status (*)(cu::Event)>;

  static Event new_event() {
    cu::Event event = nullptr;
    check(api().create_event(&event, 0), "make an event");
    return {event, api().destroy_event};
  }

  /// It lasts as long as the process, like the back end itself.
  cu::Context context() {
    const std::scoped_lock lock(mutex_);
    if (context_ == nullptr) check(api().retain_primary_context(&context_, device_), fmt::format("open {}", info().id));
    return context_;
  }

  std::shared_ptr<Memory> try_allocate(std::size_t bytes) override {
    auto memory = std::make_shared<CudaMemory>(context(), bytes);
    return memory->exists() ? memory : nullptr;
  }

  cu::Device device_;
  std::mutex mutex_;
  cu::Context context_ = nullptr;
};

}  // namespace

Backends find_cuda_backends() {
  int count = 0;
  check(api().init(0), "start");
  check(api().get_device_count(&count), "count its devices");
  if (count == 0) throw error({}, "the CUDA driver finds no GPU");
  Backends backends;
  for (int number = 0; number < count; ++number) {
    cu::Device device = 0;
    check(api().get_device(&device, number), "find a device");
    backends.push_back(std::make_shared<CudaBackend>(device, number));
  }
  return backends;
}

}  // namespace loopwright::runtime
