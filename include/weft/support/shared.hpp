#pragma once

#include <type_traits>
#include <utility>

namespace weft::detail {

/// Shared ownership of one object. Unlike std::shared_ptr, it works in constant expressions.
template <class T>
class Shared {
 public:
  constexpr explicit Shared(T value) : box_(new Box{std::move(value), 1}) {}
  constexpr Shared(const Shared& other) : box_(other.box_) { count(1); }
  constexpr Shared& operator=(Shared other) {
    std::swap(box_, other.box_);
    return *this;
  }
  constexpr ~Shared() {
    if (count(-1) == 0) delete box_;
  }

  constexpr const T& operator*() const { return box_->value; }

 private:
  struct Box {
    T value;
    long owners;
  };

  constexpr long count(long change) {
    if (std::is_constant_evaluated()) return box_->owners += change;
    return __atomic_add_fetch(&box_->owners, change, __ATOMIC_ACQ_REL);
  }

  Box* box_;
};

}  // namespace weft::detail
