#include "loopwright/support/stack.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>

#include <pthread.h>

#include "loopwright/support/format.hpp"

namespace loopwright {
namespace {

// Enough for the recursions that limits keep short: brackets, blocks and loops nest only some hundred deep.
constexpr std::size_t reserve_bytes = std::size_t{3} << 20U;

/// The addresses of a thread's stack, which grows downwards. It is empty if the system does not tell.
struct Extent {
  std::uintptr_t low = 0, high = 0;
};

Extent stack_of_this_thread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  const auto low = reinterpret_cast<std::uintptr_t>(start);
  return {low, low + size};
}

}  // namespace

bool is_stack_low() {
  thread_local const Extent stack = stack_of_this_thread();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  // A coroutine runs on a stack of its own, whose size nobody tells us.
  return here < stack.low + reserve_bytes || here > stack.high;
}

void on_new_stack(FunctionRef<void()> work, std::size_t bytes) {
  struct Job {
    FunctionRef<void()> work;
    std::exception_ptr failure;
  } job{work, nullptr};
  const auto run = [](void* given) -> void* {
    Job& self = *static_cast<Job*>(given);
    try {
      self.work();
    } catch (...) {
      self.failure = std::current_exception();
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int fault = pthread_create(&thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  if (fault != 0)
    throw error({}, "an expression is too deep for this machine's memory").help("store parts of it in temporaries");
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace loopwright
