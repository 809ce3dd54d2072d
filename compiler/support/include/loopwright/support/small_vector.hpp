#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace loopwright {

/// A vector that allocates only when it outgrows `Room` elements. Moving one ends the life of its iterators.
template <class T, std::uint32_t Room>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() noexcept : data_(inside()) {}
  SmallVector(const SmallVector& other) : SmallVector() { copy(other); }
  SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    release();
    copy(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }
  ~SmallVector() { release(); }

  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](std::size_t position) const { return data_[position]; }
  const T& front() const { return data_[0]; }
  const T& back() const { return data_[size_ - 1]; }

  void push_back(T item) {
    if (size_ == capacity_) grow_to(2 * capacity_);
    new (data_ + size_++) T(std::move(item));
  }

 private:
  T* inside() { return reinterpret_cast<T*>(room_.data()); }

  /// Leaves it empty, with its elements' place inside it.
  void release() {
    for (T& item : *this) item.~T();
    if (capacity_ > Room) std::allocator<T>().deallocate(data_, capacity_);
    data_ = inside();
    size_ = 0;
    capacity_ = Room;
  }

  void grow_to(std::uint32_t capacity) {
    T* const larger = std::allocator<T>().allocate(capacity);
    const std::uint32_t size = size_;
    std::uninitialized_move(begin(), end(), larger);
    release();
    data_ = larger;
    size_ = size;
    capacity_ = capacity;
  }

  // These two fill an empty vector.
  void copy(const SmallVector& other) {
    if (other.size_ > Room) grow_to(other.size_);
    for (const T& item : other) new (data_ + size_++) T(item);
  }
  void take(SmallVector& other) {
    if (other.capacity_ > Room) {
      data_ = std::exchange(other.data_, other.inside());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, Room);
    } else {
      for (T& item : other) new (data_ + size_++) T(std::move(item));
    }
  }

  T* data_;
  std::uint32_t size_ = 0, capacity_ = Room;
  alignas(T) std::array<std::byte, Room * sizeof(T)> room_;
};

}  // namespace loopwright
