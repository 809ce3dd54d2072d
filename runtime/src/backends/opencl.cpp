// The OpenCL target, through the ICD loader.

#include <algorithm>
#include <mutex>
#include <type_traits>

#include "backends/backend.hpp"
#include "backends/opencl_api.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/text.hpp"

namespace loopwright::runtime {
namespace {

/// Never destroyed, as a static array may be freed after it would be.
const cl::Api& api() {
  static const auto* const instance = new cl::Api();
  return *instance;
}

void check(cl::Status status, std::string_view action) {
  if (status == cl::success) return;
  const bool is_exhausted = status <= cl::allocation_failure && status >= cl::out_of_host_memory;
  throw error({}, "OpenCL failed to {} (error {}{})", action, status,
              is_exhausted ? ": out of memory or other resources" : "");
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl::Status (*)(Handle)>;

template <class Query, class... Subject>
std::string query_text(Query query, Subject... subject) {
  std::size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "give the length of a text");
  std::string text(size + 1, '\0');
  check(query(subject..., text.size(), text.data(), nullptr), "give a text");
  return std::string(trim(text.c_str()));
}

template <class T>
T query_device(cl::Device device, cl::Uint property) {
  T value{};
  check(api().get_device_info(device, property, sizeof value, &value, nullptr), "describe a device");
  return value;
}

/// Empty if the query fails, which is how OpenCL says that there are none.
template <class Handle, class Query, class... Subject>
std::vector<Handle> query_list(Query query, Subject... subject) {
  cl::Uint count = 0;
  if (query(subject..., 0, nullptr, &count) != cl::success || count == 0) return {};
  std::vector<Handle> handles(count);
  check(query(subject..., count, handles.data(), nullptr), "list its devices");
  return handles;
}

DeviceLimits limits_of(cl::Device device) {
  std::vector<std::size_t> sizes(std::max(3U, query_device<cl::Uint>(device, cl::device_max_work_item_dimensions)), 1);
  check(api().get_device_info(device, cl::device_max_work_item_sizes, sizes.size() * sizeof(std::size_t), sizes.data(),
                              nullptr),
        "describe a device");
  DeviceLimits limits{
      .work_items = static_cast<std::int64_t>(query_device<std::size_t>(device, cl::device_max_work_group_size)),
      .local_bytes = query_device<std::int64_t>(device, cl::device_local_memory_size),
      .buffer_bytes = query_device<std::int64_t>(device, cl::device_max_allocation)};
  for (std::size_t axis = 0; axis < 3; ++axis) limits.group_size[axis] = static_cast<std::int64_t>(sizes[axis]);
  return limits;
}

DeviceInfo describe(cl::Platform platform, cl::Device device, std::size_t number) {
  return {.id = fmt::format("opencl:{}", number),
          .name = query_text(api().get_device_info, device, cl::device_name),
          .platform = query_text(api().get_platform_info, platform, cl::platform_name),
          .target = Target::opencl,
          .is_gpu = (query_device<cl::Bits>(device, cl::device_type) & cl::type_gpu) != 0,
          .compute_units = query_device<std::int32_t>(device, cl::device_compute_units),
          .memory_bytes = query_device<std::int64_t>(device, cl::device_global_memory_size),
          .limits = limits_of(device)};
}

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(cl::Context context, cl::Queue queue, std::size_t size) : Memory(size), queue_(queue) {
    cl::Status status = cl::success;
    buffer_ = api().create_buffer(context, cl::memory_read_write, capacity(), nullptr, &status);
    if (status != cl::allocation_failure && status != cl::invalid_buffer_size) check(status, "allocate a buffer");
  }
  ~OpenClMemory() override {
    if (exists()) api().release_buffer(buffer_);
  }

  bool exists() const { return buffer_ != nullptr; }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    check(api().read_buffer(queue_, buffer_, cl::blocking, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "run the queued kernels and read a buffer");
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    check(api().write_buffer(queue_, buffer_, cl::blocking, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "write a buffer");
  }
  void clear() override {
    const std::uint32_t zero = 0;
    check(api().fill_buffer(queue_, buffer_, &zero, sizeof zero, 0, capacity(), 0, nullptr, nullptr), "fill a buffer");
  }
  Parameter as_parameter() const override { return {static_cast<const void*>(&buffer_), sizeof(void*)}; }

 private:
  cl::Queue queue_;
  cl::Buffer buffer_ = nullptr;
};

class OpenClModule final : public Module {
 public:
  OpenClModule(cl::Queue queue, cl::Program program, const codegen::Source& source) : queue_(queue) {
    for (const auto& function : source.functions) {
      cl::Status status = cl::success;
      kernels_.emplace_back(api().create_kernel(program, function.name.c_str(), &status), api().release_kernel);
      check(status, fmt::format("find the kernel '{}'", function.name));
    }
  }
  /// PoCL compiles a launch on a thread of its own, and crashes if the process exits meanwhile.
  ~OpenClModule() override { api().finish(queue_); }

