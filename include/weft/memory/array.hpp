#pragma once

#include <cstring>
#include <initializer_list>
#include <memory>
#include <weft/memory/copy.hpp>
#include <weft/memory/foreign.hpp>
#include <weft/support/platform.hpp>

namespace weft {

/// Owns row-major host memory. Copying it copies the elements.
template <class T, int Rank = 1>
  requires std::is_trivially_destructible_v<T> && (!std::is_const_v<T>)
class Array : public memory::SymbolicIndexing<Array<T, Rank>> {
 public:
  using value_type = T;
  using Extents = std::array<std::int64_t, Rank>;
  static constexpr int rank = Rank;

  Array() = default;

  /// An array of zeros.
  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  explicit Array(I... extents) : Array(uninitialised({static_cast<std::int64_t>(extents)...})) {
    std::uninitialized_value_construct(begin(), end());
  }

  Array(std::initializer_list<T> elements)
    requires(Rank == 1)
      : Array(view(elements.begin(), elements.size())) {}

  /// A copy of what a view shows.
  explicit Array(View<const T, Rank> source) : Array(uninitialised(source.lmad().extents)) {
    memory::copy_disjoint(memory::erase(all()), memory::erase(source), true);
  }

  /// Takes over memory that already holds the elements.
  Array(memory::Buffer buffer, const Extents& extents)
      : buffer_(std::move(buffer)), lmad_(Lmad<Rank>::row_major(extents)) {}

  static Array uninitialised(const Extents& extents) {
    const auto count = static_cast<std::size_t>(memory::checked_count(extents.data(), Rank));
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes))
      memory::raise_bad_shape(extents.data(), Rank);
    return {memory::Buffer(bytes), extents};
  }

  Array(const Array& other) : Array(other.all()) {}
  Array(Array&& other) noexcept
      : buffer_(std::move(other.buffer_)), lmad_(std::exchange(other.lmad_, {})) {}
  Array& operator=(Array other) noexcept {
    std::swap(buffer_, other.buffer_);
    std::swap(lmad_, other.lmad_);
    return *this;
  }
  ~Array() = default;

  T* data() { return reinterpret_cast<T*>(buffer_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(buffer_.data()); }
  const Lmad<Rank>& lmad() const { return lmad_; }
  std::int64_t size() const { return lmad_.size(); }
  bool empty() const { return size() == 0; }
  std::int64_t extent(int axis) const { return lmad_.extents[axis]; }

  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }

  View<T, Rank> all() { return {data(), lmad_}; }
  View<const T, Rank> all() const { return {data(), lmad_}; }
  operator View<T, Rank>() & { return all(); }             // NOLINT(google-explicit-constructor)
  operator View<const T, Rank>() const& { return all(); }  // NOLINT(google-explicit-constructor)
  WEFT_REFUSED("a view of a temporary would dangle; name the array first")
  operator View<const T, Rank>() const&& { return all(); }  // NOLINT(google-explicit-constructor)

  using memory::SymbolicIndexing<Array>::operator[];
  using memory::SymbolicIndexing<Array>::operator();

  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  T& operator()(I... at) {
    return all()(at...);
  }
  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  const T& operator()(I... at) const {
    return all()(at...);
  }
  template <std::integral I>
  decltype(auto) operator[](I i) {
    return all()[i];
  }
  template <std::integral I>
  decltype(auto) operator[](I i) const {
    return all()[i];
  }

 private:
  memory::Buffer buffer_;
  Lmad<Rank> lmad_;
};

template <class T, int Rank>
View<T, Rank> view(Array<T, Rank>& array) {
  return array.all();
}
template <class T, int Rank>
View<const T, Rank> view(const Array<T, Rank>& array) {
  return array.all();
}
template <class T, int Rank>
View<const T, Rank> view(const Array<T, Rank>&& array) {
  static_assert(Rank < 0,
                "weft: a view of a temporary would dangle; name the array first, or pass "
                "it to the operation as it is");
  return array.all();
}

}  // namespace weft
