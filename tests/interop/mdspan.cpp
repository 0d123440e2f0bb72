#if __has_include(<mdspan>) && __cplusplus > 202002L
#include <mdspan>
namespace md = std;
#else
#include <cuda/std/mdspan>
namespace md = cuda::std;
#endif

#include "support/support.hpp"

using namespace support;

namespace {

using Extents = md::dextents<int, 2>;

// Rows of 3 that are 4 apart, after a margin; or, if not `strided`, a claim to be something else.
struct Padded {
  template <class E>
  struct mapping : md::layout_stride::mapping<E> {
    using layout_type = Padded;
    bool strided;

    explicit mapping(bool is)
        : md::layout_stride::mapping<E>(E(2, 3), md::array{4, 1}), strided(is) {}
    int operator()(int i, int j) const { return 1 + 4 * i + j; }
    int required_span_size() const { return 8; }
    bool is_strided() const { return strided; }
  };
};

constexpr auto row_sums = weft::fn([](auto rows) { return weft::sum(rows, weft::axis<1>); });

}  // namespace

TEST_CASE("an mdspan in any strided layout is an argument, in place") {
  Ints cells{0, 1, 2, 3, 4, 5, 6, 7};
  const md::mdspan<int, Extents> right(cells.data(), 2, 3);
  const md::mdspan<const int, Extents, md::layout_left> left(cells.data(), 2, 3);
  const md::mdspan strided(cells.data(),
                           md::layout_stride::mapping(Extents(2, 2), md::array{1, 5}));
  const md::mdspan<int, Extents, Padded> padded(cells.data(), Padded::mapping<Extents>(true));
  CHECK(same(row_sums(right), {3, 12}));
  CHECK(same(row_sums(left), {6, 9}));
  CHECK(same(row_sums(weft::view(strided)), {5, 7}));
  CHECK(same(row_sums(weft::view(padded)), {6, 18}));
  CHECK(&weft::view(left)(1, 2) == &cells[5]);

  const md::mdspan<int, Extents, Padded> other(cells.data(), Padded::mapping<Extents>(false));
  CHECK(raises<weft::ShapeError>([&] { return weft::view(other); }, {"no strides"}));
}

TEST_CASE("an mdspan is a destination, and its type's layout reaches the compiler") {
  using Fixed = md::mdspan<int, md::extents<int, md::dynamic_extent, 3>>;
  using Traits = weft::memory::Foreign<Fixed>;
  STATIC_REQUIRE((Traits::row_major && Traits::extent(0) == -1 && Traits::extent(1) == 3));

  Ints cells{0, 1, 2, 3, 4, 5};
  weft::assign(md::mdspan<int, Extents, md::layout_left>(cells.data(), 2, 3),
               Fixed(cells.data(), 2));
  CHECK(cells == Ints{0, 3, 1, 4, 2, 5});
}
