// Indexing, slicing and rearranging inside a function, and strided arguments.
#include "support/support.hpp"

using namespace support;

TEST_CASE("indexing reads rows and cells and checks each axis") {
  constexpr auto look_up = weft::fn([](auto grid, auto i, auto j) {
    return std::tuple{grid[i], grid(i, j), grid[i][j], weft::length(grid), weft::extent(grid, 1)};
  });
  const Ints xs{1, 2, 3, 4, 5, 6};
  const auto grid = weft::view(xs.data(), 2, 3);
  on_every_target([&](auto target) {
    const auto [row, cell, cell_of_row, rows, columns] = look_up(target, grid, 1, 2);
    CHECK(same(row, {4, 5, 6}));
    CHECK(cell == 6);
    CHECK(cell_of_row == 6);
    CHECK(has_type<std::int64_t>(rows));
    CHECK(rows == 2);
    CHECK(columns == 3);
    CHECK(raises<weft::IndexError>([&] { return look_up(target, grid, 0, 3); }));
    CHECK(raises<weft::IndexError>([&] { return look_up(target, grid, 1, -1); }));
    CHECK(raises<weft::IndexError>([&] { return look_up(target, grid, 2, 0); }));
  });
}

TEST_CASE("slice takes any step but zero, within the array") {
  constexpr auto slice = weft::fn(
      [](auto xs, auto start, auto stop, auto step) { return weft::slice(xs, start, stop, step); });
  const Ints z{10, 11, 12, 13, 14, 15, 16};
  on_every_target([&](auto target) {
    CHECK(same(slice(target, z, 0, 7, 1), z));
    CHECK(same(slice(target, z, 0, 7, 3), {10, 13, 16}));
    CHECK(same(slice(target, z, 6, 2, -1), {16, 15, 14, 13}));
    CHECK(same(slice(target, z, 7, 7, 1), {}));
    CHECK(raises<weft::ShapeError>([&] { return slice(target, z, 1, 6, 0); }));
    CHECK(raises<weft::IndexError>([&] { return slice(target, z, 2, 8, 1); }));
    CHECK(raises<weft::IndexError>([&] { return slice(target, z, -1, 3, 1); }));
    CHECK(raises<weft::IndexError>([&] { return slice(target, z, 7, 2, -1); }));
  });
}

TEST_CASE("a run-time flag picks between slices that run in opposite directions") {
  constexpr auto pick = weft::fn([](auto z, auto forwards) {
    return weft::cond(
        forwards, [&] { return weft::slice(z, 1, 6, 2); },
        [&] { return weft::slice(z, 5, 0, -2); });
  });
  const Ints z{10, 11, 12, 13, 14, 15, 16};
  on_every_target([&](auto target) {
    CHECK(same(pick(target, z, true), {11, 13, 15}));
    CHECK(same(pick(target, z, false), {15, 13, 11}));
  });
}

TEST_CASE("a matrix can be transposed, reversed, flattened, reshaped and sliced") {
  constexpr auto rearrange = weft::fn([](auto a) {
    auto rows = weft::length(a);
    auto columns = weft::extent(a, 1);
    return std::tuple{weft::transpose(a), weft::reverse(a), weft::flatten(weft::transpose(a + 1)),
                      weft::reshape(a, columns, rows), weft::slice<1>(a, 0, columns, 2)};
  });
  for (const auto [n, m] : shapes) {
    CAPTURE(n, m);
    const auto xs = random_integers(n * m, 0, 999'999);
    const auto a = [&](Index i, Index j) { return xs[i * m + j]; };
    const Index half = (m + 1) / 2;
    on_targets_for(n * m, [&](auto target) {
      const auto [transposed, reversed, flat, reshaped, sliced] =
          rearrange(target, weft::view(xs.data(), n, m));
      CHECK(same(transposed, {m, n}, tabulated(m, n, [&](Index j, Index i) { return a(i, j); })));
      CHECK(same(reversed, {n, m},
                 tabulated(n, m, [&](Index i, Index j) { return a(n - 1 - i, j); })));
      CHECK(same(flat, {n * m}, tabulated(m, n, [&](Index j, Index i) { return a(i, j) + 1; })));
      CHECK(same(reshaped, {m, n}, xs));
      CHECK(same(sliced, {n, half},
                 tabulated(n, half, [&](Index i, Index j) { return a(i, 2 * j); })));
    });
  }
}

TEST_CASE("permute reorders the axes of a reshaped array, whose size must not change") {
  constexpr auto shuffle = weft::fn([](auto xs, auto a, auto b, auto c) {
    return weft::permute<2, 0, 1>(weft::reshape(xs, a, b, c));
  });
  const Ints xs{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  on_every_target([&](auto target) {
    CHECK(same(shuffle(target, xs, 2, 3, 2), {2, 2, 3}, {0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));
    CHECK(raises<weft::ShapeError>([&] { return shuffle(target, xs, 2, 3, 3); }));
    CHECK(raises<weft::ShapeError>([&] { return shuffle(target, xs, -2, -3, 2); }));
  });
}

TEST_CASE("every combinator reads positive, negative and zero strides") {
  constexpr auto run_all = weft::fn([](auto xs) {
    return std::tuple{xs + 1, weft::sum(xs), weft::scan(weft::plus, 0, xs),
                      weft::filter([](auto x) { return x > 4; }, xs),
                      weft::reduce_by_index(weft::replicate(10, 0), weft::plus, xs, 1)};
  });
  for (Index n : sizes) {
    const auto memory = random_integers(6 * n + 1, 0, 9);
    const int* middle = memory.data() + 3 * n;
    for (Index stride : {1, 3, -1, -2, 0}) {
      CAPTURE(n, stride);
      Ints successors, running, large, counts(10);
      int total = 0;
      for (Index i = 0; i < n; ++i) {
        const int x = middle[i * stride];
        successors.push_back(x + 1);
        running.push_back(total += x);
        if (x > 4) large.push_back(x);
        ++counts[x];
      }
      on_targets_for(n, [&](auto target) {
        const auto [mapped, added, scanned, kept, counted] =
            run_all(target, weft::strided_view(middle, {n}, {stride}));
        CHECK(same(mapped, successors));
        CHECK(added == total);
        CHECK(same(scanned, running));
        CHECK(same(kept, large));
        CHECK(same(counted, counts));
      });
    }
  }
}
