#include "backends/cuda/hopper.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "backends/cuda/api.hpp"
#include "loopwright/ir/affine_expr.hpp"
#include "loopwright/support/format.hpp"

namespace loopwright::runtime {
namespace {

constexpr std::size_t most_axes = 5;
constexpr int no_interleave = 0, promote_to_128_bytes = 2, fill_with_zeros = 0;

using Encode = cu::Status (*)(void* map, int type, unsigned rank, cu::Address array, const std::uint64_t* shape,
                              const std::uint64_t* strides, const unsigned* box, const unsigned* steps, int interleave,
                              int swizzle, int promotion, int fill);

/// `CUlaunchAttribute`, for the size of a cluster.
struct ClusterAttribute {
  int id = 4;
  alignas(8) std::array<unsigned, 16> size{2, 1, 1};
};

/// `CUlaunchConfig`
struct LaunchConfig {
  std::array<unsigned, 3> groups, group_size;
  unsigned shared_bytes;
  cu::Stream stream;
  const ClusterAttribute* attributes;
  unsigned attribute_count;
};

std::array<unsigned, 3> narrowed(const Grid& grid) {
  return {static_cast<unsigned>(grid[0]), static_cast<unsigned>(grid[1]), static_cast<unsigned>(grid[2])};
}

/// The driver's number for the unsigned integers of this size. A copy minds no more of the type.
int type_of(std::size_t bytes) { return bytes == 8 ? 4 : std::countr_zero(bytes); }

int swizzle_of(int bytes) { return bytes == 0 ? 0 : std::countr_zero(static_cast<unsigned>(bytes)) - 4; }

}  // namespace

void encode_for_cuda(const TensorMapRequest& request, EncodedTensorMap& encoded) {
  static const Encode encode = cu::api().library.function("cuTensorMapEncodeTiled");
  const lower::TensorMap& map = request.map;
  const auto value_of = [&](const ir::Expr& formula) {
    const std::optional<std::int64_t> value = ir::evaluate(formula, request.sizes);
    if (!value) throw internal_error(fmt::format("the host cannot compute {} for '{}'", formula, map.name));
    return static_cast<std::uint64_t>(*value);
  };
  if (value_of(map.is_used) == 0) return;

  std::array<std::uint64_t, most_axes> shape{}, strides{};
  std::array<unsigned, most_axes> box{}, steps{};
  for (std::size_t axis = 0; axis < map.box.size(); ++axis) {
    shape.at(axis) = value_of(map.shape[axis]);
    strides.at(axis) = value_of(map.strides[axis]) * request.element_bytes;
    box.at(axis) = static_cast<unsigned>(map.box[axis]);
    steps.at(axis) = 1;
  }
  cu::Address array = 0;
  std::memcpy(&array, request.array.data, sizeof array);
  cu::check(encode(&encoded, type_of(request.element_bytes), static_cast<unsigned>(map.box.size()),
                   array + value_of(map.offset) * request.element_bytes, shape.data(), &strides[1], box.data(),
                   steps.data(), no_interleave, swizzle_of(map.swizzle_bytes), promote_to_128_bytes, fill_with_zeros),
            "describe an array to its copy engine");
}

cu::Status launch_in_pairs(cu::Kernel kernel, const Grid& groups, const Grid& group_size, unsigned shared_bytes,
                           cu::Stream stream, void** parameters) {
  static const cu::Api::Function<const LaunchConfig*, cu::Kernel, void**, void**> launch =
      cu::api().library.function("cuLaunchKernelEx");
  const ClusterAttribute pair;
  const LaunchConfig config{narrowed(groups), narrowed(group_size), shared_bytes, stream, &pair, 1};
  return launch(&config, kernel, parameters, nullptr);
}

}  // namespace loopwright::runtime
