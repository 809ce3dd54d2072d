// Queues, events, allocators and shared memory.

#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "loopwright/loopwright.hpp"
#include "testing/catch.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

constexpr std::size_t kib = 1024;

/// Takes some milliseconds, so that it is still running when the host goes on. `out` ends as `a + rounds`.
const Kernel& slow_count() {
  static const Kernel kernel =
      make_kernel("{[i, k]: 0<=i<n and 0<=k<rounds}", "out[i] = a[i] + sum(k, one[0])", {.assumptions = "rounds >= 1"});
  return kernel;
}

constexpr int rounds = 1'000'000;

Arguments slow_arguments(const Device& device, const Array& a) {
  return {{"a", a}, {"one", to_device(device, std::vector{1.0F})}, {"rounds", rounds}};
}

TEST_CASE("an event orders two queues, and times its work") {
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Device other = device.new_queue();
    CHECK(other.shares_memory_with(device));
    CHECK((other == device) == (device.target() == Target::c));
    const Array out = zeros(device, {2}, "float32");
    Arguments arguments = slow_arguments(device, to_device(device, std::vector{1.0F, 2.0F}));
    arguments.emplace("out", out);
    const Call call = Executor(slow_count(), other).bind(arguments);

    other.wait_for(device.record());
    const Event before = other.record();
    const Event work = other.record([&] { call.run(); });
    device.wait_for(work);
    CHECK(out.get<float>() == std::vector{rounds + 1.0F, rounds + 2.0F});
    CHECK(work.is_done());
    CHECK(before.seconds() == 0);
    CHECK(work.seconds() > 0);
    CHECK(work.seconds_since(before) >= 0.99 * work.seconds());
    CHECK((work.native() == nullptr) == (device.target() == Target::c));

    if (device.target() == Target::c) continue;
    CHECK_REFUSED(work.seconds_since(Device::host().record()), "two devices");
    const Event again = other.record([&] { call.run(); });
    Device::host().wait_for(again);
    CHECK(again.is_done());
  }
}

TEST_CASE("memory that is dropped while in use is not given to another queue too early") {
  for (const Device& device : devices()) {
    for (const Allocator& source : {Allocator(device_memory), Allocator(shared_memory)}) {
      CAPTURE(device.id());
      const MemoryPool pool(source);
      const Device second = device.with_allocator(pool);
      const Executor executor(slow_count(), device);
      void* dropped = nullptr;
      std::optional<Event> done;
      {
        const Device first = second.new_queue();
        const Array out = empty(first, {1000}, "float32");
        dropped = out.lend().native();
        Arguments arguments = slow_arguments(first, zeros(first, {2}, "float32"));
        arguments.emplace("out", out.view(Layout::packed({2})));
        done = first.record([&] { executor.on(first)(arguments); });
      }
      const Array reused = to_device(second, std::vector<float>(1000, 7));
      CHECK(reused.lend().native() == dropped);
      done->wait();
      CHECK(reused.get<float>() == std::vector<float>(1000, 7));
    }
  }
}

TEST_CASE("buffers are read, written, copied and cleared within their bounds") {
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Buffer plain = device.allocate(7), shared = shared_memory(device, 7);
    const std::vector<char> digits{1, 2, 3, 4, 5, 6, 7};
    device.write(plain, 0, std::as_bytes(std::span(digits)));
    device.clear(shared);
    device.copy(shared, 1, plain, 4, 3);
    device.copy(shared, 5, shared, 1, 2);
    device.copy(plain, 0, plain, 6, 1);
    std::vector<char> seen(7);
    device.read(shared, 0, std::as_writable_bytes(std::span(seen)));
    CHECK(seen == std::vector<char>{0, 5, 6, 7, 0, 5, 6});
    device.read(plain, 0, std::as_writable_bytes(std::span(seen)));
    CHECK(seen == std::vector<char>{7, 2, 3, 4, 5, 6, 7});

    CHECK_REFUSED(device.write(plain, 1, std::as_bytes(std::span(digits))), "7 bytes at offset 1", "buffer of 7");
    CHECK_REFUSED(device.copy(plain, SIZE_MAX, shared, 0, 2), "do not fit");
    CHECK_REFUSED(device.copy(plain, 0, plain, 2, 3), "overlap");
    if (device.target() == Target::c) continue;
    CHECK_REFUSED(Device::host().clear(plain), "c cannot use a buffer of " + device.id());
    CHECK_REFUSED(Array(Device::host(), "int8", Layout::packed({7}), plain), "another device");
    CHECK_REFUSED(device.map(plain), "shared_memory");
  }
}

