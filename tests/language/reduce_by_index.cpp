// reduce_by_index: histograms with any operator.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto count =
    weft::fn([](auto bins, auto keys) { return weft::reduce_by_index(bins, weft::plus, keys, 1); });

// Few enough for registers, for fast private copies, and too many for either.
constexpr std::array<Index, 4> bin_counts{0, 3, 256, 100'003};

}  // namespace

TEST_CASE("reduce_by_index counts keys and drops those out of range") {
  for (Index n : sizes) {
    for (Index bin_count : bin_counts) {
      CAPTURE(n, bin_count);
      const auto bins = random_integers(bin_count, 0, 9, 1);
      const auto keys = random_integers(n, -2, bin_count + 1, 2);
      Ints expected = bins;
      for (int key : keys) {
        if (key >= 0 && key < bin_count) ++expected[key];
      }
      on_targets_for(n + bin_count,
                     [&](auto target) { CHECK(same(count(target, bins, keys), expected)); });
    }
  }
}

TEST_CASE("reduce_by_index combines each bin's old value once") {
  on_every_target([&](auto target) {
    CHECK(same(count(target, Ints{100}, Ints(1000, 0)), {1100}));
    CHECK(same(count(target, Ints{6, 7}, Ints{}), {6, 7}));

    Ints bins{100, 200};
    count.into(bins)(target, bins, Ints{1, 1, 0});
    CHECK(same(bins, {101, 202}));
  });
}

TEST_CASE("reduce_by_index takes floats, other operators and narrow keys") {
  constexpr auto summarise = weft::fn([](auto keys, auto xs) {
    return std::tuple{weft::reduce_by_index(weft::replicate(200, 0.f), weft::plus, keys, xs),
                      weft::reduce_by_index(weft::replicate(200, -3.f), weft::max, keys, xs),
                      weft::reduce_by_index(weft::replicate(200, std::tuple{0, 0.0}), weft::plus,
                                            keys, weft::zip(keys, xs))};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto keys = random_integers<std::uint8_t>(n, 0, 255, 1);
    const auto xs =
        random_integers<float>(n, -500, 500, 2);  // Whole numbers add exactly in any order.
    Floats totals(200, 0), peaks(200, -3);
    Ints key_totals(200, 0);
    for (Index i = 0; i < n; ++i) {
      if (keys[i] >= 200) continue;
      totals[keys[i]] += xs[i];
      peaks[keys[i]] = std::max(peaks[keys[i]], xs[i]);
      key_totals[keys[i]] += keys[i];
    }
    on_targets_for(n, [&](auto target) {
      const auto [added, highest, pairs] = summarise(target, keys, xs);
      CHECK(same(added, totals));
      CHECK(same(highest, peaks));
      CHECK(same(std::get<0>(pairs), key_totals));
      CHECK(same(std::get<1>(pairs), totals));
    });
  }
}

TEST_CASE("reduce_by_index keeps input order for an operator that does not commute") {
  constexpr auto compose_by_key = weft::fn([](auto bin_count, auto keys, auto scales, auto shifts) {
    return weft::reduce_by_index(weft::replicate(bin_count, Affine{5, 9}), compose, keys,
                                 weft::zip(scales, shifts));
  });
  for (Index n : sizes) {
    for (Index bin_count : bin_counts) {
      CAPTURE(n, bin_count);
      const auto keys = random_integers(n, 0, bin_count, 1);
      const auto scales = random_integers<Index>(n, 1, 1000, 2);
      const auto shifts = random_integers<Index>(n, 0, 1000, 3);
      std::vector<Affine> bins(bin_count, {5, 9});
      for (Index i = 0; i < n; ++i) {
        if (keys[i] < bin_count)
          bins[keys[i]] = compose(bins[keys[i]], Affine{scales[i], shifts[i]});
      }
      on_targets_for(n + bin_count, [&](auto target) {
        const auto [scale, shift] = compose_by_key(target, bin_count, keys, scales, shifts);
        CHECK(same(scale, tabulated(bin_count, [&](Index b) { return std::get<0>(bins[b]); })));
        CHECK(same(shift, tabulated(bin_count, [&](Index b) { return std::get<1>(bins[b]); })));
      });
    }
  }
}

TEST_CASE("reduce_by_index checks a tuple of indices axis by axis") {
  constexpr auto count_cells = weft::fn([](auto grid, auto rows, auto columns) {
    return weft::reduce_by_index(grid, weft::plus, weft::zip(rows, columns), 1);
  });
  const weft::Array<int, 2> grid(2, 3);
  on_every_target([&](auto target) {
    CHECK(same(count_cells(target, grid, Ints{0, 0, 1, 1, 0}, Ints{2, 3, -1, 0, 2}), {2, 3},
               {0, 0, 2, 1, 0, 0}));
  });
}

TEST_CASE("reduce_by_index adds whole rows") {
  constexpr auto add_by_key = weft::fn([](auto keys, auto rows) {
    auto zeros = weft::replicate(4, weft::replicate(weft::extent(rows, 1), 0));
    return weft::reduce_by_index(zeros, weft::plus, keys, rows);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto keys = random_integers(rows, 0, 4, 1);
    const auto xs = random_integers(rows * columns, -99, 99, 2);
    Ints expected(4 * columns);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < columns && keys[i] < 4; ++j)
        expected[keys[i] * columns + j] += xs[i * columns + j];
    }
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(same(add_by_key(target, keys, weft::view(xs.data(), rows, columns)), {4, columns},
                 expected));
    });
  }
}
