// The OpenCL target, through the ICD loader.

#include "backends/backend.hpp"

#include <algorithm>
#include <mutex>

#include "backends/opencl/api.hpp"
#include "backends/opencl/module.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

/// Empty if the query fails, which is how OpenCL says that there are none.
template <class Handle, class Query, class... Subject>
std::vector<Handle> query_list(Query query, Subject... subject) {
  cl::Uint count = 0;
  if (query(subject..., 0, nullptr, &count) != cl::success || count == 0) return {};
  std::vector<Handle> handles(count);
  cl::check(query(subject..., count, handles.data(), nullptr), "list its devices");
  return handles;
}

DeviceLimits limits_of(cl::Device device) {
  std::vector<std::size_t> sizes(std::max(3U, cl::query_device<cl::Uint>(device, cl::device_max_work_item_dimensions)),
                                 1);
  cl::check(cl::api().get_device_info(device, cl::device_max_work_item_sizes, sizes.size() * sizeof(std::size_t),
                                      sizes.data(), nullptr),
            "describe a device");
  DeviceLimits limits{
      .work_items = static_cast<std::int64_t>(cl::query_device<std::size_t>(device, cl::device_max_work_group_size)),
      .local_bytes = cl::query_device<std::int64_t>(device, cl::device_local_memory_size),
      .buffer_bytes = cl::query_device<std::int64_t>(device, cl::device_max_allocation)};
  for (std::size_t axis = 0; axis < 3; ++axis) limits.group_size[axis] = static_cast<std::int64_t>(sizes[axis]);
  return limits;
}

DeviceInfo describe(cl::Platform platform, cl::Device device, std::size_t number) {
  return {.id = fmt::format("opencl:{}", number),
          .name = cl::query_text(cl::api().get_device_info, device, cl::device_name),
          .platform = cl::query_text(cl::api().get_platform_info, platform, cl::platform_name),
          .target = Target::opencl,
          .is_gpu = (cl::query_device<cl::Bits>(device, cl::device_type) & cl::type_gpu) != 0,
          .compute_units = cl::query_device<std::int32_t>(device, cl::device_compute_units),
          .memory_bytes = cl::query_device<std::int64_t>(device, cl::device_global_memory_size),
          .limits = limits_of(device)};
}

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(cl::Context context, cl::Queue queue, std::size_t size) : Memory(size), queue_(queue) {
    cl::Status status = cl::success;
    buffer_ = cl::api().create_buffer(context, cl::memory_read_write, capacity(), nullptr, &status);
    if (status != cl::allocation_failure && status != cl::invalid_buffer_size) cl::check(status, "allocate a buffer");
  }
  ~OpenClMemory() override {
    if (exists()) cl::api().release_buffer(buffer_);
  }

  bool exists() const { return buffer_ != nullptr; }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    cl::check(
        cl::api().read_buffer(queue_, buffer_, cl::blocking, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "run the queued kernels and read a buffer");
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    cl::check(
        cl::api().write_buffer(queue_, buffer_, cl::blocking, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "write a buffer");
  }
  void clear() override {
    const std::uint32_t zero = 0;
    cl::check(cl::api().fill_buffer(queue_, buffer_, &zero, sizeof zero, 0, capacity(), 0, nullptr, nullptr),
              "fill a buffer");
  }
  Parameter as_parameter() const override { return {static_cast<const void*>(&buffer_), sizeof(void*)}; }

 private:
  cl::Queue queue_;
  cl::Buffer buffer_ = nullptr;
};

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(DeviceInfo info, cl::Device device) : Backend(std::move(info)), device_(device) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    start();
    return build_opencl_module(context_, device_, queue_, source, options);
  }

  void finish() override {
    start();
    cl::check(cl::api().finish(queue_), "run the queued kernels");
  }

  double time(FunctionRef<void()> queue_work) override {
    start();
    const cl::Owned<cl::Event> before = mark();
    queue_work();
    const cl::Owned<cl::Event> after = mark();
    finish();
    return static_cast<double>(nanoseconds_at(after.get()) - nanoseconds_at(before.get())) * 1e-9;
  }

 private:
  void start() {
    const std::scoped_lock lock(mutex_);
    if (queue_ != nullptr) return;
    cl::Status status = cl::success;
    if (context_ == nullptr) context_ = cl::api().create_context(nullptr, 1, &device_, nullptr, nullptr, &status);
    cl::check(status, fmt::format("open {}", info().id));
    queue_ = cl::api().create_queue(context_, device_, cl::queue_profiling, &status);
    cl::check(status, fmt::format("open {}", info().id));
  }

  std::shared_ptr<Memory> try_allocate(std::size_t bytes) override {
    start();
    auto memory = std::make_shared<OpenClMemory>(context_, queue_, bytes);
    return memory->exists() ? memory : nullptr;
  }

  cl::Owned<cl::Event> mark() const {
    cl::Event event = nullptr;
    cl::check(cl::api().mark(queue_, 0, nullptr, &event), "record an event");
    return {event, cl::api().release_event};
  }

  static std::int64_t nanoseconds_at(cl::Event event) {
    std::int64_t time = 0;
    cl::check(cl::api().get_profiling_info(event, cl::profiling_command_end, sizeof time, &time, nullptr),
              "time an event");
    return time;
  }

  cl::Device device_;
  std::mutex mutex_;
  // These last as long as the process, like the back end itself.
  cl::Context context_ = nullptr;
  cl::Queue queue_ = nullptr;
};

}  // namespace

Backends find_opencl_backends() {
  Backends backends;
  for (cl::Platform platform : query_list<cl::Platform>(cl::api().get_platforms)) {
    for (cl::Device device : query_list<cl::Device>(cl::api().get_devices, platform, cl::type_all)) {
      backends.push_back(std::make_shared<OpenClBackend>(describe(platform, device, backends.size()), device));
    }
  }
  if (backends.empty()) throw error({}, "the OpenCL loader knows no driver that has a device");
  return backends;
}

}  // namespace loopwright::runtime
