#pragma once

// Recursion as deep as the user's input, on a thread with any size of stack.

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "loopwright/support/function_ref.hpp"

namespace loopwright {

/// Whether the calling thread has less stack left than a few levels of any pass, and a question to isl, may take.
bool is_stack_low();

/// Runs `work` to its end on a thread of its own, for the sake of that thread's stack.
void on_new_stack(FunctionRef<void()> work, std::size_t bytes = std::size_t{32} << 20U);

/// Returns `work()`, having moved to a new stack if this one is low. Every deep recursion passes through here.
template <class Work>
auto with_ample_stack(const Work& work) {
  if (!is_stack_low()) return work();
  if constexpr (std::is_void_v<decltype(work())>) {
    on_new_stack(work);
  } else {
    std::optional<decltype(work())> result;
    on_new_stack([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

}  // namespace loopwright
