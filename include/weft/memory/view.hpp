#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <weft/memory/lmad.hpp>

namespace weft {

template <class T, int Rank = 1>
class View;

namespace memory {

template <class X>
concept MdSpan = requires(X& x) {
  x.data_handle();
  x.mapping();
};

template <class X>
concept EigenDense = requires(X& x) {
  X::IsVectorAtCompileTime;
  x.data();
  x.innerStride();
};

/// An array of another library. Its `data()` need not be contiguous.
template <class X>
concept ForeignArray = MdSpan<X> || EigenDense<X>;

template <class X>
concept Contiguous = !ForeignArray<X> && requires(X& x) {
  { std::data(x) } -> std::convertible_to<const void*>;
  { std::size(x) } -> std::convertible_to<std::size_t>;
} && !requires(X& x) { x.lmad(); };

/// Peels std::array and built-in arrays off an element type: they are axes of a fixed size.
template <class T>
struct Nesting {
  using Element = T;
  static constexpr int rank = 0;
  static constexpr std::int64_t extent(int /*axis*/) { return -1; }
};
template <class T, std::size_t N>
struct Nesting<T[N]> {
  using Element = typename Nesting<T>::Element;
  static constexpr int rank = Nesting<T>::rank + 1;
  static constexpr std::int64_t extent(int axis) {
    return axis == 0 ? std::int64_t{N} : Nesting<T>::extent(axis - 1);
  }
};
template <class T, std::size_t N>
struct Nesting<std::array<T, N>> : Nesting<T[N]> {};
template <class T, std::size_t N>
struct Nesting<const std::array<T, N>> : Nesting<const T[N]> {};

template <class... I>
concept Integers = (std::integral<I> && ...);

/// Indexing with symbolic values, which the language supplies through `index_symbolically`.
template <class Self>
struct SymbolicIndexing {
  template <class I>
    requires(!std::integral<I>)
  constexpr auto operator[](const I& i) const {
    return index_symbolically(static_cast<const Self&>(*this), i);
  }
  template <class... I>
    requires(!Integers<I...>)
  constexpr auto operator()(const I&... at) const {
    return index_symbolically(static_cast<const Self&>(*this), at...);
  }
};

}  // namespace memory

/// Borrows host memory through an LMAD. Like a pointer, it is cheap to copy and does not check
/// plain indices.
template <class T, int Rank>
class View : public memory::SymbolicIndexing<View<T, Rank>> {
 public:
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;

  constexpr View() = default;
  constexpr View(T* origin, const Lmad<Rank>& lmad)
      : data_(lmad.offset ? origin + lmad.offset : origin), lmad_{lmad.extents, lmad.strides} {}
  template <class U>
    requires std::is_same_v<const U, T> && (!std::is_const_v<U>)
  constexpr View(const View<U, Rank>& other)  // NOLINT(google-explicit-constructor)
      : View(other.data(), other.lmad()) {}

  /// The address of the element whose indices are all zero.
  constexpr T* data() const { return data_; }
  constexpr const Lmad<Rank>& lmad() const { return lmad_; }
  constexpr std::int64_t size() const { return lmad_.size(); }
  constexpr std::int64_t extent(int axis) const { return lmad_.extents[axis]; }
  constexpr std::int64_t stride(int axis) const { return lmad_.strides[axis]; }

  /// The same memory through another layout.
  template <int Other>
  constexpr View<T, Other> relaid(const Lmad<Other>& lmad) const {
    return {data_, lmad};
  }

  using memory::SymbolicIndexing<View>::operator[];
  using memory::SymbolicIndexing<View>::operator();

  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  constexpr T& operator()(I... at) const {
    return data_[lmad_.position({static_cast<std::int64_t>(at)...})];
  }

  /// An element, or a view of a row.
  template <std::integral I>
  constexpr decltype(auto) operator[](I i) const {
    if constexpr (Rank == 1) {
      return (*this)(i);
    } else {
      Lmad<Rank - 1> row{{}, {}, static_cast<std::int64_t>(i) * stride(0)};
      for (int k = 1; k < Rank; ++k) {
        row.extents[k - 1] = extent(k);
        row.strides[k - 1] = stride(k);
      }
      return relaid(row);
    }
  }

 private:
  T* data_ = nullptr;
  Lmad<Rank> lmad_;
};

/// A row-major view of the memory at `data`. Elements that are arrays of a fixed size become
/// further axes.
template <class T, std::integral... I>
  requires(sizeof...(I) > 0)
constexpr auto view(T* data, I... extents) {
  using Inner = memory::Nesting<T>;
  constexpr int rank = int{sizeof...(I)} + Inner::rank;
  std::array<std::int64_t, rank> shape{static_cast<std::int64_t>(extents)...};
  for (int k = 0; k < Inner::rank; ++k) shape[sizeof...(I) + k] = Inner::extent(k);
  using Result = View<typename Inner::Element, rank>;
  if constexpr (Inner::rank == 0)
    return Result(data, Lmad<rank>::row_major(shape));
  else
    return Result(reinterpret_cast<typename Inner::Element*>(data), Lmad<rank>::row_major(shape));
}

/// A view with any strides, counted in elements.
template <class T, std::size_t Rank>
constexpr View<T, Rank> strided_view(T* data, const std::int64_t (&extents)[Rank],
                                     const std::int64_t (&strides)[Rank]) {
  memory::checked_count(extents, Rank);
  return {data, {std::to_array(extents), std::to_array(strides)}};
}

template <class T, int Rank>
constexpr View<T, Rank> view(View<T, Rank> already) {
  return already;
}

/// A view of a contiguous range.
template <class Range>
  requires memory::Contiguous<std::remove_reference_t<Range>>
constexpr auto view(Range&& range) {
  static_assert(std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<Range>,
                "weft: a view of a temporary would dangle; name the container first, or pass it "
                "to the operation as it is");
  return view(std::data(range), std::size(range));
}

namespace memory {

/// A view of the part of each element that `member` picks.
template <class T, int Rank, class Pick>
auto view_of_part(View<T, Rank> whole, const Pick& member) {
  using Part = std::remove_reference_t<decltype(member(*whole.data()))>;
  static_assert(sizeof(T) % sizeof(Part) == 0,
                "weft: a field's size must divide its struct's; remove the packing attribute");
  Lmad<Rank> lmad = whole.lmad();
  for (std::int64_t& stride : lmad.strides) stride *= std::int64_t{sizeof(T) / sizeof(Part)};
  return View<Part, Rank>(whole.size() > 0 ? &member(*whole.data()) : nullptr, lmad);
}

}  // namespace memory

/// A view of one field of each struct.
template <class Structs, class Field, class Struct>
auto view(Structs&& structs, Field Struct::* field) {
  return memory::view_of_part(view(static_cast<Structs&&>(structs)),
                              [field](auto& element) -> auto& { return element.*field; });
}

}  // namespace weft
