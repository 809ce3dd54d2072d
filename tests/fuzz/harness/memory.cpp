#include "memory.hpp"

#include "loopwright/support/ranges.hpp"

namespace loopwright::fuzz {
namespace {

bool are_concurrent(const Visit& one, const Visit& other) {
  if (one.is_atomic && other.is_atomic) return false;
  return one.group != other.group || (one.item != other.item && one.barriers == other.barriers);
}

}  // namespace

void Cell::forget_launches_before(const Visit& visit) {
  if (launch_ == visit.launch) return;
  launch_ = visit.launch;
  reads_.clear();
  writes_.clear();
}

bool Cell::note_read(const Visit& visit) {
  forget_launches_before(visit);
  reads_.push_back(visit);
  return any_of(writes_, [&](const Write& write) { return are_concurrent(write.visit, visit); });
}

bool Cell::note_write(const Visit& visit, std::int64_t stored) {
  forget_launches_before(visit);
  writes_.push_back({visit, stored});
  return any_of(reads_, [&](const Visit& read) { return are_concurrent(read, visit); }) ||
         any_of(writes_,
                [&](const Write& write) { return write.stored != stored && are_concurrent(write.visit, visit); });
}

}  // namespace loopwright::fuzz
