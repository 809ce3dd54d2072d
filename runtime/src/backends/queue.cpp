#include "backends/queue.hpp"

#include "loopwright/support/format.hpp"

namespace loopwright {

void Event::wait() const { marker_->wait(); }

bool Event::is_done() const { return marker_->is_done(); }

double Event::seconds() const {
  wait();
  return marker_->seconds();
}

double Event::seconds_since(const Event& earlier) const {
  if (marker_->context() != earlier.marker_->context()) {
    throw error({}, "cannot compare the times of events of two devices, as each has its own clock");
  }
  earlier.wait();
  wait();
  return marker_->seconds_since(*earlier.marker_);
}

void* Event::native() const { return marker_->native(); }

namespace runtime {

void Queue::wait_for(const Event& event) {
  if (event.marker().context() != context_) return event.wait();
  queue_wait(event.marker());
}

void Queue::close() noexcept {
  std::optional<Event> end = progress();
  const std::scoped_lock lock(mutex_);
  end_ = std::move(end);
  is_closed_ = true;
}

bool Queue::is_closed_and_done() {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && (!end_ || end_->is_done());
}

std::optional<Event> Queue::progress() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    return is_closed_ ? end_ : mark();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace runtime
}  // namespace loopwright
