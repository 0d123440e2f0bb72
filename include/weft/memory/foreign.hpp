#pragma once

#include <utility>
#include <weft/memory/view.hpp>

// Views of other libraries' arrays. They are known by their members, so none of those libraries is
// included here.
namespace weft {
namespace memory {

/// What a type says of its arrays: `rank`, `row_major`, whether it `owns` its elements, its fixed
/// `extent(axis)` or -1, and how to `view` one.
template <class X>
struct Foreign;

/// The layout that an mdspan gets by default, which is row-major.
template <class X>
struct DefaultLayout {
  using type = void;
};
template <template <class...> class Span, class T, class Extents, class Layout, class Accessor>
  requires requires { typename Span<T, Extents>::layout_type; }
struct DefaultLayout<Span<T, Extents, Layout, Accessor>> {
  using type = typename Span<T, Extents>::layout_type;
};

template <MdSpan X>
struct Foreign<X> {
  using Element = typename X::element_type;
  static_assert(std::is_same_v<typename X::data_handle_type, Element*> &&
                    std::is_same_v<typename X::reference, Element&>,
                "weft: this mdspan's accessor is not a plain pointer; copy it to a weft::Array");
  static_assert(X::rank() > 0, "weft: an mdspan of rank 0 is a scalar; pass its element");

  static constexpr int rank = static_cast<int>(X::rank());
  static constexpr bool row_major =
      std::is_same_v<typename X::layout_type, typename DefaultLayout<X>::type>;
  static constexpr bool owns = false;

  static constexpr std::int64_t extent(int axis) {
    const std::size_t fixed = X::static_extent(static_cast<std::size_t>(axis));
    return fixed == std::dynamic_extent ? -1 : static_cast<std::int64_t>(fixed);
  }

  static View<Element, rank> view(const X& span) {
    if (!span.is_strided())
      throw ShapeError("this mdspan's layout has no strides; copy it to a weft::Array");
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      Lmad<rank> lmad{{static_cast<std::int64_t>(span.extent(K))...},
                      {static_cast<std::int64_t>(span.mapping().stride(K))...}};
      if (checked_count(lmad.extents.data(), rank) > 0)
        lmad.offset = static_cast<std::int64_t>(span.mapping()(typename X::index_type{K * 0}...));
      return View<Element, rank>(span.data_handle(), lmad);
    }(std::make_index_sequence<rank>{});
  }
};

template <EigenDense X>
struct Foreign<X> {
  static constexpr int rank = X::IsVectorAtCompileTime ? 1 : 2;
  static constexpr bool owns = std::is_base_of_v<typename X::PlainObject, X>;
  static constexpr bool row_major =
      rank == 1 ? X::InnerStrideAtCompileTime == 1 : owns && X::IsRowMajor != 0;

  static constexpr std::int64_t extent(int axis) {
    if (rank == 1) return X::SizeAtCompileTime;
    return axis == 0 ? std::int64_t{X::RowsAtCompileTime} : std::int64_t{X::ColsAtCompileTime};
  }

  static auto view(auto& matrix) {
    if constexpr (rank == 1)
      return strided_view(matrix.data(), {matrix.size()}, {matrix.innerStride()});
    else
      return strided_view(matrix.data(), {matrix.rows(), matrix.cols()},
                          {matrix.rowStride(), matrix.colStride()});
  }
};

}  // namespace memory

/// A view of an mdspan, or of an Eigen matrix, array, map or block. An Eigen vector has rank 1.
template <class X>
  requires memory::ForeignArray<std::remove_cvref_t<X>>
auto view(X&& array) {
  using Traits = memory::Foreign<std::remove_cvref_t<X>>;
  static_assert(std::is_lvalue_reference_v<X> || !Traits::owns,
                "weft: a view of a temporary would dangle; name the matrix first, or pass it to "
                "the operation as it is");
  return Traits::view(array);
}

}  // namespace weft
