#pragma once

// All that the runtime asks of a target. Every member may be called from several threads at once.

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/module.hpp"
#include "loopwright/runtime/device.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::runtime {

/// A buffer on a device. Its operations take their turn in the device's queue.
class Memory {
 public:
  explicit Memory(std::size_t size) : size_(size) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  std::size_t size() const { return size_; }
  virtual void read(std::size_t offset, std::span<std::byte> bytes) const = 0;
  virtual void write(std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void clear() = 0;
  virtual Parameter as_parameter() const = 0;

 protected:
  /// The size to allocate: whole blocks that suit the widest dtype. It is never 0, as devices refuse that and a
  /// checked subscript that fails goes to element 0.
  std::size_t capacity() const { return (size_ / block + 1) * block; }
  static constexpr std::size_t block = 128;

 private:
  std::size_t size_;
};

/// One device with one queue. Listing a device costs little: a back end sets it up when it is first used.
class Backend {
 public:
  explicit Backend(DeviceInfo info) : info_(std::move(info)) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const DeviceInfo& info() const { return info_; }

  /// Its contents are undefined.
  std::shared_ptr<Memory> allocate(std::size_t bytes);
  virtual std::unique_ptr<Module> build(const codegen::Source& source, const std::vector<std::string>& options) = 0;
  virtual void finish() = 0;
  /// The seconds that the device spends on what `queue_work` queues.
  virtual double time(FunctionRef<void()> queue_work) = 0;

 protected:
  /// Null if the device's memory has run out.
  virtual std::shared_ptr<Memory> try_allocate(std::size_t bytes) = 0;

 private:
  DeviceInfo info_;
};

using Backends = std::vector<std::shared_ptr<Backend>>;

std::shared_ptr<Backend> make_c_backend();
/// These throw an error that says why if they find no device.
Backends find_opencl_backends();
Backends find_cuda_backends();

/// Stands in for a GPU where there is none: it holds arrays on the host and compiles with NVRTC, but runs nothing.
std::shared_ptr<Backend> make_cuda_compiler_backend();

/// Null if the host's memory has run out.
std::shared_ptr<Memory> allocate_on_host(std::size_t bytes);

}  // namespace loopwright::runtime
