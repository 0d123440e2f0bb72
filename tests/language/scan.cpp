// scan and exclusive_scan.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto running_total =
    weft::fn([](auto init, auto xs) { return weft::scan(weft::plus, init, xs); });

}  // namespace

TEST_CASE("scan is inclusive and combines its start value once") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, -1000, 1000);
    Ints expected(n);
    std::inclusive_scan(xs.begin(), xs.end(), expected.begin(), std::plus<>{}, 100);
    on_targets_for(n, [&](auto target) { CHECK(same(running_total(target, 100, xs), expected)); });
  }
}

TEST_CASE("scan may overwrite its input") {
  for (Index n : sizes) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      Ints xs(n, 1);
      running_total.into(xs)(target, 0, xs);
      CHECK(same(xs, tabulated(n, [](Index i) { return i + 1; })));
    });
  }
}

TEST_CASE("exclusive_scan begins with its start value and leaves out the last element") {
  constexpr auto before = weft::fn([](auto xs) {
    return std::tuple{weft::exclusive_scan(weft::plus, 100, xs),
                      weft::exclusive_scan(weft::max, 3, xs)};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, -5000, 5000);
    Ints totals(n), records(n);
    std::exclusive_scan(xs.begin(), xs.end(), totals.begin(), 100);
    std::exclusive_scan(xs.begin(), xs.end(), records.begin(), 3,
                        [](int a, int b) { return std::max(a, b); });
    on_targets_for(n, [&](auto target) {
      const auto [total_before, record_before] = before(target, xs);
      CHECK(same(total_before, totals));
      CHECK(same(record_before, records));
    });
  }
}

TEST_CASE("both scans keep operand order") {
  constexpr auto prefixes = weft::fn([](auto scales, auto shifts) {
    auto steps = weft::zip(scales, shifts);
    return std::tuple{weft::scan(compose, std::tuple{5, 9}, steps),
                      weft::exclusive_scan(compose, std::tuple{5, 9}, steps)};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto scales = random_integers<Index>(n, 1, 1000, 1);
    const auto shifts = random_integers<Index>(n, 0, 1000, 2);
    std::vector<Affine> states{{5, 9}};
    for (Index i = 0; i < n; ++i)
      states.push_back(compose(states.back(), Affine{scales[i], shifts[i]}));
    on_targets_for(n, [&](auto target) {
      const auto [after, before] = prefixes(target, scales, shifts);
      CHECK(same(std::get<0>(after),
                 tabulated(n, [&](Index i) { return std::get<0>(states[i + 1]); })));
      CHECK(same(std::get<1>(after),
                 tabulated(n, [&](Index i) { return std::get<1>(states[i + 1]); })));
      CHECK(
          same(std::get<1>(before), tabulated(n, [&](Index i) { return std::get<1>(states[i]); })));
    });
  }
}

TEST_CASE("a scan over flags and floats restarts at each flag") {
  constexpr auto restarting_total = weft::fn([](auto marks, auto xs) {
    auto join = [](auto left, auto right) {
      auto [left_restarts, left_total] = left;
      auto [right_restarts, right_total] = right;
      return std::tuple{left_restarts || right_restarts,
                        weft::select(right_restarts, right_total, left_total + right_total)};
    };
    return std::get<1>(
        weft::unzip(weft::scan(join, std::tuple{false, 0.f}, weft::zip(marks == 0, xs))));
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto marks = random_integers(n, 0, 200, 1);
    const auto xs =
        random_integers<float>(n, -8, 8, 2);  // Whole numbers add exactly in any grouping.
    float total = 0;
    const auto expected =
        tabulated(n, [&](Index i) { return total = xs[i] + (marks[i] == 0 ? 0 : total); });
    on_targets_for(
        n, [&](auto target) { CHECK(same(restarting_total(target, marks, xs), expected)); });
  }
}

TEST_CASE("a failure inside a scan is raised and does not hang the blocks that wait for it") {
  constexpr auto total_of_lookups = weft::fn([](auto table, auto keys) {
    return weft::scan(weft::plus, 0, weft::map([&](auto key) { return table[key]; }, keys));
  });
  const Ints table{1, 2};
  on_every_target([&](auto target) {
    Ints keys(100'000, 0);
    keys[5] = 2;
    CHECK(raises<weft::IndexError>([&] { return total_of_lookups(target, table, keys); }));
    keys[5] = 1;
    const auto totals = total_of_lookups(target, table, keys);
    CHECK(totals(99'999) == 100'001);
  });
}
