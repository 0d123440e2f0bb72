// scatter and scatter_unique.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto scatter = weft::fn(
    [](auto dest, auto indices, auto values) { return weft::scatter(dest, indices, values); });

}  // namespace

TEST_CASE("scatter drops indices that are out of range, and the later of two writes wins") {
  for (Index n : sizes) {
    for (Index cells : {Index{0}, Index{7}, n}) {
      CAPTURE(n, cells);
      const Ints dest(cells, -1);
      const auto indices = random_integers<Index>(n, -3, cells + 3, 1);
      const auto values = random_integers(n, 0, 1'000'000, 2);
      Ints expected = dest;
      for (Index i = 0; i < n; ++i) {
        if (indices[i] >= 0 && indices[i] < cells) expected[indices[i]] = values[i];
      }
      on_targets_for(n, [&](auto target) {
        CHECK(same(scatter(target, dest, indices, values), expected));
        CHECK(same(dest, Ints(cells, -1)));
      });
    }
  }
}

TEST_CASE("a scatter of one element still checks its index") {
  constexpr auto write_seven = weft::fn([](auto dest, auto index) {
    return weft::scatter(dest, weft::array(index), weft::array(7));
  });
  on_every_target([&](auto target) {
    for (Index index : {Index{0}, Index{-1}, Index{1}, Index{1} << 32}) {
      CAPTURE(index);
      const int expected = index == 0 ? 7 : 42;
      CHECK(same(write_seven(target, Ints{42}, index), {expected}));
      CHECK(same(scatter(target, Ints{42}, Longs{index}, Ints{7}), {expected}));
    }
  });
}

TEST_CASE("scatter needs as many values as indices") {
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>(
        [&] { return scatter(target, Ints{0, 0}, Longs{0, 1}, Ints{5}); }));
  });
}

TEST_CASE("the later write wins whole, whether it is a tuple or a row") {
  constexpr auto stamp = weft::fn([](auto indices) {
    auto times = weft::iota(weft::length(indices));
    auto rows = weft::map([](auto time) { return time + weft::iota(5); }, times);
    return std::tuple{weft::scatter(weft::replicate(3, std::tuple{0, 0.0}), indices,
                                    weft::zip(times, times * 0.5)),
                      weft::scatter(weft::replicate(3, weft::iota(5)), indices, rows)};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto indices = random_integers(n, 0, 2);
    Longs last(3, 0);
    for (Index i = 0; i < n; ++i) last[indices[i]] = i;
    on_targets_for(n, [&](auto target) {
      const auto [pairs, rows] = stamp(target, indices);
      CHECK(same(std::get<0>(pairs), last));
      CHECK(same(std::get<1>(pairs),
                 tabulated(3, [&](Index k) { return static_cast<double>(last[k]) / 2; })));
      CHECK(same(rows, {3, 5}, tabulated(3, 5, [&](Index k, Index j) { return last[k] + j; })));
    });
  }
}

TEST_CASE("scatter checks a tuple of indices axis by axis, and takes a scalar for its values") {
  constexpr auto mark = weft::fn([](auto grid, auto rows, auto columns) {
    return weft::scatter(grid, weft::zip(rows, columns), 9);
  });
  const weft::Array<int, 2> grid(2, 3);
  on_every_target([&](auto target) {
    CHECK(same(mark(target, grid, Ints{0, 0, 1, 1, 2}, Ints{1, 3, -1, 2, -2}), {2, 3},
               {0, 9, 0, 0, 0, 9}));
  });
}

TEST_CASE("scatter_unique inverts a permutation") {
  constexpr auto invert = weft::fn([](auto order) {
    auto n = weft::length(order);
    return weft::scatter_unique(weft::replicate(n, Index{-1}), order, weft::iota(n));
  });
  for (Index n : sizes) {
    CAPTURE(n);
    auto order = tabulated(n, [](Index i) { return i; });
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    Longs expected(n);
    for (Index i = 0; i < n; ++i) expected[order[i]] = i;
    on_targets_for(n, [&](auto target) { CHECK(same(invert(target, order), expected)); });
  }
  on_every_target([&](auto target) { CHECK(same(invert(target, Longs{2, 7, -1}), {-1, -1, 0})); });
}

TEST_CASE("a scan fuses into the scatter after it") {
  constexpr auto mark_ends = weft::fn([](auto dest, auto lengths, auto values) {
    return weft::scatter(dest, weft::scan(weft::plus, 0, lengths), values);
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const Ints dest(n, -1);
    const auto lengths = random_integers<Index>(n, 0, 2, 1);
    const auto values = random_integers(n, 0, 1000, 2);
    Ints expected = dest;
    for (Index i = 0, end = 0; i < n; ++i) {
      end += lengths[i];
      if (end < n) expected[end] = values[i];
    }
    on_targets_for(
        n, [&](auto target) { CHECK(same(mark_ends(target, dest, lengths, values), expected)); });
  }

  const Ints values(5000);
  const Longs indices(5000);
  const auto fused = mark_ends.explain(values, indices, values);
  const auto alone = scatter.explain(values, indices, values);
  CHECK(fused.kernels() == alone.kernels());
  CHECK(fused.temporaries() == 0);
}
