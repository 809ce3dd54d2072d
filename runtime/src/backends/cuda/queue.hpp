#pragma once

#include <memory>

#include "backends/cuda/api.hpp"
#include "backends/queue.hpp"

namespace loopwright::runtime {

/// A stream that does not wait for the default stream, and is destroyed with the queue.
std::shared_ptr<Queue> new_cuda_queue(cu::Context context);
/// These leave the handle to its owner.
std::shared_ptr<Queue> wrap_cuda_stream(cu::Context context, cu::Stream stream);
Event wrap_cuda_event(cu::Context context, cu::Event event);

}  // namespace loopwright::runtime
