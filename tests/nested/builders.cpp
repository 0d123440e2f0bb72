// Operations that make arrays: iota, replicate, tabulate, array, concat, rotate, gather, zip and
// unzip.
#include "support/support.hpp"

using namespace support;

TEST_CASE("iota counts from zero and replicate repeats a scalar or an array") {
  constexpr auto build = weft::fn([](auto n, auto x) {
    return std::tuple{weft::iota(n), weft::replicate(n, x),
                      weft::replicate(n, weft::array(x, x + 1, 0))};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      const auto [counted, repeated, rows] = build(target, n, 2.5f);
      CHECK(has_type<weft::Array<std::int64_t>>(counted));
      CHECK(same(counted, tabulated(n, [](Index i) { return i; })));
      CHECK(same(repeated, Floats(n, 2.5f)));
      CHECK(same(rows, {n, 3},
                 tabulated(n, 3, [](Index, Index j) { return std::array{2.5f, 3.5f, 0.f}[j]; })));
    });
  }
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return build(target, Index{-4321}, 0.f); }, {"-4321"}));
  });
}

TEST_CASE("tabulate takes one size and one index for each axis") {
  constexpr auto grids = weft::fn([](auto n, auto m) {
    return std::tuple{
        weft::tabulate(n, [](auto i) { return i * i; }),
        weft::tabulate(n, m, [](auto i, auto j) { return 7 * i - j; }),
        weft::tabulate(n, 2, m, [](auto i, auto j, auto k) { return i + 1000 * j + 3 * k; })};
  });
  for (const auto [n, m] : shapes) {
    CAPTURE(n, m);
    on_targets_for(n * m, [&](auto target) {
      const auto [line, plane, box] = grids(target, n, m);
      CHECK(same(line, tabulated(n, [](Index i) { return i * i; })));
      CHECK(same(plane, {n, m}, tabulated(n, m, [](Index i, Index j) { return 7 * i - j; })));
      CHECK(same(box, {n, 2, m}, tabulated(2 * n, m, [](Index ij, Index k) {
                   return ij / 2 + ij % 2 * 1000 + 3 * k;
                 })));
    });
  }
}

TEST_CASE("a size that overflows is a ShapeError") {
  constexpr auto square =
      weft::fn([](auto n) { return weft::replicate(n, weft::replicate(n, 1.0)); });
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return square(target, Index{1} << 32); }));
    CHECK(same(square(target, Index{2}), {2, 2}, {1, 1, 1, 1}));
  });
}

TEST_CASE("array stacks arrays of one length") {
  constexpr auto stack = weft::fn([](auto xs, auto ys) { return weft::array(xs, ys, xs + ys); });
  on_every_target([&](auto target) {
    CHECK(same(stack(target, Ints{1, 2}, Ints{30, 40}), {3, 2}, {1, 2, 30, 40, 31, 42}));
    CHECK(raises<weft::ShapeError>([&] { return stack(target, Ints{1, 2}, Ints{3}); }));
  });
}

TEST_CASE("concat joins arrays of any lengths") {
  constexpr auto join = weft::fn([](auto xs, auto ys) { return weft::concat(xs, -ys) + 1; });
  for (Index n : sizes) {
    for (Index m : {0, 3, 257}) {
      CAPTURE(n, m);
      const auto xs = random_integers(n, 0, 999, 1);
      const auto ys = random_integers(m, 0, 999, 2);
      const auto expected =
          tabulated(n + m, [&](Index i) { return 1 + (i < n ? xs[i] : -ys[i - n]); });
      on_targets_for(n, [&](auto target) { CHECK(same(join(target, xs, ys), expected)); });
    }
  }
}

TEST_CASE("rotate moves elements left by any amount") {
  constexpr auto rotate = weft::fn([](auto amount, auto xs) { return weft::rotate(amount, xs); });
  for (Index n : sizes) {
    const auto xs = random_integers(n, 0, 999);
    for (Index amount : {Index{0}, Index{1}, Index{-1}, n, 3 * n + 5, -2 * n - 7}) {
      CAPTURE(n, amount);
      const auto expected = tabulated(n, [&](Index i) { return xs[((i + amount) % n + n) % n]; });
      on_targets_for(n, [&](auto target) { CHECK(same(rotate(target, amount, xs), expected)); });
    }
  }
}

