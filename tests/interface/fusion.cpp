// The shape of plans, and results that wrong fusion would change.
#include "support/support.hpp"

#include <sstream>

using namespace support;

namespace {

void check_one_pass(const auto& plan) {
  INFO(plan);
  CHECK(plan.kernels() == 1);
  CHECK(plan.temporaries() == 0);
}

// The partial sums of the first n odd numbers are the squares.
Longs odd_numbers(Index n) {
  return tabulated(n, [](Index i) { return 2 * i + 1; });
}

}  // namespace

TEST_CASE("maps fuse through builders and views") {
  constexpr auto chain = weft::fn([](auto xs) {
    auto numbered = weft::map(weft::plus, xs * 10, weft::iota(weft::length(xs)));
    return weft::slice(weft::reverse(numbered), 1, weft::length(xs)) + 100;
  });
  const Ints xs{1, 2, 3};
  on_every_target([&](auto target) { CHECK(same(chain(target, xs), {121, 110})); });
  check_one_pass(chain.explain(xs));
  check_one_pass(chain.explain(weft::seq, xs));

  std::ostringstream text;
  text << chain.explain(xs);
  CHECK(!text.str().empty());
}

TEST_CASE("loops over the same data fuse side by side") {
  constexpr auto statistics = weft::fn([](auto xs) {
    return std::tuple{weft::sum(xs), weft::sum(xs * xs), weft::maximum(xs), xs + 1};
  });
  const Ints xs{1, 5, 3};
  on_every_target([&](auto target) {
    const auto [total, squares, greatest, successors] = statistics(target, xs);
    CHECK(std::tuple{total, squares, greatest} == std::tuple{9, 35, 5});
    CHECK(same(successors, {2, 6, 4}));
  });
  check_one_pass(statistics.explain(xs));
}

TEST_CASE("a scan fuses with the maps before and after it") {
  constexpr auto around_scan =
      weft::fn([](auto xs) { return weft::scan(weft::plus, 0, 2 * xs) - xs; });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto expected = tabulated(n, [](Index i) { return 2 * (i + 1) * (i + 1) - (2 * i + 1); });
    on_targets_for(
        n, [&](auto target) { CHECK(same(around_scan(target, odd_numbers(n)), expected)); });
  }
  check_one_pass(around_scan.explain(odd_numbers(5000)));
}

TEST_CASE("a scan fuses into the reduction after it") {
  constexpr auto sum_of_sums =
      weft::fn([](auto xs) { return weft::sum(weft::scan(weft::plus, 0, xs)); });
  for (Index n : sizes) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      CHECK(sum_of_sums(target, odd_numbers(n)) == n * (n + 1) * (2 * n + 1) / 6);
    });
  }
  check_one_pass(sum_of_sums.explain(odd_numbers(5000)));
}

TEST_CASE("maps fuse into reduce_by_index") {
  constexpr auto by_last_digit = weft::fn(
      [](auto bins, auto xs) { return weft::reduce_by_index(bins, weft::plus, xs % 10, xs / 10); });
  const Ints bins(3), xs{10, 22, 30, 42, 59};
  on_every_target([&](auto target) { CHECK(same(by_last_digit(target, bins, xs), {4, 0, 6})); });
  CHECK(by_last_digit.explain(bins, xs).temporaries() == 0);
}

TEST_CASE("a loop that needs a reduction's result is a second kernel") {
  constexpr auto below_peak = weft::fn([](auto xs) { return weft::maximum(xs) - xs; });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto expected = tabulated(n, [&](Index i) { return 2 * (n - 1 - i); });
    on_targets_for(n,
                   [&](auto target) { CHECK(same(below_peak(target, odd_numbers(n)), expected)); });
  }
  const auto plan = below_peak.explain(odd_numbers(5000));
  CHECK(plan.kernels() == 2);
  CHECK(plan.temporaries() == 0);
}

TEST_CASE("a scan that is read out of order is kept whole") {
  constexpr auto look_up_sums = weft::fn(
      [](auto xs, auto indices) { return weft::gather(weft::scan(weft::plus, 0, xs), indices); });
  const Longs xs = odd_numbers(5000), indices{4999, 0, 9};
  on_every_target(
      [&](auto target) { CHECK(same(look_up_sums(target, xs, indices), {25'000'000, 1, 100})); });
  const auto plan = look_up_sums.explain(xs, indices);
  CHECK(plan.kernels() == 2);
  CHECK(plan.temporaries() == 1);
}

TEST_CASE("loops do not fuse merely because their sizes happen to match") {
  constexpr auto square_of_total = weft::fn([](auto a) {
    auto scaled = weft::map([](auto row) { return row * 10; }, a);
    auto total = weft::reduce(weft::plus, weft::replicate(weft::extent(a, 1), 0), scaled);
    return weft::map([](auto x) { return x * x; }, total);
  });
  const Ints xs{1, 2, 3, 4};
  on_every_target([&](auto target) {
    CHECK(same(square_of_total(target, weft::view(xs.data(), 2, 2)), {1600, 3600}));
  });
}
