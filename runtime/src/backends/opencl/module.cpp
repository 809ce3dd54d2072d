#include "backends/opencl/module.hpp"

#include <mutex>

#include "backends/opencl/program.hpp"
#include "backends/opencl/queue.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

class OpenClModule final : public Module {
 public:
  OpenClModule(cl::Owned<cl::Program> program, const codegen::Source& source) : program_(std::move(program)) {
    for (const auto& function : source.functions) add(function);
  }
  /// PoCL compiles a launch on a thread of its own, and crashes if the process exits meanwhile.
  ~OpenClModule() override {
    if (latest_) cl::wait(latest_.get());
  }

  std::size_t add(const codegen::Source::Function& function) override {
    cl::Status status = cl::success;
    cl::Kernel kernel = cl::api().create_kernel(program_.get(), function.name.c_str(), &status);
    cl::check(status, fmt::format("find the kernel '{}'", function.name));
    kernels_.emplace_back(kernel, cl::api().release_kernel);
    return kernels_.size() - 1;
  }

  void launch(Queue& queue, std::size_t function, const Grid& groups, const Grid& group_size,
              const Parameters& parameters) const override {
    std::array<std::size_t, 3> local{};
    std::array<std::size_t, 3> global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = static_cast<std::size_t>(group_size[axis]);
      if (__builtin_mul_overflow(groups[axis], local[axis], &global[axis])) {
        throw error({}, "{} groups of {} work-items are more than OpenCL can count", groups[axis], local[axis]);
      }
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
      if (status == cl::invalid_work_group_size || status == cl::invalid_work_item_size) throw GroupTooLarge();
      return status;
    });
  }

 private:
  cl::Owned<cl::Program> program_;
  std::vector<cl::Owned<cl::Kernel>> kernels_;
  mutable std::mutex mutex_;
  mutable cl::Owned<cl::Event> latest_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<Module> build_opencl_module(cl::Context context, cl::Device device, const codegen::Source& source,
                                            const std::vector<std::string>& options) {
  return std::make_unique<OpenClModule>(build_opencl_program(context, device, source.text, options), source);
}

}  // namespace loopwright::runtime