TEST_CASE("concat and rotate work along either axis of a matrix") {
  constexpr auto rearrange = weft::fn([](auto a, auto b) {
    return std::tuple{weft::concat(a, a), weft::concat<1>(a, b), weft::rotate(1, a),
                      weft::rotate<1>(1, a)};
  });
  const Ints xs{1, 2, 3, 4, 5, 6};
  const auto a = weft::view(xs.data(), 2, 3);
  on_every_target([&](auto target) {
    const auto [taller, wider, rotated_up, rotated_left] =
        rearrange(target, a, weft::view(xs.data(), 2, 1));
    CHECK(same(taller, {4, 3}, {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6}));
    CHECK(same(wider, {2, 4}, {1, 2, 3, 1, 4, 5, 6, 2}));
    CHECK(same(rotated_up, {2, 3}, {4, 5, 6, 1, 2, 3}));
    CHECK(same(rotated_left, {2, 3}, {2, 3, 1, 5, 6, 4}));
    CHECK(raises<weft::ShapeError>(
        [&] { return rearrange(target, a, weft::view(xs.data(), 3, 1)); }));
  });
}

TEST_CASE("gather reads at every index, and each must be in range") {
  constexpr auto gather = weft::fn([](auto xs, auto indices) { return weft::gather(xs, indices); });
  const auto table = random_reals(1234, -1, 1);
  for (Index n : sizes) {
    CAPTURE(n);
    auto indices = random_integers<Index>(n, 0, 1233);
    const auto expected = tabulated(n, [&](Index i) { return table[indices[i]]; });
    on_targets_for(n, [&](auto target) { CHECK(same(gather(target, table, indices), expected)); });

    indices.push_back(0);
    for (Index bad : {Index{-1}, Index{1234}, Index{1} << 32}) {
      indices.back() = bad;
      on_targets_for(n, [&](auto target) {
        CHECK(raises<weft::IndexError>([&] { return gather(target, table, indices); },
                                       {std::to_string(bad), "1234"}));
      });
    }
  }
  on_every_target([&](auto target) {
    CHECK(same(gather(target, Floats{}, Longs{}), {}));
    CHECK(raises<weft::IndexError>([&] { return gather(target, Floats{}, Longs{0}); }));
  });
}

TEST_CASE("gather picks rows with one index and cells with two") {
  constexpr auto pick = weft::fn([](auto grid, auto rows, auto columns) {
    return std::tuple{weft::gather(grid, rows), weft::gather(grid, weft::zip(rows, columns))};
  });
  const Ints xs{1, 2, 3, 4, 5, 6};
  const auto grid = weft::view(xs.data(), 2, 3);
  on_every_target([&](auto target) {
    const auto [rows, cells] = pick(target, grid, Ints{1, 0, 1}, Ints{0, 2, 2});
    CHECK(same(rows, {3, 3}, {4, 5, 6, 1, 2, 3, 4, 5, 6}));
    CHECK(same(cells, {4, 3, 6}));
    CHECK(raises<weft::IndexError>([&] { return pick(target, grid, Ints{0}, Ints{3}); }));
  });
}

TEST_CASE("unzip undoes zip, which needs equal lengths") {
  constexpr auto swap = weft::fn([](auto xs, auto ys) {
    auto [first, second] = weft::unzip(weft::zip(xs, ys));
    return std::tuple{second, first};
  });
  on_every_target([&](auto target) {
    const auto [floats, ints] = swap(target, Ints{1, 2}, Floats{0.5f, 1.5f});
    CHECK(same(floats, {0.5f, 1.5f}));
    CHECK(same(ints, {1, 2}));
    CHECK(raises<weft::ShapeError>([&] { return swap(target, Ints{1, 2}, Floats{0.5f}); }));
  });
}
