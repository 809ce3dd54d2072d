// The CUDA target, through the driver API. It works in a device's primary context and default stream, which it shares
// with any other CUDA library in the process.

#include "backends/backend.hpp"

#include <algorithm>
#include <mutex>

#include "backends/cuda/api.hpp"
#include "backends/cuda/module.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

DeviceInfo describe(cu::Device device, int number) {
  std::array<char, 256> name{};
  std::size_t memory = 0;
  int version = 0;
  cu::check(cu::api().get_device_name(name.data(), name.size() - 1, device), "describe a device");
  cu::check(cu::api().get_device_memory(&memory, device), "describe a device");
  cu::check(cu::api().get_driver_version(&version), "describe its driver");
  const auto along_axes = [&](int x) {
    return Grid{cu::attribute(device, x), cu::attribute(device, x + 1), cu::attribute(device, x + 2)};
  };
  return {.id = fmt::format("cuda:{}", number),
          .name = name.data(),
          .platform = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
          .target = Target::cuda,
          .is_gpu = true,
          .compute_units = cu::attribute(device, cu::multiprocessor_count),
          .memory_bytes = static_cast<std::int64_t>(memory),
          .limits = {.work_items = cu::attribute(device, cu::max_threads_per_block),
                     .group_size = along_axes(cu::max_block_dim_x),
                     .groups = along_axes(cu::max_grid_dim_x),
                     .local_bytes = std::max(cu::attribute(device, cu::max_shared_memory_per_block),
                                             cu::attribute(device, cu::max_shared_memory_per_block_optin)),
                     .buffer_bytes = static_cast<std::int64_t>(memory)}};
}

class CudaMemory final : public Memory {
 public:
  CudaMemory(cu::Context context, std::size_t size) : Memory(size), context_(context) {
    const cu::InContext scope(context_);
    const cu::Status status = cu::api().allocate(&address_, capacity());
    if (status != cu::out_of_memory) cu::check(status, "allocate a buffer");
    if (status != cu::success) address_ = 0;
  }
  ~CudaMemory() override {
    const cu::InContext scope(context_);
    if (exists()) cu::api().free(address_);  // waits for the kernels that use it
  }

  bool exists() const { return address_ != 0; }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    const cu::InContext scope(context_);
    cu::check(cu::api().copy_to_host(bytes.data(), address_ + offset, bytes.size()),
              "run the queued kernels and read a buffer");
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    const cu::InContext scope(context_);
    cu::check(cu::api().copy_to_device(address_ + offset, bytes.data(), bytes.size()), "write a buffer");
  }
  void clear() override {
    const cu::InContext scope(context_);
    cu::check(cu::api().fill(address_, 0, capacity(), cu::default_stream), "fill a buffer");
  }
  Parameter as_parameter() const override { return {&address_, sizeof address_}; }

 private:
  cu::Context context_;
  cu::Address address_ = 0;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(cu::Device device, int number) : Backend(describe(device, number)), device_(device) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    return build_cuda_module(context(), device_, source, options);
  }

  void finish() override {
    const cu::InContext scope(context());
    cu::check(cu::api().synchronize(cu::default_stream), "run the queued kernels");
  }

  double time(FunctionRef<void()> queue_work) override {
    const cu::InContext scope(context());
    const Event before = new_event();
    const Event after = new_event();
    cu::check(cu::api().record_event(before.get(), cu::default_stream), "record an event");
    queue_work();
    cu::check(cu::api().record_event(after.get(), cu::default_stream), "record an event");
    finish();
    float milliseconds = 0;
    cu::check(cu::api().get_elapsed_time(&milliseconds, before.get(), after.get()), "time an event");
    return static_cast<double>(milliseconds) * 1e-3;
  }

 private:
  using Event = std::unique_ptr<cu::EventObject, cu::Status (*)(cu::Event)>;

  static Event new_event() {
    cu::Event event = nullptr;
    cu::check(cu::api().create_event(&event, 0), "make an event");
    return {event, cu::api().destroy_event};
  }

  /// It lasts as long as the process, like the back end itself.
  cu::Context context() {
    const std::scoped_lock lock(mutex_);
    if (context_ == nullptr)
      cu::check(cu::api().retain_primary_context(&context_, device_), fmt::format("open {}", info().id));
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
  cu::check(cu::api().init(0), "start");
  cu::check(cu::api().get_device_count(&count), "count its devices");
  if (count == 0) throw error({}, "the CUDA driver finds no GPU");
  Backends backends;
  for (int number = 0; number < count; ++number) {
    cu::Device device = 0;
    cu::check(cu::api().get_device(&device, number), "find a device");
    backends.push_back(std::make_shared<CudaBackend>(device, number));
  }
  return backends;
}

}  // namespace loopwright::runtime
