// Queues, events, allocators and memory that is shared with others. docs/devices.md explains each part.
// It runs on the best device, or on the one that its argument names.

#include <algorithm>
#include <cstdio>
#include <vector>

#include <loopwright/loopwright.hpp>

namespace lw = loopwright;

namespace {

void expect(const char* what, bool holds) {
  std::printf("%s: %s\n", what, holds ? "yes" : "NO");
  if (!holds) throw lw::Error({}, "that is not the expected result");
}

lw::Kernel doubling() { return lw::make_kernel("{[i]: 0<=i<n}", "a[i] = 2*a[i]"); }

void two_queues(const lw::Device& device) {
  const lw::Array a = lw::to_device(device, std::vector<float>{1, 2, 3});
  const lw::Device second = device.new_queue();
  const lw::Call twice = lw::Executor(doubling(), second).bind({{"a", a}});

  second.wait_for(device.record());
  const lw::Event done = second.record([&] { twice.run(); });
  device.wait_for(done);
  expect("the first queue sees the work of the second", a.get<float>() == std::vector<float>{2, 4, 6});
  std::printf("it took %.1f us\n", done.seconds() * 1e6);
}

void a_pool_with_a_budget(const lw::Device& device) {
  const lw::MemoryPool pool(lw::capped(lw::device_memory, 1 << 20));
  const lw::Device thrifty = device.with_allocator(pool);
  lw::zeros(thrifty, {1 << 19}, "uint8");
  expect("a dropped array is kept for reuse", pool.usage().idle_bytes == 1 << 19);
  const lw::Array large = lw::zeros(thrifty, {1 << 20}, "uint8");
  expect("and freed to make room", pool.usage().idle_bytes == 0);
  try {
    lw::zeros(thrifty, {1}, "uint8");
  } catch (const lw::OutOfMemory& refusal) {
    return expect(refusal.diagnostic().message.c_str(), true);
  }
  expect("the budget holds", false);
}

void shared_with_the_host(const lw::Device& device) {
  if (!device.info().has_shared_memory) return;
  const lw::Device sharing = device.with_allocator(lw::MemoryPool(lw::shared_memory));
  const lw::Array a = lw::empty(sharing, {100}, "float32");
  {
    const lw::Mapping mapping = sharing.map(a.lend());
    std::ranges::fill(mapping.as<float>(), 21.0F);
  }
  lw::Executor(doubling(), sharing)({{"a", a}});
  expect("the host reads the result in place", sharing.map(a.lend()).as<float>()[99] == 42);
}

void memory_of_others() {
  const lw::Device host = lw::Device::host();
  std::vector<float> own{1, 2, 3};
  const lw::Array a(host, "float32", lw::Layout::packed({3}), host.wrap(own.data(), 3 * sizeof(float)));
  const lw::Array through_dlpack = lw::from_dlpack(lw::to_dlpack(a));
  lw::Executor(doubling(), host)({{"a", through_dlpack}});
  expect("a kernel has written the caller's vector", own == std::vector<float>{2, 4, 6});
}

}  // namespace

int main(int argc, char** argv) try {
  const lw::Device device = argc > 1 ? lw::Device::open(argv[1]) : lw::Device::best();
  two_queues(device);
  a_pool_with_a_budget(device);
  shared_with_the_host(device);
  memory_of_others();
} catch (const lw::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
