#include "backends/cuda/queue.hpp"

#include <cstdint>

#include "backends/memory.hpp"

namespace loopwright::runtime {
namespace {

using SharedEvent = std::shared_ptr<cu::EventObject>;
using SharedStream = std::shared_ptr<cu::StreamObject>;

class CudaMarker final : public Marker {
 public:
  /// A point has no `start`.
  CudaMarker(cu::Context context, SharedEvent start, SharedEvent end)
      : Marker(context, end.get()), context_(context), start_(std::move(start)), end_(std::move(end)) {}

  void wait() const override { cu::check(synchronize(), "run the queued kernels"); }
  void wait_quietly() const noexcept override { synchronize(); }
  bool is_done() const override {
    const cu::InContext scope(context_);
    return cu::api().query_event(end_.get()) != cu::not_ready;
  }
  double seconds() const override { return start_ ? since(start_.get()) : 0; }
  double seconds_since(const Marker& earlier) const override { return since(static_cast<cu::Event>(earlier.native())); }

 private:
  cu::Status synchronize() const {
    const cu::InContext scope(context_);
    return cu::api().synchronize_event(end_.get());
  }
  double since(cu::Event event) const {
    const cu::InContext scope(context_);
    float milliseconds = 0;
    cu::check(cu::api().get_elapsed_time(&milliseconds, event, end_.get()), "time an event");
    return static_cast<double>(milliseconds) * 1e-3;
  }

  cu::Context context_;
  SharedEvent start_, end_;
};

cu::Address address_in(const Memory& memory, std::size_t offset) { return cu::address_of(memory.handle()) + offset; }

class CudaQueue final : public Queue {
 public:
  CudaQueue(cu::Context context, SharedStream stream)
      : Queue(context, stream.get()), context_(context), stream_(std::move(stream)) {}

  void finish() override { run("run the queued kernels", cu::api().synchronize); }
  Event mark() override { return Event(std::make_shared<CudaMarker>(context_, nullptr, record_now())); }
  Event record(FunctionRef<void()> work) override {
    SharedEvent start = record_now();
    work();
    return Event(std::make_shared<CudaMarker>(context_, std::move(start), record_now()));
  }

  void read(const Memory& memory, std::size_t offset, std::span<std::byte> bytes) override {
    run("run the queued kernels and read a buffer", cu::api().copy_to_host, bytes.data(), address_in(memory, offset),
        bytes.size());
    finish();
  }
  void write(const Memory& memory, std::size_t offset, std::span<const std::byte> bytes) override {
    run("write a buffer", cu::api().copy_to_device, address_in(memory, offset), bytes.data(), bytes.size());
    finish();
  }
  void copy(const Memory& to, std::size_t to_offset, const Memory& from, std::size_t from_offset,
            std::size_t bytes) override {
    run("copy a buffer", cu::api().copy, address_in(to, to_offset), address_in(from, from_offset), bytes);
  }
  void clear(const Memory& memory, std::size_t bytes) override {
    run("fill a buffer", cu::api().fill, address_in(memory, 0), std::uint8_t{0}, bytes);
  }

 private:
  /// Calls a function of the driver whose last parameter is the stream.
  template <class Function, class... Args>
  void run(std::string_view action, Function function, Args... args) const {
    const cu::InContext scope(context_);
    cu::check(function(args..., stream_.get()), action);
  }

  SharedEvent record_now() const {
    const cu::InContext scope(context_);
    cu::Event made = nullptr;
    cu::check(cu::api().create_event(&made, 0), "make an event");
    SharedEvent event(made, cu::api().destroy_event);
    cu::check(cu::api().record_event(made, stream_.get()), "record an event");
    return event;
  }

  void queue_wait(const Marker& marker) override {
    const cu::InContext scope(context_);
    cu::check(cu::api().wait_for_event(stream_.get(), static_cast<cu::Event>(marker.native()), 0), "wait for an event");
  }

  cu::Context context_;
  SharedStream stream_;
};

template <class Object>
std::shared_ptr<Object> borrowed(Object* handle) {
  return {std::shared_ptr<void>(), handle};
}

}  // namespace

std::shared_ptr<Queue> new_cuda_queue(cu::Context context) {
  const cu::InContext scope(context);
  cu::Stream stream = nullptr;
  cu::check(cu::api().create_stream(&stream, cu::stream_non_blocking), "make a stream");
  return std::make_shared<CudaQueue>(context, SharedStream(stream, cu::api().destroy_stream));
}

std::shared_ptr<Queue> wrap_cuda_stream(cu::Context context, cu::Stream stream) {
  return std::make_shared<CudaQueue>(context, borrowed(stream));
}

Event wrap_cuda_event(cu::Context context, cu::Event event) {
  return Event(std::make_shared<CudaMarker>(context, nullptr, borrowed(event)));
}

}  // namespace loopwright::runtime
