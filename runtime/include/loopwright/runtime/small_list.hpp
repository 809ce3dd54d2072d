#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace loopwright::runtime {

/// A list whose capacity is fixed when it is made. Up to `Few` elements need no allocation.
template <class T, std::size_t Few>
class SmallList {
 public:
  explicit SmallList(std::size_t capacity = 0) { reserve(capacity); }
  SmallList(const SmallList& other) : SmallList(other.size_) { append(other); }
  SmallList& operator=(const SmallList& other) {
    if (this == &other) return *this;
    clear();
    reserve(other.size_);
    append(other);
    return *this;
  }
  ~SmallList() { clear(); }

  const T* begin() const { return static_cast<const T*>(static_cast<const void*>(many_ ? many_.get() : few_.data())); }
  const T* end() const { return begin() + size_; }
  std::size_t size() const { return size_; }

  /// There must be room.
  template <class... Args>
  void emplace_back(Args&&... args) {
    std::construct_at(const_cast<T*>(end()), std::forward<Args>(args)...);
    ++size_;
  }

 private:
  void reserve(std::size_t capacity) { many_.reset(capacity > Few ? new std::byte[capacity * sizeof(T)] : nullptr); }
  void append(const SmallList& other) {
    for (const T& item : other) emplace_back(item);
  }
  void clear() { std::destroy_n(begin(), std::exchange(size_, 0)); }

  alignas(std::max_align_t) std::array<std::byte, Few * sizeof(T)> few_;
  std::unique_ptr<std::byte[]> many_;
  std::size_t size_ = 0;
};

}  // namespace loopwright::runtime
