#include "backends/backend.hpp"

#include <cstdlib>
#include <cstring>

#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

class HostMemory final : public Memory {
 public:
  explicit HostMemory(std::size_t size)
      : Memory(size), bytes_(static_cast<std::byte*>(std::aligned_alloc(block, capacity()))) {}
  ~HostMemory() override { std::free(bytes_); }

  bool exists() const { return bytes_ != nullptr; }
  void read(std::size_t offset, std::span<std::byte> bytes) const override {
    std::memcpy(bytes.data(), bytes_ + offset, bytes.size());
  }
  void write(std::size_t offset, std::span<const std::byte> bytes) override {
    std::memcpy(bytes_ + offset, bytes.data(), bytes.size());
  }
  void clear() override { std::memset(bytes_, 0, capacity()); }
  Parameter as_parameter() const override { return {static_cast<const void*>(&bytes_), sizeof(void*)}; }

 private:
  std::byte* bytes_;
};

}  // namespace

std::shared_ptr<Memory> allocate_on_host(std::size_t bytes) {
  auto memory = std::make_shared<HostMemory>(bytes);
  return memory->exists() ? memory : nullptr;
}

std::shared_ptr<Memory> Backend::allocate(std::size_t bytes) {
  if (bytes > static_cast<std::size_t>(info_.limits.buffer_bytes)) {
    throw error({}, "cannot allocate {} bytes on {}, whose largest buffer has {}", bytes, info_.id,
                info_.limits.buffer_bytes);
  }
  std::shared_ptr<Memory> memory = try_allocate(bytes);
  if (!memory) throw error({}, "cannot allocate {} bytes on {}, whose memory has run out", bytes, info_.id);
  return memory;
}

}  // namespace loopwright::runtime
