#include "backends/opencl/module.hpp"

#include <mutex>

#include "backends/opencl/queue.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

class OpenClModule final : public Module {
 public:
  OpenClModule(cl::Program program, const codegen::Source& source) {
    for (const auto& function : source.functions) {
      cl::Status status = cl::success;
      kernels_.emplace_back(cl::api().create_kernel(program, function.name.c_str(), &status), cl::api().release_kernel);
      cl::check(status, fmt::format("find the kernel '{}'", function.name));
    }
  }
  /// PoCL compiles a launch on a thread of its own, and crashes if the process exits meanwhile.
  ~OpenClModule() override {
    if (latest_) cl::wait(latest_.get());
  }

  void launch(Queue& queue, std::size_t function, const Grid& groups, const Grid& group_size,
              const Parameters& parameters) const override {
    std::array<std::size_t, 3> local{};
    std::array<std::size_t, 3> global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = static_cast<std::size_t>(group_size[axis]);
      global[axis] = static_cast<std::size_t>(groups[axis]) * local[axis];
    }
    cl::Kernel kernel = kernels_[function].get();
    const std::scoped_lock lock(mutex_);  // the arguments belong to the kernel until it is queued
    for (cl::Uint k = 0; k < parameters.sizes.size(); ++k) {
      const void* data = parameters.addresses[k];
      cl::check(parameters.are_addresses[k] ? cl::svm().set_argument(kernel, k, *static_cast<void* const*>(data))
                                            : cl::api().set_argument(kernel, k, parameters.sizes[k], data),
                "pass an argument");
    }
    latest_ = static_cast<OpenClQueue&>(queue).enqueue("launch a kernel", [&](cl::Queue native, cl::Event* event) {
      const cl::Status status =
          cl::api().launch(native, kernel, 3, nullptr, global.data(), local.data(), 0, nullptr, event);
      if (status == cl::invalid_work_group_size) throw GroupTooLarge();
      return status;
    });
  }

 private:
  std::vector<cl::Owned<cl::Kernel>> kernels_;
  mutable std::mutex mutex_;
  mutable cl::Owned<cl::Event> latest_{nullptr, nullptr};
};

/// No warnings, which PoCL would print; and division and roots as exact as on the other targets, where that can be.
std::string default_flags(cl::Device device) {
  const bool can_round =
      (cl::query_device<cl::Bits>(device, cl::device_single_fp_config) & cl::correctly_rounded_divide_sqrt) != 0;
  return can_round ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

}  // namespace

std::unique_ptr<Module> build_opencl_module(cl::Context context, cl::Device device, const codegen::Source& source,
                                            const std::vector<std::string>& options) {
  const char* text = source.text.c_str();
  cl::Status status = cl::success;
  const cl::Owned<cl::Program> program(cl::api().create_program(context, 1, &text, nullptr, &status),
                                       cl::api().release_program);
  cl::check(status, "take a kernel's source");
  const std::string flags = default_flags(device) + " " + join(options, " ");
  status = cl::api().build_program(program.get(), 1, &device, flags.c_str(), nullptr, nullptr);
  if (status == cl::invalid_build_options) throw BuildFailure(fmt::format("invalid build options: {}", flags));
  if (status != cl::success) {
    throw BuildFailure(cl::query_text(cl::api().get_build_info, program.get(), device, cl::program_build_log));
  }
  return std::make_unique<OpenClModule>(program.get(), source);
}

}  // namespace loopwright::runtime
