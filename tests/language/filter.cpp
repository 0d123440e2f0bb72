// filter and partition.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto tripled_below = weft::fn([](auto xs, auto limit) {
  return weft::filter([&](auto x) { return x < limit; },
                      weft::map([](auto x) { return 3 * x; }, xs));
});

}  // namespace

TEST_CASE("filter keeps none, few, half or all of the elements, in order") {
  for (Index n : sizes) {
    const auto xs = random_integers(n, 0, 999);
    for (int limit : {0, 30, 1500, 3000}) {
      CAPTURE(n, limit);
      Ints expected;
      for (int x : xs) {
        if (3 * x < limit) expected.push_back(3 * x);
      }
      on_targets_for(n,
                     [&](auto target) { CHECK(same(tripled_below(target, xs, limit), expected)); });
    }
  }
}

TEST_CASE("a filter of a map is one kernel with no temporary") {
  const auto plan = tripled_below.explain(Ints(5000), 1);
  CHECK(plan.kernels() == 1);
  CHECK(plan.temporaries() == 0);
}

TEST_CASE("a filter's destination must have the size of what is kept") {
  on_every_target([&](auto target) {
    Ints memory{-1, -1, -1};
    const auto two = weft::view(memory.data(), 2);
    tripled_below.into(two)(target, Ints{1, 9, 2, 9}, 10);
    CHECK(same(memory, {3, 6, -1}));
    CHECK(raises<weft::ShapeError>([&] { tripled_below.into(two)(target, Ints{1, 2, 3, 9}, 10); }));
    CHECK(raises<weft::ShapeError>([&] { tripled_below.into(two)(target, Ints{1, 9, 9, 9}, 10); }));
    CHECK(memory[2] == -1);
  });
}

TEST_CASE("filter moves tuples of mixed widths together") {
  constexpr auto positives = weft::fn([](auto xs, auto tags) {
    return weft::filter([](auto entry) { return std::get<1>(entry) > 0; },
                        weft::zip(weft::iota(weft::length(xs)), xs, tags));
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_reals(n, -1, 1, 1);
    const auto tags = random_integers<std::uint8_t>(n, 0, 255, 2);
    Longs kept;
    for (Index i = 0; i < n; ++i) {
      if (xs[i] > 0) kept.push_back(i);
    }
    on_targets_for(n, [&](auto target) {
      const auto [positions, values, kept_tags] = positives(target, xs, tags);
      CHECK(same(positions, kept));
      CHECK(same(values, tabulated(std::ssize(kept), [&](Index k) { return xs[kept[k]]; })));
      CHECK(same(kept_tags, tabulated(std::ssize(kept), [&](Index k) { return tags[kept[k]]; })));
    });
  }
}

TEST_CASE("what follows a filter sees only the elements that it kept") {
  constexpr auto after_filter = weft::fn([](auto xs) {
    auto divisors = weft::filter([](auto x) { return x != 0; }, xs);
    auto quotients = 1000 / divisors;
    return std::tuple{weft::length(divisors), weft::sum(quotients), weft::reverse(quotients)};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, -2, 5);
    Ints quotients;
    for (int x : xs) {
      if (x != 0) quotients.push_back(1000 / x);
    }
    on_targets_for(n, [&](auto target) {
      const auto [count, total, reversed] = after_filter(target, xs);
      CHECK(count == std::ssize(quotients));
      CHECK(total == std::accumulate(quotients.begin(), quotients.end(), Index{0}));
      CHECK(same(reversed, Ints(quotients.rbegin(), quotients.rend())));
    });
  }
}

TEST_CASE("filter keeps whole rows") {
  constexpr auto heavy_rows = weft::fn(
      [](auto rows) { return weft::filter([](auto row) { return weft::sum(row) > 5; }, rows); });
  const Ints xs{1, 2, 3, 4, 0, 0, 9, -1};
  on_every_target([&](auto target) {
    CHECK(same(heavy_rows(target, weft::view(xs.data(), 4, 2)), {2, 2}, {3, 4, 9, -1}));
    CHECK(same(heavy_rows(target, weft::view(xs.data(), 1, 2)), {0, 2}, {}));
  });
}

TEST_CASE("partition gives the kept and the rejected elements, both in order") {
  constexpr auto split = weft::fn(
      [](auto xs, auto pivot) { return weft::partition([&](auto x) { return x < pivot; }, xs); });
  for (Index n : sizes) {
    const auto xs = random_integers(n, 0, 999);
    for (int pivot : {0, 300, 1000}) {
      CAPTURE(n, pivot);
      Ints below, above;
      for (int x : xs) (x < pivot ? below : above).push_back(x);
      on_targets_for(n, [&](auto target) {
        const auto [kept, rejected] = split(target, xs, pivot);
        CHECK(same(kept, below));
        CHECK(same(rejected, above));
      });
    }
  }
}
