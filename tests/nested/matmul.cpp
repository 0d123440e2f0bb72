// Matrix products, from the library and written out.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto from_library = weft::fn([](auto a, auto b) { return weft::matmul(a, b); });

constexpr auto written_out = weft::fn([](auto a, auto b) {
  return weft::map(
      [&](auto row) {
        return weft::map([&](auto column) { return weft::reduce(weft::plus, 0, row * column); },
                         weft::transpose(b));
      },
      a);
});

}  // namespace

TEST_CASE("matrix products match three plain loops at every shape") {
  const std::array<Index, 3> problems[] = {{0, 3, 2},    {2, 0, 3},      {1, 1, 1},
                                           {3, 5, 7},    {65, 33, 47},   {2, 20011, 3},
                                           {5000, 3, 2}, {130, 257, 129}};
  for (const auto& [n, k, m] : problems) {
    CAPTURE(n, k, m);
    // Whole numbers multiply and add exactly in any grouping.
    const auto a = random_integers<float>(n * k, -4, 4, 1);
    const auto b = random_integers<float>(k * m, -4, 4, 2);
    const auto b_by_columns = tabulated(m, k, [&](Index j, Index p) { return b[p * m + j]; });
    const auto expected = tabulated(n, m, [&](Index i, Index j) {
      float total = 0;
      for (Index p = 0; p < k; ++p) total += a[i * k + p] * b[p * m + j];
      return total;
    });
    const auto left = weft::view(a.data(), n, k);
    on_targets_for(n * k * m, [&](auto target) {
      CHECK(same(from_library(target, left, weft::view(b.data(), k, m)), {n, m}, expected));
      CHECK(same(from_library(target, left, weft::transpose(weft::view(b_by_columns.data(), m, k))),
                 {n, m}, expected));
      CHECK(same(written_out(target, left, weft::view(b.data(), k, m)), {n, m}, expected));
    });
  }
}

TEST_CASE("the inner sizes of a matrix product must agree") {
  const weft::Array<float, 2> a(2, 1234), b(4321, 2);
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return from_library(target, a, b); }, {"1234", "4321"}));
    CHECK(raises<weft::ShapeError>([&] { return written_out(target, a, b); }, {"1234", "4321"}));
  });
}

TEST_CASE("a matrix product never stores its terms") {
  const weft::Array<float, 2> a(1024, 1024);
  const auto plan = written_out.explain(a, a);
  CHECK(plan.kernels() == 1);
  CHECK(plan.temporaries() == 0);
}
