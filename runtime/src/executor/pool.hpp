#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace loopwright::runtime {

/// Lends objects to any number of threads, and takes them back as they are, with all that they have allocated.
template <class T>
class Pool {
  struct GiveBack {
    Pool* pool;
    void operator()(T* item) const {
      const std::scoped_lock lock(pool->mutex_);
      pool->idle_.emplace_back(item);
    }
  };

 public:
  std::unique_ptr<T, GiveBack> borrow() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      idle_.reserve(++count_);  // so that giving back cannot fail
      return {new T(), {this}};
    }
    T* item = idle_.back().release();
    idle_.pop_back();
    return {item, {this}};
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
  std::size_t count_ = 0;
};

}  // namespace loopwright::runtime
