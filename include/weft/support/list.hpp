#pragma once

#include <initializer_list>

namespace weft::detail {

/// A growable array for constant evaluation, where it costs a third of what std::vector does.
/// Never choose between lists with `?:`: GCC 12's evaluator destroys the chosen one twice.
template <class T>
class List {
 public:
  constexpr List() = default;
  constexpr explicit List(int size)
      : items_(size > 0 ? new T[static_cast<unsigned>(size)]{} : nullptr),
        size_(size),
        capacity_(size) {}
  constexpr List(const T* items, int size) : List(size) {
    for (int k = 0; k < size; ++k) items_[k] = items[k];
  }
  constexpr List(std::initializer_list<T> items)
      : List(items.begin(), static_cast<int>(items.size())) {}
  constexpr List(const List& other) : List(other.items_, other.size_) {}
  constexpr List(List&& other) noexcept
      : items_(other.items_), size_(other.size_), capacity_(other.capacity_) {
    other.items_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  constexpr List& operator=(const List& other) {
    if (this != &other) *this = List(other);
    return *this;
  }
  constexpr List& operator=(List&& other) noexcept {
    T* const old = items_;
    items_ = other.items_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.items_ = old;
    other.size_ = other.capacity_ = 0;
    return *this;
  }
  constexpr ~List() { delete[] items_; }

  constexpr int size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T& operator[](int k) { return items_[k]; }
  constexpr const T& operator[](int k) const { return items_[k]; }
  constexpr T& back() { return items_[size_ - 1]; }
  constexpr const T& back() const { return items_[size_ - 1]; }
  constexpr T* begin() { return items_; }
  constexpr T* end() { return size_ ? items_ + size_ : items_; }
  constexpr const T* begin() const { return items_; }
  constexpr const T* end() const { return size_ ? items_ + size_ : items_; }

  constexpr void push(T item) {
    if (size_ >= capacity_) grow();
    items_[size_++] = static_cast<T&&>(item);
  }
  constexpr T pop() { return static_cast<T&&>(items_[--size_]); }
  constexpr void truncate(int size) { size_ = size; }
  constexpr void append(const List& tail) {
    for (int k = 0; k < tail.size_; ++k) push(tail.items_[k]);
  }

  /// The position of the first element equal to `item`, or -1.
  constexpr int find(const T& item) const {
    for (int k = 0; k < size_; ++k)
      if (items_[k] == item) return k;
    return -1;
  }
  constexpr bool contains(const T& item) const { return find(item) >= 0; }
  constexpr void push_new(const T& item) {
    if (find(item) < 0) push(item);
  }

  constexpr List slice(int start, int count) const {
    if (count <= 0) return {};
    return {items_ + start, count};
  }
  constexpr List drop(int count) const { return slice(count, size_ - count); }

  friend constexpr List operator+(List head, const List& tail) {
    head.append(tail);
    return head;
  }
  friend constexpr bool operator==(const List& a, const List& b) {
    if (a.size_ != b.size_) return false;
    for (int k = 0; k < a.size_; ++k)
      if (!(a.items_[k] == b.items_[k])) return false;
    return true;
  }

 private:
  constexpr void grow() {
    capacity_ = 2 * size_ + 4;
    T* const larger = new T[static_cast<unsigned>(capacity_)]{};
    for (int k = 0; k < size_; ++k) larger[k] = static_cast<T&&>(items_[k]);
    delete[] items_;
    items_ = larger;
  }

  T* items_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace weft::detail
