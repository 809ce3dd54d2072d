#include "executor/foreign.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "backends/backend.hpp"
#include "loopwright/support/format.hpp"
#include "loopwright/support/ranges.hpp"

namespace loopwright::runtime {
namespace {

/// The addresses that a buffer covers. A cl_mem has none: it covers its handle, which nothing else does.
struct Region {
  const Backend* backend;
  bool is_object;
  std::uintptr_t begin, end;

  explicit Region(const Buffer& buffer)
      : backend(&buffer.memory().backend()),
        is_object(buffer.memory().kind() == Block::Kind::object),
        begin(std::bit_cast<std::uintptr_t>(buffer.native())),
        end(begin + (is_object ? 1 : buffer.size())) {}

  bool is_aligned(std::size_t alignment) const { return is_object || begin % alignment == 0; }
  bool meets(const Region& other) const {
    return backend == other.backend && is_object == other.is_object && begin < other.end && other.begin < end;
  }
};

struct Member {
  std::string_view name;
  Array* array;
  Region region;
};

/// Arrays whose buffers overlap, directly or through others, the lowest first.
struct Cluster {
  Region region;
  std::vector<Member> members;
};

std::vector<Cluster> clusters_of(Arguments& arguments) {
  std::vector<Member> members;
  for (auto& [name, value] : arguments) {
    if (Array* array = std::get_if<Array>(&value)) members.push_back({name, array, Region(array->buffer())});
  }
  std::ranges::sort(members, {},
                    [](const Member& each) { return std::pair(each.region.is_object, each.region.begin); });
  std::vector<Cluster> clusters;
  for (const Member& member : members) {
    if (clusters.empty() || !clusters.back().region.meets(member.region)) clusters.push_back({member.region, {}});
    clusters.back().region.end = std::max(clusters.back().region.end, member.region.end);
    clusters.back().members.push_back(member);
  }
  return clusters;
}

/// The nearest aligned address from which each member lies a whole number of its elements away.
std::uintptr_t common_base(const Cluster& cluster, std::size_t alignment) {
  const std::uintptr_t begin = cluster.region.begin;
  const std::size_t reach = alignment * cluster.members.front().array->dtype().size();  // then the remainders repeat
  for (std::uintptr_t back = begin % alignment; back < reach; back += alignment) {
    const auto fits = [&](const Member& each) {
      return (each.region.begin - begin + back) % each.array->dtype().size() == 0;
    };
    if (all_of(cluster.members, fits)) return begin - back;
  }
  const std::string names = quote_each(map_to_vector(cluster.members, [](const Member& each) { return each.name; }));
  if (cluster.members.size() > 1) {
    throw error({}, "the arrays passed for {} overlap, and not by whole aligned elements", names).help("pass a copy");
  }
  throw error({}, "the array passed for {} is not a whole number of elements from a multiple of {} bytes", names,
              alignment)
      .help("pass a copy");
}

Buffer cover(const Cluster& cluster, std::uintptr_t base) {
  const auto buffers = std::make_shared<std::vector<Buffer>>(
      map_to_vector(cluster.members, [](const Member& each) { return each.array->buffer(); }));
  if (cluster.region.is_object) return std::ranges::max(*buffers, {}, &Buffer::size);
  return cluster.members.front().array->device().wrap(std::bit_cast<void*>(base), cluster.region.end - base,
                                                      {.owner = buffers, .is_shared = true});
}

void rebase(const Cluster& cluster, std::size_t alignment) {
  const std::uintptr_t base = cluster.region.is_object ? cluster.region.begin : common_base(cluster, alignment);
  const Buffer whole = cover(cluster, base);
  for (const Member& member : cluster.members) {
    Array& array = *member.array;
    array.lend();  // a write through the new view would not wait for the deferred readers of the old
    Layout layout = array.layout();
    layout.offset += static_cast<std::int64_t>((member.region.begin - base) / array.dtype().size());
    array = Array(array.device(), array.dtype(), std::move(layout), whole);
  }
}

}  // namespace

std::size_t buffer_alignment(const ir::KernelData& kernel, const Device& device) {
  std::size_t alignment = device.target() == Target::c ? 1 : Backend::vector_bytes;
  for (const ir::Variable& variable : kernel.variables) {
    if (variable.is_argument()) alignment = std::max(alignment, static_cast<std::size_t>(variable.alignment));
  }
  return alignment;
}

bool needs_rebasing(const Given& given, std::size_t alignment) {
  return any_of(given.entries(), [&](const Given::Entry& entry) {
    const Array* array = std::get_if<Array>(entry.value);
    if (array == nullptr || !array->buffer().memory().is_foreign()) return false;
    const Region region(array->buffer());
    return !region.is_aligned(alignment) || any_of(given.entries(), [&](const Given::Entry& another) {
      const Array* other = std::get_if<Array>(another.value);
      return other != nullptr && other->buffer() != array->buffer() && region.meets(Region(other->buffer()));
    });
  });
}

Arguments rebased(Arguments arguments, std::size_t alignment) {
  for (const Cluster& cluster : clusters_of(arguments)) {
    const Buffer first = cluster.members.front().array->buffer();
    const bool is_one = all_of(cluster.members, [&](const Member& each) { return each.array->buffer() == first; });
    if (!is_one || (first.memory().is_foreign() && !cluster.region.is_aligned(alignment))) rebase(cluster, alignment);
  }
  return arguments;
}

}  // namespace loopwright::runtime
