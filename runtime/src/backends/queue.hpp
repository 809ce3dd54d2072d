#pragma once

// The order of work on a device. Every member may be called from several threads at once.

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "loopwright/runtime/event.hpp"
#include "loopwright/support/function_ref.hpp"

namespace loopwright::runtime {

class Memory;

/// What stands behind an Event.
class Marker {
 public:
  Marker(void* context, void* native) : context_(context), native_(native) {}
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  virtual ~Marker() = default;

  void* context() const { return context_; }  ///< the driver's; null on the host
  void* native() const { return native_; }

  virtual void wait() const = 0;
  /// Work that has failed is over too. Only `wait` reports the failure.
  virtual void wait_quietly() const noexcept = 0;
  virtual bool is_done() const = 0;
  /// These two are asked only of finished markers of one context.
  virtual double seconds() const = 0;
  virtual double seconds_since(const Marker& earlier) const = 0;

 private:
  void* context_;
  void* native_;
};

/// Runs its work in order. Transfers are never empty, and are within bounds.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(void* context, void* native) : context_(context), native_(native) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  void* native() const { return native_; }

  virtual void finish() = 0;
  virtual Event mark() = 0;
  virtual Event record(FunctionRef<void()> work) = 0;
  void wait_for(const Event& event);

  virtual void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) = 0;
  virtual void write(const Memory& memory, std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
                    std::size_t bytes) = 0;
  virtual void clear(const Memory& memory, std::size_t bytes) = 0;
  /// Lets the host at shared memory, until `unmap`.
  virtual void map(const Memory& /*memory*/, std::size_t /*bytes*/) { finish(); }
  virtual void unmap(const Memory& /*memory*/) {}

  /// Says that no more work will come, so that the caller may destroy a stream which memory still remembers.
  void close() noexcept;
  bool is_closed_and_done();
  /// Like `mark`, but also after `close`. Empty if the driver has failed, so that there is nothing to wait for.
  std::optional<Event> progress() noexcept;

 private:
  /// The marker is of this queue's context.
  virtual void queue_wait(const Marker& marker) = 0;

  void* context_;
  void* native_;
  std::mutex mutex_;
  bool is_closed_ = false;
  std::optional<Event> end_;
};

}  // namespace loopwright::runtime
