#pragma once

// What the driver does only for Hopper and later GPUs. Drivers before CUDA 12 lack these functions, so they are not
// part of `cu::Api`. Both need a current context, and allocate nothing.

#include "backends/cuda/api.hpp"
#include "backends/module.hpp"

namespace loopwright::runtime {

void encode_for_cuda(const TensorMapRequest& request, EncodedTensorMap& encoded);

/// As `cuLaunchKernel`, in clusters of 2 x 1 x 1 groups.
cu::Status launch_in_pairs(cu::Kernel kernel, const Grid& groups, const Grid& group_size, unsigned shared_bytes,
                           cu::Stream stream, void** parameters);

}  // namespace loopwright::runtime
