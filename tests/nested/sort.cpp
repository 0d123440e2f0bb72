// sort and sort_by.
#include <cstring>

#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto sorted = weft::fn([](auto xs) { return weft::sort(xs); });

}  // namespace

TEST_CASE("sort orders signed integers over their whole range") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs =
        random_integers(n, std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
    Ints expected = xs;
    std::sort(expected.begin(), expected.end());
    on_targets_for(10 * n, [&](auto target) { CHECK(same(sorted(target, xs), expected)); });
  }
}

TEST_CASE("sort puts NaN of either sign last, and treats the two zeros as equal") {
  on_every_target([&](auto target) {
    CHECK(same(sorted(target, Floats{2, not_a_number, -inf, -not_a_number, inf, -1.5f, 1e-40f, -3}),
               {-inf, -3, -1.5f, 1e-40f, 2, inf, not_a_number, not_a_number}));

    const auto zeros = sorted(target, Floats{0.f, -0.f, 0.f});
    CHECK(same(tabulated(3, [&](Index i) { return int{std::signbit(zeros(i))}; }), {0, 1, 0}));
  });
}

TEST_CASE("sort handles keys that crowd together, and keeps the order of zeros among many") {
  const Index n = 400'009;
  const auto small = random_integers<std::int64_t>(n, -3, 3);
  const auto shifts = random_integers<std::int64_t>(n, 0, 200);
  const auto xs = tabulated(n, [&](Index i) {
    if (i % 1000 == 0) return i % 3000 == 0 ? 1e300 : -0.0;
    return i % 2 ? 1 + std::ldexp(double(i * small[i]), -52)
                 : std::ldexp(double(small[i]), -int(shifts[i]));
  });
  auto order = tabulated(n, [](Index i) { return i; });
  std::ranges::sort(order, {}, [&](Index i) { return std::pair{xs[i], i}; });
  const auto expected = tabulated(n, [&](Index i) { return xs[order[i]]; });
  on_targets_for(10 * n, [&](auto target) {
    const auto got = sorted(target, xs);
    CHECK(std::memcmp(got.data(), expected.data(), n * sizeof(double)) == 0);
  });
}

TEST_CASE("sort_by is stable") {
  constexpr auto order_of = weft::fn([](auto keys) {
    return weft::sort_by([&](auto i) { return -keys[i]; }, weft::iota(weft::length(keys)));
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto keys = random_integers<double>(n, -20, 20);
    auto expected = tabulated(n, [](Index i) { return i; });
    std::ranges::sort(expected, {}, [&](Index i) { return std::pair{-keys[i], i}; });
    on_targets_for(10 * n, [&](auto target) { CHECK(same(order_of(target, keys), expected)); });
  }
}

TEST_CASE("sort works on each row of a matrix") {
  constexpr auto sort_rows =
      weft::fn([](auto a) { return weft::map([](auto row) { return weft::sort(row); }, a); });
  for (const auto [rows, columns] : {Shape{3, 5}, Shape{500, 9}, Shape{2, 5000}}) {
    CAPTURE(rows, columns);
    const auto xs = random_integers<std::int16_t>(rows * columns, -30000, 30000);
    auto expected = xs;
    for (Index i = 0; i < rows; ++i)
      std::sort(expected.begin() + i * columns, expected.begin() + (i + 1) * columns);
    on_targets_for(10 * rows * columns, [&](auto target) {
      CHECK(
          same(sort_rows(target, weft::view(xs.data(), rows, columns)), {rows, columns}, expected));
    });
  }
}
