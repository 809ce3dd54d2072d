#include "backends/backend.hpp"

#include <algorithm>

#include "loopwright/support/format.hpp"

namespace loopwright::runtime {

Queue& Backend::default_queue() {
  if (Queue* queue = opened_queue_.load(std::memory_order_acquire)) return *queue;
  const std::scoped_lock lock(mutex_);
  if (!default_queue_) default_queue_ = make_default_queue();
  opened_queue_.store(default_queue_.get(), std::memory_order_release);
  return *default_queue_;
}

Buffer Backend::allocate(std::size_t bytes, Sharing sharing) {
  const auto largest = static_cast<std::size_t>(info_.limits.buffer_bytes);
  if (bytes > largest) {
    throw OutOfMemory(
        error({}, "cannot allocate {} bytes on {}, whose largest buffer has {}", bytes, info_.id, largest));
  }
  if (sharing == Sharing::with_host && !info_.has_shared_memory) {
    throw error({}, "{} has no memory that it can share with the host", info_.id);
  }
  // Never 0, as devices refuse that and a checked subscript that fails goes to element 0.
  const std::size_t capacity = std::min((bytes / alignment + 1) * alignment, largest);
  retirees_.release_unused();
  std::optional<Block> block = try_allocate(capacity, sharing);
  if (!block && retirees_.release_all()) block = try_allocate(capacity, sharing);
  if (!block) throw OutOfMemory(error({}, "cannot allocate {} bytes on {}, whose memory has run out", bytes, info_.id));
  return {std::make_shared<Memory>(shared_from_this(), std::move(*block)), bytes};
}

std::shared_ptr<const MemoryPool> Backend::default_pool() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const MemoryPool> pool = default_pool_.lock();
  if (!pool) {
    // Other libraries in the process cannot make us free what we keep.
    pool = std::make_shared<const MemoryPool>(device_memory, static_cast<std::size_t>(info_.memory_bytes / 8));
    default_pool_ = pool;
  }
  return pool;
}

}  // namespace loopwright::runtime
