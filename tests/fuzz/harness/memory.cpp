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

void Cell::note_read(const Visit& visit, RacingReads& racing) {
  forget_launches_before(visit);
  reads_.push_back(visit);
  if (any_of(writes_, [&](const Write& write) { return are_concurrent(write.visit, visit); }))
    racing.insert(visit.number);
}

bool Cell::note_write(const Visit& visit, std::int64_t stored, RacingReads& racing) {
  forget_launches_before(visit);
  writes_.push_back({visit, stored});
  for (const Visit& read : reads_) {
    if (are_concurrent(read, visit)) racing.insert(read.number);
  }
  return any_of(writes_,
                [&](const Write& write) { return write.stored != stored && are_concurrent(write.visit, visit); });
}

}  // namespace loopwright::fuzz