TEST_CASE("the host and kernels take turns at shared memory") {
  const Kernel twice = make_kernel("{[i]: 0<=i<n}", "a[i] = 2*a[i]");
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Device sharing = device.with_allocator(shared_memory);
    const Array a = empty(sharing, {3}, "int32");
    {
      const Mapping mapping = sharing.map(a.lend());
      std::iota(mapping.as<int>().begin(), mapping.as<int>().end(), 1);
    }
    Executor(twice, sharing)({{"a", a}});
    const Mapping mapping = sharing.map(a.lend());
    CHECK(std::vector(mapping.as<int>().begin(), mapping.as<int>().end()) == std::vector{2, 4, 6});
  }
}

TEST_CASE("a pool frees what is idle before it says that memory has run out") {
  for (const Device& base : devices()) {
    CAPTURE(base.id());
    const MemoryPool pool(capped(device_memory, 100 * kib));
    const Device device = base.with_allocator(pool);
    void* const first = device.allocate(64 * kib).native();
    CHECK(pool.usage().idle_bytes == 64 * kib);
    CHECK(device.allocate(63 * kib).native() == first);

    const Array kept = to_device(device, std::vector<int>(10 * kib, 3));
    CHECK(pool.usage().idle_bytes == 0);
    CHECK(pool.usage().active_bytes == 40 * kib);
    CHECK(device.allocate(60 * kib).size() == 60 * kib);
    CHECK_THROWS_AS(device.allocate(60 * kib + 1), OutOfMemory);
    CHECK_REFUSED(zeros(device, {61 * kib}, "int8"), "62464 bytes", "40960 of the 102400");
    CHECK(kept.get<int>() == std::vector<int>(10 * kib, 3));
    CHECK(pool.usage().active_bytes == 40 * kib);
  }
}

TEST_CASE("a pool rounds a size up only if there is room, and keeps no more than it may") {
  CHECK(MemoryPool(capped(device_memory, 1001))(Device::host(), 1001).size() == 1001);

  const MemoryPool pool(device_memory, 5 * kib);
  for (const std::size_t size : {1, 2, 3, 8}) pool(Device::host(), size * kib);
  CHECK(pool.usage().idle_bytes == 5 * kib);
  pool.free_idle();
  CHECK(pool.usage().idle_bytes == 0);
}

TEST_CASE("a pool serves several threads, and its buffers outlive it") {
  std::optional<MemoryPool> pool(std::in_place, device_memory, 4 * kib);
  std::vector<std::thread> threads;
  std::vector<int> clashes(4);
  for (std::size_t number = 0; number < clashes.size(); ++number) {
    threads.emplace_back([&, number] {
      const Device device = Device::host().with_allocator(*pool);
      for (std::size_t round = 0; round < 200; ++round) {
        const std::vector<std::size_t> values(1 + round % 3 * 100, number);
        clashes[number] += to_device(device, values).get<std::size_t>() != values ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(clashes == std::vector<int>(4));
  CHECK(pool->usage().active_bytes == 0);

  const Array survivor(Device::host(), "int32", Layout::packed({1}), (*pool)(Device::host(), 4));
  pool.reset();
  survivor.set(std::vector{5});
  CHECK(survivor.item<int>() == 5);
}

TEST_CASE("an allocator serves outputs and temporaries, and is held to its word") {
  std::vector<std::size_t> asked;
  const Device device = Device::host().with_allocator([&](const Device& plain, std::size_t bytes) {
    asked.push_back(bytes);
    return plain.allocate(bytes);
  });
  const Kernel kernel =
      make_kernel("{[i, j]: 0<=i<n and 0<=j<2}", "<> t[i] = 1.0*i\nout[j] = t[j]", {.assumptions = "n >= 2"});
  const Executor executor(add_dtypes(kernel, {{"out", "int8"}}), device);
  for (const std::size_t limit : {1, 100}) {  // too little for the output, and for the temporary
    CHECK_THROWS_AS(executor.on(device.with_allocator(capped(device_memory, limit)))({{"n", 100}}), OutOfMemory);
  }
  executor({{"n", 100}});
  CHECK(asked.size() == 2);

  const auto too_little = [](const Device& plain, std::size_t bytes) { return plain.allocate(bytes - 1); };
  CHECK_REFUSED(device.with_allocator(too_little).allocate(8), "gave 7 bytes where 8");
  CHECK_REFUSED(MemoryPool(Allocator()), "needs a source");
  CHECK_REFUSED(Device::host().allocate(SIZE_MAX), "largest buffer");
}

}  // namespace
}  // namespace loopwright::testing
