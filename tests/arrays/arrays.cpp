// What NumPy cannot be the judge of. tests/python/test_array_properties.py compares the values with NumPy's.

#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>

#include "arrays/src/gemm_schedules.hpp"
#include "arrays/src/tilings.hpp"
#include "loopwright/loopwright.hpp"
#include "testing/run.hpp"

namespace loopwright::testing {
namespace {

using Doubles = std::vector<double>;

/// The C target, with a pool of its own and a count of the buffers that were asked for.
struct Watched {
  MemoryPool pool;
  std::shared_ptr<std::atomic<int>> count = std::make_shared<std::atomic<int>>(0);
  Device device = Device::host().with_allocator([source = pool, counter = count](const Device& on, std::size_t bytes) {
    ++*counter;
    return source(on, bytes);
  });

  int allocations_of(FunctionRef<void()> work) const {
    const int before = *count;
    work();
    return *count - before;
  }
};

TEST_CASE("a chain allocates nothing but its result") {
  const Watched watched;
  const Array a = to_device(watched.device, Doubles{1, 2}), b = to_device(watched.device, Doubles{0, 0});
  CHECK(watched.allocations_of([&] { CHECK((2 * a + cos(b) * a).get<double>() == Doubles{3, 6}); }) == 1);
  CHECK(watched.allocations_of([&] { b += 2 * a + 1; }) == 0);
  CHECK(b.get<double>() == Doubles{3, 5});

  const Array later = 2 * a + cos(b) * a;
  CHECK(watched.allocations_of([&] { watched.device.finish(); }) == 1);
}

TEST_CASE("a chain keeps the values that its operands had") {
  const Device device = Device::host();
  const Executor clear(make_kernel("{[i]: 0<=i<n}", "a[i] = 0"), device);
  const Array a = zeros(device, {2}, "float64");
  const Call bound = clear.bind({{"a", a}});
  const std::vector<std::function<void()>> overwrites = {
      [&] { a.set(Doubles{0, 0}); },
      [&] { slice(a, {Slice{.step = -1}}) *= 0; },
      [&] { clear({{"a", a}}); },
      [&] { bound.run(); },
      [&] { static_cast<double*>(a.lend().native())[1] = 0; },
  };
  for (const auto& overwrite : overwrites) {
    a.set(Doubles{1, 2});
    const Array chain = 2 * a + 1;
    overwrite();
    CHECK(chain.get<double>() == Doubles{3, 5});
  }

  // Its memory is lent now, so a write can come at any time.
  auto* const elements = static_cast<double*>(a.lend().native());
  const Array doubled = 2 * a;
  elements[0] = 100;
  const Array next = doubled + 1;
  doubled.set(Doubles{7, 7});
  CHECK(next.get<double>() == Doubles{3, 1});
}

TEST_CASE("a loop that replaces an array keeps few of them alive") {
  const Watched watched;
  Array x = zeros(watched.device, {1000}, "float64");
  for (int step = 0; step < 1000; ++step) {
    x = x + to_device(watched.device, Doubles(1000, 1));
    REQUIRE(watched.pool.usage().active_bytes <= 32 * 8192);
  }
  CHECK(x.get<double>() == Doubles(1000, 1000));
}

TEST_CASE("threads may use a chain while another overwrites its operand") {
  const Array a = zeros(Device::host(), {64}, "float64");
  std::atomic<int> wrong = 0;
  for (int round = 0; round < 50; ++round) {
    a.set(Doubles(64, round));
    const Array chain = 2 * a;
    const auto read = [&] { wrong += (chain + 1).get<double>() != Doubles(64, 2 * round + 1) ? 1 : 0; };
    const std::jthread one(read), other(read), writer([&] { a.set(Doubles(64, -1)); });
  }
  CHECK(wrong == 0);
}

TEST_CASE("bad input is refused, and leaves the arrays as they were") {
  const Array a = host(Doubles{1, 2, 3, 4, 5, 6}, {2, 3}), pair = host(Doubles{1, 2});
  CHECK_REFUSED(a + pair, "(2, 3)", "(2,)", "broadcast");
  CHECK_REFUSED(pair += transpose(a), "(3, 2)", "(2,)");
  CHECK_REFUSED(broadcast_to(pair, {3, 2}) += 1, "broadcast view");
  CHECK_REFUSED(broadcast_to(pair, {2, 2}).set(Doubles(4)), "broadcast view");
  CHECK_REFUSED(zeros(a.device(), {2}, "int32") += pair, "'add' gives float64", "int32");
  CHECK_REFUSED(zeros(a.device(), {2}, "uint8") + 256, "uint8", "256");
  CHECK_REFUSED(a & a, "'bitwise_and'", "float64");
  CHECK_REFUSED(elementwise("sine", {a}), "did you mean 'sin'");
  CHECK_REFUSED(slice(a, {0, 3}), "index 3", "axis 1");
  CHECK_REFUSED(slice(a, {0, 0, 0}), "too many");
  CHECK_REFUSED(reshape(a, {4, -1}), "(2, 3)", "(4, -1)");
  CHECK_REFUSED(sum(a, {.axis = 2}), "no axis 2");
  CHECK_REFUSED(sum(a, {.axis = {1, -1}}), "axis 1", "twice");
  CHECK_REFUSED(max(slice(a, {Slice{.stop = 0}})), "no max");
  CHECK_REFUSED(concatenate({a, transpose(a)}), "(2, 3)", "(3, 2)");
  CHECK_REFUSED(arange(a.device(), 0, 1, 0), "step is 0");
  CHECK_REFUSED(gemm("N", "N", 1, a, a), "3 columns meet 2 rows");
  CHECK_REFUSED(gemm("N", "X", 1, a, a), "\"X\"");
  CHECK_REFUSED(gemv("T", 1, a, pair, 1, pair), "(3, 1)", "(2, 1)");
  CHECK_REFUSED(einsum("ij,i->k", {a, pair}), "no operand has");
  CHECK_REFUSED(einsum("ij,j", {a, pair}), "should have length 3");
  if (devices().size() > 1) {
    CHECK_REFUSED(pair += zeros(devices()[1], {2}, "float64"), "two devices", devices()[1].id());
  }
  CHECK(a.get<double>() == Doubles{1, 2, 3, 4, 5, 6});
  CHECK(pair.get<double>() == Doubles{1, 2});
}

TEST_CASE("when memory runs out, an operation can be tried again") {
  const Device device = Device::host().with_allocator(capped(device_memory, 2000));
  const Array a = to_device(device, Doubles(100, 1));
  std::optional<Array> ballast = zeros(device, {100}, "float64");
  const Array chain = 2 * a + 1;
  CHECK_THROWS_AS(chain.get<double>(), OutOfMemory);
  CHECK_THROWS_AS(a += 1, OutOfMemory);
  CHECK(a.get<double>() == Doubles(100, 1));
  ballast.reset();
  CHECK(chain.get<double>() == Doubles(100, 3));
}

TEST_CASE("an array may have more than 2^31 elements") {
  constexpr std::int64_t length = (std::int64_t{1} << 31) + 10;
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    if (device.target() == Target::opencl || device.info().memory_bytes < 4 * length) continue;
    const Array a = arange(device.with_allocator(device_memory), 0, length, 1, "uint8");
    a &= 1;
    CHECK(slice(a, {Slice{.start = -3}}).get<std::uint8_t>() == std::vector<std::uint8_t>{1, 0, 1});
    CHECK(sum(a).item<std::uint64_t>() == length / 2);
  }
}

TEST_CASE("an iname past 2^31 keeps its value in 64-bit arithmetic") {
  const Kernel kernel = make_kernel("{[i]: first<=i<first + 2}", "out[i - first] = i // parts",
                                    {.kernel_data = {ValueArg("first, parts", "int64"), "..."}});
  constexpr std::int64_t half = std::int64_t{1} << 32;
  const Outputs outputs = run_everywhere(kernel, {{"first", 2 * half - 1}, {"parts", 2}});
  CHECK(outputs.at("out").get<std::int64_t>() == std::vector{half - 1, half});
}

TEST_CASE("any view can be passed to a kernel, however it is scheduled") {
  Kernel kernel = make_kernel("{[i, j]: 0<=i<n and 0<=j<m}", "out[i, j] = a[i, j] + 10*b[i, j]");
  kernel = split_iname(tag_inames(kernel, "i:g.0"), "j", 2, {.inner_tag = "vec"});
  for (const Device& device : devices()) {
    CAPTURE(device.id());
    const Array base = to_device(device, Doubles{1, 2, 3, 4, 5, 6}, {3, 2}), whole = zeros(device, {2, 6}, "float64");
    const Executor executor(kernel, device);
    Arguments arguments{{"a", transpose(slice(base, {Slice{.step = -1}}))},
                        {"b", broadcast_to(slice(base, {Slice(), 1}), {2, 3})},
                        {"out", slice(whole, {Slice(), Slice{.start = 1, .step = 2}})}};
    executor(arguments);
    CHECK(whole.get<double>() == Doubles{0, 25, 0, 43, 0, 61, 0, 26, 0, 44, 0, 62});
    arguments.at("out") = broadcast_to(slice(whole, {0, 0}), {2, 3});
    CHECK_REFUSED(executor(arguments), "'out' cannot be written");
  }
}

TEST_CASE("gemm copies no operand, reads no result that it need not, and minds an overlap") {
  const Watched watched;
  constexpr int n = 40;
  const Doubles values = random_values(std::size_t{2} * n * n);
  const Array a = slice(to_device(watched.device, values, {n, 2 * n}), {Slice{.step = -1}, Slice{.step = 2}});
  const Array c = to_device(watched.device, Doubles(std::size_t{n} * n, NAN), {n, n}, Order::fortran);
  Doubles wanted(std::size_t{n} * n);
  const auto at = [&](int row, int column) { return values[(n - 1 - row) * 2 * n + 2 * column]; };
  for (int place = 0; place < n * n * n; ++place) {
    wanted[place / n] += 3 * at(place / n / n, place % n) * at(place / n % n, place % n);
  }
  CHECK(watched.allocations_of([&] { gemm("N", "T", 3, a, a, 0, c); }) == 0);
  CHECK(c.get<double>() == wanted);

  const Array square = host(Doubles{1, 2, 3, 4}, {2, 2});
  CHECK(gemm("N", "N", 1, square, square, 1, square).get<double>() == Doubles{8, 12, 18, 26});
}

TEST_CASE("a long running sum is right where its chunks meet") {
  std::vector<std::int64_t> values = random_values<std::int64_t>(100'003);
  const Array sums = cumsum(host(values));
  std::partial_sum(values.begin(), values.end(), values.begin());
  CHECK((sums.get<std::int64_t>() == values));
}

TEST_CASE("random numbers depend on the seed and the draw, not on the device") {
  RandomGenerator generator(Device::host(), 7);
  const Doubles first = generator.uniform({1000}, "float64", 2, 3).get<double>();
  CHECK(*std::ranges::min_element(first) >= 2);
  CHECK(*std::ranges::max_element(first) <= 3);
  CHECK(generator.uniform({1000}, "float64", 2, 3).get<double>() != first);
  CHECK(RandomGenerator(Device::host(), 8).uniform({1000}, "float64", 2, 3).get<double>() != first);
  CHECK(RandomGenerator(devices().back(), 7).uniform({10, 100}, "float64", 2, 3).get<double>() == first);
  CHECK_REFUSED(generator.normal({3}, "int32"), "float32 or float64");
}

TEST_CASE("the schedules for a GPU compute what the plain kernels do") {
  const DeviceInfo gpu{.target = Target::opencl, .is_gpu = true, .compute_units = 4, .limits = {.groups = {99, 2, 99}}};
  const auto check_tiling = [&](const char* domain, const char* statement, const arrays::LoopLengths& loops,
                                Shape shape) {
    const Kernel kernel = make_kernel(domain, statement);
    const Arguments arguments{{"a", host(random_values(Layout{shape}.size()), shape)}};
    check_close(run_on_c(arrays::apply_tiling(kernel, arrays::choose_tiling(loops, gpu), gpu), arguments).at("out"),
                run_on_c(kernel, arguments).at("out"));
  };
  check_tiling("{[row, i]: 0<=row<n and 0<=i<m}", "out[row, i] = 2*a[row, i]", {100, 21}, {100, 21});
  check_tiling("{[row, k]: 0<=row<n and 0<=k<m}", "out[row] = sum(k, a[row, k])", {.rows = 2, .terms = 40000},
               {2, 40000});
  check_tiling("{[i, k]: 0<=i<n and 0<=k<m}", "out[i] = sum(k, a[k, i])", {.columns = 70, .terms = 300}, {300, 70});

  const Kernel product = make_kernel("{[i, j, k]: 0<=i<n and 0<=j<m and 0<=k<l}", "c[i, j] = sum(k, a[i, k]*b[k, j])");
  const Arguments factors{{"a", host(random_values(1470), {70, 21})}, {"b", host(random_values(1407), {21, 67})}};
  const arrays::ProductForm turned{.a = {8, false}, .b = {8, true}, .sum_size = 8, .is_small = true};
  check_close(run_on_c(arrays::schedule_product(product, turned, gpu), factors).at("c"),
              run_on_c(product, factors).at("c"));
}

TEST_CASE("an array context transforms a kernel once, by its names or its tags") {
  int transformed = 0;
  Kernel latest = make_kernel("{:}", "a = 0");
  const auto transform = [&](const Kernel& kernel, const ArgumentTags& tags) {
    ++transformed;
    return latest = default_transform(kernel, tags);
  };
  const ArrayContext context(Device::host(), {.transform = transform});
  const auto twice = [] { return make_kernel("{[e, d]: 0<=e<n and 0<=d<m}", "out[e, d] = 2*u[e, d]"); };
  const Array u = context.from_host(Doubles{1, 2, 3, 4}, {2, 2});
  CHECK_REFUSED(context.call(twice(), {{"u", u}}), "'iel' and 'idof'", "first_axis_is_elements");

  const Array tagged = context.thaw(context.freeze(tag_axis(tag(u, first_axis_is_elements), -1, "dofs")));
  CHECK(tagged.tags().axes.at(1).contains("dofs"));
  transformed = 0;
  for (const ArrayContext& each : {context, context, context.clone()}) {
    CHECK(each.to_host<double>(each.call(twice(), {{"u", tagged}}).at("out")) == Doubles{2, 4, 6, 8});
  }
  CHECK(transformed == 2);
  CHECK(latest == split_iname(tag_inames(twice(), "e:g.0"), "d", 16, {.inner_tag = "l.0"}));

  const Kernel named = make_kernel("{[i0, i1]: 0<=i0,i1<n}", "out[i1, i0] = 1");
  CHECK(default_transform(named, {}) == split_iname(tag_inames(named, "i0:g.0"), "i1", 16, {.inner_tag = "l.0"}));
}

TEST_CASE("an array context lets the host run only so far ahead") {
  const Device& device = devices().back();
  const ArrayContext context(device, {.launches_ahead = 2});
  const Kernel slow = make_kernel("{[i0, k]: 0<=i0<n and 0<=k<1000000}", "out[i0] = sum(k, a[i0])");
  const Array a = context.thaw(context.freeze(host(Doubles{1})));
  std::vector<Event> after_each;
  for (int launch = 0; launch < 6; ++launch) {
    context.call(slow, {{"a", a}});
    after_each.push_back(device.record());
    if (launch >= 3) CHECK(after_each[launch - 3].is_done());
  }
}

}  // namespace
}  // namespace loopwright::testing
