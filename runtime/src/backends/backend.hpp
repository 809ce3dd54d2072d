#pragma once

// All that the runtime asks of a target. Every member may be called from several threads at once.

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/memory.hpp"
#include "backends/module.hpp"
#include "backends/queue.hpp"
#include "loopwright/runtime/device.hpp"

namespace loopwright::runtime {

enum class Sharing : bool { device_only, with_host };

/// One device in one context: what its queues have in common. Listing a device costs little, as a back end sets it up
/// when it is first used.
class Backend : public std::enable_shared_from_this<Backend> {
 public:
  explicit Backend(DeviceInfo info) : info_(std::move(info)) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const DeviceInfo& info() const { return info_; }
  /// Whether work is done by the time that it has been asked for.
  virtual bool is_synchronous() const { return false; }

  virtual std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) = 0;

  Queue& default_queue();
  virtual std::shared_ptr<Queue> new_queue() = 0;
  /// These three refuse a handle that they can tell is not of this context.
  virtual std::shared_ptr<Queue> wrap_queue(void* handle) = 0;
  virtual Event wrap_event(void* handle) = 0;
  virtual Block wrap_memory(void* handle, std::size_t bytes, Sharing sharing) = 0;

  /// Straight from the driver, with undefined contents.
  Buffer allocate(std::size_t bytes, Sharing sharing);
  /// It lives as long as a Device has it; the back end cannot own it, as the pool's memory owns the back end.
  std::shared_ptr<const MemoryPool> default_pool();
  Retirees& retirees() { return retirees_; }

  /// Our blocks start at a multiple of this, which suits the widest dtype.
  static constexpr std::size_t alignment = 128;
  /// Generated GPU code takes a buffer to start at a multiple of this, its widest load.
  static constexpr std::size_t vector_bytes = 16;

 private:
  virtual std::shared_ptr<Queue> make_default_queue() { return new_queue(); }
  /// Empty if the device's memory has run out.
  virtual std::optional<Block> try_allocate(std::size_t bytes, Sharing sharing) = 0;

  DeviceInfo info_;
  std::mutex mutex_;
  std::shared_ptr<Queue> default_queue_;
  std::atomic<Queue*> opened_queue_ = nullptr;
  std::weak_ptr<const MemoryPool> default_pool_;
  Retirees retirees_;
};

using Backends = std::vector<std::shared_ptr<Backend>>;

/// One whose memory is the host's, and whose one queue works at once.
class HostBackend : public Backend {
 public:
  using Backend::Backend;

  bool is_synchronous() const final { return true; }
  std::shared_ptr<Queue> new_queue() final { return default_queue().shared_from_this(); }
  std::shared_ptr<Queue> wrap_queue(void* handle) final;
  Event wrap_event(void* handle) final;
  Block wrap_memory(void* handle, std::size_t /*bytes*/, Sharing /*sharing*/) final { return {.handle = handle}; }

 private:
  std::shared_ptr<Queue> make_default_queue() final;
  std::optional<Block> try_allocate(std::size_t bytes, Sharing sharing) final;
};

std::shared_ptr<Backend> make_c_backend();
/// These throw an error that says why if they find no device.
Backends find_opencl_backends();
Backends find_cuda_backends();

/// The back end for the context and device of a caller's cl_command_queue. There is one at a time for each.
std::shared_ptr<Backend> opencl_backend_of(void* queue);

/// Stands in for a GPU where there is none: it holds arrays on the host and compiles with NVRTC, but runs nothing.
std::shared_ptr<Backend> make_cuda_compiler_backend();

}  // namespace loopwright::runtime