  void launch(std::size_t function, const Grid& groups, const Grid& group_size,
              std::span<const Parameter> parameters) const override {
    std::array<std::size_t, 3> local{};
    std::array<std::size_t, 3> global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = static_cast<std::size_t>(group_size[axis]);
      global[axis] = static_cast<std::size_t>(groups[axis]) * local[axis];
    }
    cl::Kernel kernel = kernels_[function].get();
    const std::scoped_lock lock(mutex_);  // the arguments belong to the kernel until it is queued
    for (cl::Uint k = 0; k < parameters.size(); ++k) {
      check(api().set_argument(kernel, k, parameters[k].size, parameters[k].data), "pass an argument");
    }
    const cl::Status status =
        api().launch(queue_, kernel, 3, nullptr, global.data(), local.data(), 0, nullptr, nullptr);
    if (status == cl::invalid_work_group_size) throw GroupTooLarge();
    check(status, "launch a kernel");
    check(api().flush(queue_), "launch a kernel");
  }

 private:
  cl::Queue queue_;
  std::vector<Owned<cl::Kernel>> kernels_;
  mutable std::mutex mutex_;
};

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(DeviceInfo info, cl::Device device) : Backend(std::move(info)), device_(device) {}

  std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) override {
    start();
    const char* text = source.text.c_str();
    cl::Status status = cl::success;
    const Owned<cl::Program> program(api().create_program(context_, 1, &text, nullptr, &status), api().release_program);
    check(status, "take a kernel's source");
    const std::string flags = default_flags() + " " + join(options, " ");
    status = api().build_program(program.get(), 1, &device_, flags.c_str(), nullptr, nullptr);
    if (status == cl::invalid_build_options) throw BuildFailure(fmt::format("invalid build options: {}", flags));
    if (status != cl::success) {
      throw BuildFailure(query_text(api().get_build_info, program.get(), device_, cl::program_build_log));
    }
    return std::make_unique<OpenClModule>(queue_, program.get(), source);
  }

  void finish() override {
    start();
    check(api().finish(queue_), "run the queued kernels");
  }

  double time(FunctionRef<void()> queue_work) override {
    start();
    const Owned<cl::Event> before = mark();
    queue_work();
    const Owned<cl::Event> after = mark();
    finish();
    return static_cast<double>(nanoseconds_at(after.get()) - nanoseconds_at(before.get())) * 1e-9;
  }

 private:
  void start() {
    const std::scoped_lock lock(mutex_);
    if (queue_ != nullptr) return;
    cl::Status status = cl::success;
    if (context_ == nullptr) context_ = api().create_context(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, fmt::format("open {}", info().id));
    queue_ = api().create_queue(context_, device_, cl::queue_profiling, &status);
    check(status, fmt::format("open {}", info().id));
  }

  std::shared_ptr<Memory> try_allocate(std::size_t bytes) override {
    start();
    auto memory = std::make_shared<OpenClMemory>(context_, queue_, bytes);
    return memory->exists() ? memory : nullptr;
  }

  /// No warnings, which PoCL would print; and division and roots as exact as on the other targets, where that can be.
  std::string default_flags() const {
    const bool can_round =
        (query_device<cl::Bits>(device_, cl::device_single_fp_config) & cl::correctly_rounded_divide_sqrt) != 0;
    return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  }

  Owned<cl::Event> mark() const {
    cl::Event event = nullptr;
    check(api().mark(queue_, 0, nullptr, &event), "record an event");
    return {event, api().release_event};
  }

  static std::int64_t nanoseconds_at(cl::Event event) {
    std::int64_t time = 0;
    check(api().get_profiling_info(event, cl::profiling_command_end, sizeof time, &time, nullptr), "time an event");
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
  for (cl::Platform platform : query_list<cl::Platform>(api().get_platforms)) {
    for (cl::Device device : query_list<cl::Device>(api().get_devices, platform, cl::type_all)) {
      backends.push_back(std::make_shared<OpenClBackend>(describe(platform, device, backends.size()), device));
    }
  }
  if (backends.empty()) throw error({}, "the OpenCL loader knows no driver that has a device");
  return backends;
}

}  // namespace loopwright::runtime
