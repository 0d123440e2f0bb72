// Nests whose inner sizes depend on the data: segments, flat_map and their kin.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto segment_sums = weft::fn([](auto offsets, auto xs) {
  return weft::map([](auto row) { return weft::sum(row); }, weft::segments(offsets, xs));
});

// No rows, empty rows, many short rows, a few long ones, and one huge row among tiny ones.
std::vector<Ints> row_lengths() {
  Ints skewed = random_integers(20011, 0, 2);
  skewed[777] = 300'007;
  return {{},
          {0, 0, 0},
          {0, 3, 0, 0, 4, 0},
          random_integers(257, 0, 17),
          random_integers(9, 0, 20011),
          skewed};
}

Ints offsets_of(const Ints& lengths) {
  Ints offsets{0};
  for (int length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

}  // namespace

TEST_CASE("segments cuts rows to map over") {
  for (const Ints& lengths : row_lengths()) {
    const Ints offsets = offsets_of(lengths);
    CAPTURE(lengths.size(), offsets.back());
    const auto xs = random_integers(offsets.back(), -1000, 1000);
    const auto expected = tabulated(std::ssize(lengths), [&](Index i) {
      return std::accumulate(xs.begin() + offsets[i], xs.begin() + offsets[i + 1], Index{0});
    });
    on_targets_for(offsets.back(),
                   [&](auto target) { CHECK(same(segment_sums(target, offsets, xs), expected)); });
  }
}

TEST_CASE("offsets must not decrease or leave the array, but need not cover it") {
  const Ints xs{1, 2, 4, 8, 16};
  on_every_target([&](auto target) {
    CHECK(same(segment_sums(target, Ints{1, 3, 4}, xs), {6, 8}));
    for (const Ints& offsets :
         {Ints{0, 3, 2, 5}, Ints{0, 2, 6}, Ints{-1, 2, 5}, Ints{0, 2'000'000'000, 5}, Ints{}}) {
      CAPTURE(offsets);
      CHECK(raises<weft::ShapeError>([&] { return segment_sums(target, offsets, xs); }));
    }
  });
}

TEST_CASE("segments can be indexed, with offsets of any integer type") {
  constexpr auto one_row = weft::fn([](auto offsets, auto xs, auto i) {
    auto rows = weft::segments(offsets, xs);
    return std::tuple{rows[i], weft::length(rows)};
  });
  const std::vector<std::uint8_t> offsets{0, 2, 2, 5};
  const Ints xs{1, 2, 3, 4, 5};
  on_every_target([&](auto target) {
    const auto [row, count] = one_row(target, offsets, xs, 2);
    CHECK(same(row, {3, 4, 5}));
    CHECK(count == 3);
    CHECK(same(std::get<0>(one_row(target, offsets, xs, 1)), {}));
    CHECK(raises<weft::IndexError>([&] { return one_row(target, offsets, xs, 3); }));
  });
}

TEST_CASE("reductions and scans of segments keep operand order and restart at each row") {
  constexpr auto compose_segments = weft::fn([](auto offsets, auto scales, auto shifts) {
    auto rows = weft::segments(offsets, weft::zip(scales, shifts));
    return std::tuple{
        weft::map([](auto row) { return weft::reduce(compose, Affine{5, 9}, row); }, rows),
        weft::flat_map([](auto row) { return weft::scan(compose, Affine{5, 9}, row); }, rows)};
  });
  for (const Ints& lengths : row_lengths()) {
    const Ints offsets = offsets_of(lengths);
    CAPTURE(lengths.size(), offsets.back());
    const auto scales = random_integers<Index>(offsets.back(), 1, 1000, 1);
    const auto shifts = random_integers<Index>(offsets.back(), 0, 1000, 2);
    Longs final_shifts, running_shifts;
    for (Index i = 0; i < std::ssize(lengths); ++i) {
      Affine state{5, 9};
      for (Index k = offsets[i]; k < offsets[i + 1]; ++k) {
        state = compose(state, Affine{scales[k], shifts[k]});
        running_shifts.push_back(std::get<1>(state));
      }
      final_shifts.push_back(std::get<1>(state));
    }
    on_targets_for(offsets.back(), [&](auto target) {
      const auto [reduced, scanned] = compose_segments(target, offsets, scales, shifts);
      CHECK(same(std::get<1>(reduced), final_shifts));
      CHECK(same(std::get<1>(scanned), running_shifts));
    });
  }
}

TEST_CASE("an inner size may depend on the outer element") {
  constexpr auto sums_of_squares = weft::fn([](auto ks) {
    return weft::map(
        [](auto k) { return weft::sum(weft::map([](auto i) { return i * i; }, weft::iota(k))); },
        ks);
  });
  on_every_target([&](auto target) {
    CHECK(same(sums_of_squares(target, Ints{0, 3, 0, 0, 4, 0}), {0, 5, 0, 0, 14, 0}));
    CHECK(raises<weft::ShapeError>([&] { return sums_of_squares(target, Ints{2, -1, 2}); }));
  });
  for (const Ints& ks : row_lengths()) {
    CAPTURE(ks.size());
    const auto expected = tabulated(std::ssize(ks), [&](Index i) {
      const Index k = ks[i];
      return (k - 1) * k * (2 * k - 1) / 6;
    });
    on_targets_for(offsets_of(ks).back(),
                   [&](auto target) { CHECK(same(sums_of_squares(target, ks), expected)); });
  }
}

TEST_CASE("flat_map joins results of any lengths, in order") {
  constexpr auto expand = weft::fn([](auto ks) {
    return std::tuple{weft::flat_map([](auto k) { return k - weft::iota(k); }, ks),
                      weft::flat_map(
                          [](auto k) {
                            return weft::filter([&](auto i) { return (i + k) % 3 == 0; },
                                                weft::iota(k));
                          },
                          ks)};
  });
  for (const Ints& ks : row_lengths()) {
    CAPTURE(ks.size());
    Longs countdowns, thirds;
    for (int k : ks) {
      for (int i = 0; i < k; ++i) {
        countdowns.push_back(k - i);
        if ((i + k) % 3 == 0) thirds.push_back(i);
      }
    }
    on_targets_for(std::ssize(countdowns), [&](auto target) {
      const auto [mapped, filtered] = expand(target, ks);
      CHECK(same(mapped, countdowns));
      CHECK(same(filtered, thirds));
    });
  }
}

TEST_CASE("the rows of a map's result must have one length") {
  constexpr auto ranges =
      weft::fn([](auto ks) { return weft::map([](auto k) { return weft::iota(k); }, ks); });
  on_every_target([&](auto target) {
    CHECK(same(ranges(target, Ints{3, 3}), {2, 3}, {0, 1, 2, 0, 1, 2}));
    CHECK(same(ranges(target, Ints{}), {}));
    CHECK(raises<weft::ShapeError>([&] { return ranges(target, Ints{1234, 4321}); },
                                   {"1234", "4321"}));
  });
}

TEST_CASE("a filter inside a map gives each row an array of its own size") {
  constexpr auto middle_positives = weft::fn([](auto a) {
    return weft::map(
        [](auto row) {
          auto positives = weft::filter([](auto x) { return x > 0; }, row);
          auto count = weft::length(positives);
          return weft::select(count > 0, positives[count / 2], -1);
        },
        a);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_integers(rows * columns, -1000, 1000);
    const auto expected = tabulated(rows, [&](Index i) {
      Ints positives(xs.begin() + i * columns, xs.begin() + (i + 1) * columns);
      std::erase_if(positives, [](int x) { return x <= 0; });
      return positives.empty() ? -1 : positives[positives.size() / 2];
    });
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(same(middle_positives(target, weft::view(xs.data(), rows, columns)), expected));
    });
  }
}
