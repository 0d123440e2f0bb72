// Regular nests of parallel operations, at tall, square and wide shapes.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto row_sums =
    weft::fn([](auto a) { return weft::map([](auto row) { return weft::sum(row); }, a); });

}  // namespace

TEST_CASE("a reduction in a map works whichever axis is contiguous") {
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_integers(rows * columns, -1000, 1000);
    const auto a = weft::view(xs.data(), rows, columns);
    Longs of_rows(rows), of_columns(columns), of_even_columns(rows);
    for (Index k = 0; k < rows * columns; ++k) {
      of_rows[k / columns] += xs[k];
      of_columns[k % columns] += xs[k];
      if (k % columns % 2 == 0) of_even_columns[k / columns] += xs[k];
    }
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(same(row_sums(target, a), of_rows));
      CHECK(same(row_sums(target, weft::transpose(a)), of_columns));
      CHECK(same(row_sums(target, weft::slice<1>(a, 0, columns, 2)), of_even_columns));
    });
  }
}

TEST_CASE("the rows of a transposed empty matrix sum to zero") {
  const weft::Array<int, 2> empty(0, 3);
  on_every_target(
      [&](auto target) { CHECK(same(row_sums(target, weft::transpose(empty)), {0, 0, 0})); });
}

TEST_CASE("a reduction in a map keeps operand order") {
  constexpr auto compose_rows = weft::fn([](auto scales, auto shifts) {
    return weft::map(
        [](auto a, auto b) { return weft::reduce(compose, affine_identity, weft::zip(a, b)); },
        scales, shifts);
  });
  on_every_target([&](auto target) {
    const Longs scales{2, 3, 1, 1, 2, 5}, shifts{1, 0, 5, 4, 2, 1};
    const auto [scale, shift] =
        compose_rows(target, weft::view(scales.data(), 2, 3), weft::view(shifts.data(), 2, 3));
    CHECK(same(scale, {6, 10}));
    CHECK(same(shift, {8, 51}));
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto scales = random_integers<Index>(rows * columns, 1, 1000, 1);
    const auto shifts = random_integers<Index>(rows * columns, 0, 1000, 2);
    std::vector<Affine> expected(rows, affine_identity);
    for (Index k = 0; k < rows * columns; ++k) {
      expected[k / columns] = compose(expected[k / columns], Affine{scales[k], shifts[k]});
    }
    on_targets_for(rows * columns, [&](auto target) {
      const auto [scale, shift] = compose_rows(target, weft::view(scales.data(), rows, columns),
                                               weft::view(shifts.data(), rows, columns));
      CHECK(same(scale, tabulated(rows, [&](Index i) { return std::get<0>(expected[i]); })));
      CHECK(same(shift, tabulated(rows, [&](Index i) { return std::get<1>(expected[i]); })));
    });
  }
}

TEST_CASE("a row's reductions feed a map over the same row") {
  constexpr auto normalise = weft::fn([](auto signals) {
    return weft::map(
        [](auto s) {
          auto lo = weft::minimum(s);
          auto range = weft::maximum(s) - lo;
          return weft::map([&](auto x) { return weft::select(range == 0.f, x, (x - lo) / range); },
                           s);
        },
        signals);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_reals(rows * columns, -50, 50);
    Floats expected = xs;
    for (Index i = 0; i < rows && columns > 1; ++i) {
      const std::span row(expected.data() + i * columns, columns);
      const auto [lo, hi] = std::ranges::minmax(row);
      for (float& x : row) x = (x - lo) / (hi - lo);
    }
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(close_to(normalise(target, weft::view(xs.data(), rows, columns)), expected, 1e-6));
    });
  }
}

