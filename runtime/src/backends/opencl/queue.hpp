#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "backends/opencl/api.hpp"
#include "backends/queue.hpp"

namespace loopwright::runtime {

class OpenClQueue final : public Queue {
 public:
  /// Takes over one reference to the queue.
  explicit OpenClQueue(cl::Queue queue);

  /// Queues one command, which `command` hands to the driver, and returns its event.
  cl::Owned<cl::Event> enqueue(std::string_view action, FunctionRef<cl::Status(cl::Queue, cl::Event*)> command);

  void finish() override;
  Event mark() override;
  Event record(FunctionRef<void()> work) override;

  void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) override;
  void write(const Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override;
  void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
            std::size_t bytes) override;
  void clear(const Memory& memory, std::size_t bytes) override;
  void map(const Memory& memory, std::size_t bytes) override;
  void unmap(const Memory& memory) override;

 private:
  void queue_wait(const Marker& marker) override;
  /// Held while a command is handed to a driver that needs it, even a command that waits.
  std::unique_lock<std::mutex> take_turn();

  cl::Owned<cl::Queue> queue_;
  bool is_out_of_order_;
  bool needs_turns_;
  std::mutex turns_;
};

/// Retains the event.
Event wrap_opencl_event(cl::Event event);

}  // namespace loopwright::runtime
