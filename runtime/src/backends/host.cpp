// Memory, a queue and events for a back end that works on the host.

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <sys/mman.h>

#include "backends/backend.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

using Clock = std::chrono::steady_clock;

class HostMarker final : public Marker {
 public:
  HostMarker(Clock::time_point start, Clock::time_point end) : Marker(nullptr, nullptr), start_(start), end_(end) {}

  void wait() const override {}
  void wait_quietly() const noexcept override {}
  bool is_done() const override { return true; }
  double seconds() const override { return since(start_); }
  double seconds_since(const Marker& earlier) const override {
    return since(static_cast<const HostMarker&>(earlier).end_);
  }

 private:
  double since(Clock::time_point time) const { return std::chrono::duration<double>(end_ - time).count(); }

  Clock::time_point start_, end_;
};

std::byte* address_in(const Memory& memory, std::size_t offset) {
  return static_cast<std::byte*>(memory.handle()) + offset;
}

/// A sweep over a large array otherwise spends a tenth of its time on translating addresses.
void ask_for_huge_pages([[maybe_unused]] void* address, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, address, bytes) != nullptr)
    madvise(address, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // only advice, so a failure does no harm
#endif
}

class HostQueue final : public Queue {
 public:
  HostQueue() : Queue(nullptr, nullptr) {}

  void finish() override {}
  Event mark() override {
    const Clock::time_point now = Clock::now();
    return Event(std::make_shared<HostMarker>(now, now));
  }
  Event record(FunctionRef<void()> work) override {
    const Clock::time_point start = Clock::now();
    work();
    return Event(std::make_shared<HostMarker>(start, Clock::now()));
  }

  void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    std::memmove(bytes.data(), address_in(memory, offset), bytes.size());
  }
  void write(const Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    std::memmove(address_in(memory, offset), bytes.data(), bytes.size());
  }
  void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
            std::size_t bytes) override {
    write(to, to_offset, {address_in(from, from_offset), bytes});
  }
  void clear(const Memory& memory, std::size_t bytes) override { std::memset(memory.handle(), 0, bytes); }

 private:
  void queue_wait(const Marker& /*marker*/) override {}
};

}  // namespace

std::shared_ptr<Queue> HostBackend::make_default_queue() { return std::make_shared<HostQueue>(); }

std::shared_ptr<Queue> HostBackend::wrap_queue(void* /*handle*/) { throw error({}, "{} has no streams", info().id); }

Event HostBackend::wrap_event(void* /*handle*/) { throw error({}, "{} has no native events", info().id); }

std::optional<Block> HostBackend::try_allocate(std::size_t bytes, Sharing /*sharing*/) {
  void* address = std::aligned_alloc(alignment, bytes);
  if (address == nullptr) return std::nullopt;
  ask_for_huge_pages(address, bytes);
  return Block{.handle = address, .reference = {address, std::free}};
}

}  // namespace loopwright::runtime