TEST_CASE("a scan in a map restarts at each row, and a row's temporary can be read in any order") {
  constexpr auto scan_rows = weft::fn([](auto a) {
    return weft::map(
        [](auto row) {
          auto running = weft::scan(weft::plus, 7, row);
          return std::tuple{running, weft::reverse(running) - row};
        },
        a);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_integers(rows * columns, -1000, 1000);
    int total = 0;
    const auto totals = tabulated(rows, columns, [&](Index i, Index j) {
      return total = (j == 0 ? 7 : total) + xs[i * columns + j];
    });
    const auto mirrored = tabulated(rows, columns, [&](Index i, Index j) {
      return totals[(i + 1) * columns - 1 - j] - xs[i * columns + j];
    });
    on_targets_for(rows * columns, [&](auto target) {
      const auto [running, mixed] = scan_rows(target, weft::view(xs.data(), rows, columns));
      CHECK(same(running, {rows, columns}, totals));
      CHECK(same(mixed, {rows, columns}, mirrored));
    });
  }
}

TEST_CASE("indexed writes in a map stay within their own row") {
  constexpr auto per_row = weft::fn([](auto a) {
    return weft::map(
        [](auto keys) {
          return std::tuple{
              weft::reduce_by_index(weft::replicate(4, 0), weft::plus, keys, 1),
              weft::scatter(weft::replicate(4, Index{-1}), keys, weft::iota(weft::length(keys)))};
        },
        a);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto keys = random_integers(rows * columns, -1, 4);
    Longs counts(rows * 4, 0), last_seen(rows * 4, -1);
    for (Index k = 0; k < rows * columns; ++k) {
      if (keys[k] < 0 || keys[k] >= 4) continue;
      ++counts[k / columns * 4 + keys[k]];
      last_seen[k / columns * 4 + keys[k]] = k % columns;
    }
    on_targets_for(rows * columns, [&](auto target) {
      const auto [counted, scattered] = per_row(target, weft::view(keys.data(), rows, columns));
      CHECK(same(counted, {rows, 4}, counts));
      CHECK(same(scattered, {rows, 4}, last_seen));
    });
  }
}

TEST_CASE("reduce and scan take whole rows as elements") {
  constexpr auto down_columns = weft::fn([](auto a) {
    auto ones = weft::replicate(weft::extent(a, 1), 1);
    auto add_rows = [](auto upper, auto lower) { return weft::map(weft::plus, upper, lower); };
    return std::tuple{weft::reduce(add_rows, ones, a), weft::scan(weft::plus, ones, a)};
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_integers(rows * columns, -1000, 1000);
    Ints totals(columns, 1);
    const auto running = tabulated(
        rows, columns, [&](Index i, Index j) { return totals[j] += xs[i * columns + j]; });
    on_targets_for(rows * columns, [&](auto target) {
      const auto [reduced, scanned] = down_columns(target, weft::view(xs.data(), rows, columns));
      CHECK(same(reduced, totals));
      CHECK(same(scanned, {rows, columns}, running));
    });
  }
}

TEST_CASE("a nest three deep uses values from every level") {
  constexpr auto nearest_centres = weft::fn([](auto points, auto centres) {
    return weft::map(
        [&](auto point) {
          return weft::argmin(weft::map(
              [&](auto centre) { return weft::sum(weft::abs(point - centre)); }, centres));
        },
        points);
  });
  const std::array<Index, 3> problems[] = {
      {5, 4, 3}, {5000, 7, 2}, {3, 5000, 2}, {2, 3, 20011}, {33, 65, 17}};
  for (const auto& [n, k, d] : problems) {
    CAPTURE(n, k, d);
    const auto points = random_integers(n * d, -99, 99, 1);
    const auto centres = random_integers(k * d, -99, 99, 2);
    const auto expected = tabulated(n, [&](Index i) {
      Longs distances(k);
      for (Index c = 0; c < k * d; ++c)
        distances[c / d] += std::abs(points[i * d + c % d] - centres[c]);
      return std::min_element(distances.begin(), distances.end()) - distances.begin();
    });
    on_targets_for(n * k * d, [&](auto target) {
      CHECK(same(nearest_centres(target, weft::view(points.data(), n, d),
                                 weft::view(centres.data(), k, d)),
                 expected));
    });
  }
}

TEST_CASE("a stencil reads its neighbours only where they exist") {
  constexpr auto laplacian = weft::fn([](auto a) {
    auto n = weft::extent(a, 0);
    auto m = weft::extent(a, 1);
    return weft::tabulate(n, m, [&](auto i, auto j) {
      auto inside = i > 0 && j > 0 && i < n - 1 && j < m - 1;
      return weft::select(inside,
                          a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1) - 4 * a(i, j), 0);
    });
  });
  for (const auto [n, m] : shapes) {
    CAPTURE(n, m);
    const auto xs = random_integers(n * m, -1000, 1000);
    const auto expected = tabulated(n, m, [&](Index i, Index j) {
      const Index k = i * m + j;
      if (i == 0 || j == 0 || i == n - 1 || j == m - 1) return 0;
      return xs[k - m] + xs[k + m] + xs[k - 1] + xs[k + 1] - 4 * xs[k];
    });
    on_targets_for(n * m, [&](auto target) {
      CHECK(same(laplacian(target, weft::view(xs.data(), n, m)), {n, m}, expected));
    });
  }
}

TEST_CASE("a scan over rows whose values come from scans of their own") {
  constexpr auto program = weft::fn([](auto rows) {
    auto peak = [](auto row) { return weft::maximum(weft::scan(weft::plus, 0, row)); };
    return weft::scan(weft::plus, 0, weft::map(peak, rows));
  });
  constexpr Index rows = 5003, columns = 40;
  const auto xs = random_integers(rows * columns, -9, 9);
  int total = 0;
  const auto expected = tabulated(rows, [&](Index i) {
    int sum = 0, peak = std::numeric_limits<int>::min();
    for (Index j = 0; j < columns; ++j) peak = std::max(peak, sum += xs[i * columns + j]);
    return total += peak;
  });
  on_compiled_targets([&](auto target) {
    CHECK(same(program(target, weft::view(xs.data(), rows, columns)), expected));
  });
}

TEST_CASE("a loop may count or copy a value that was made outside it") {
  constexpr auto program = weft::fn([](auto xs, auto k) {
    auto count = weft::sum(weft::map([&](auto) { return weft::cast<Index>(k > 0); }, xs));
    return std::tuple{count, weft::replicate(2, weft::replicate(k + 4, xs[k]))};
  });
  on_every_target([&](auto target) {
    const auto [count, copies] = program(target, Ints{4, 5, 6, 7, 8}, 1);
    CHECK(count == 5);
    CHECK(same(copies, Ints(10, 5)));
  });
}
