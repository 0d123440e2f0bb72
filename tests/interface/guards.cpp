// select, &&, || and cond: what is not chosen raises nothing.
#include "support/support.hpp"

using namespace support;

TEST_CASE("select, && and || guard what only the unchosen side uses") {
  constexpr auto guarded = weft::fn([](auto table, auto keys) {
    return weft::map(
        [&](auto k) {
          auto inside = k >= 0 && k < weft::length(table);
          return std::tuple{weft::select(k != 0, 100 / k, -1), weft::select(inside, table[k], -1),
                            inside && table[k] > 15, k == 0 || 100 % k == 0};
        },
        keys);
  });
  const Ints table{10, 20, 30};
  for (Index n : sizes) {
    CAPTURE(n);
    auto keys = random_integers(n, -3, 6);
    if (n > 0) keys.back() = 2'000'000'000;
    const auto each = [&](auto f) {
      return tabulated(n, [&](Index i) { return int{f(keys[i])}; });
    };
    on_targets_for(n, [&](auto target) {
      const auto [quotients, entries, large, divides] = guarded(target, table, keys);
      CHECK(same(quotients, each([](int k) { return k != 0 ? 100 / k : -1; })));
      CHECK(same(entries, each([&](int k) { return k >= 0 && k < 3 ? table[k] : -1; })));
      CHECK(same(large, each([](int k) { return k == 1 || k == 2; })));
      CHECK(same(divides, each([](int k) { return k == 0 || 100 % k == 0; })));
    });
  }
}

TEST_CASE("select over whole arrays guards each element, and the chosen side still fails") {
  constexpr auto divide_where = weft::fn(
      [](auto wanted, auto divisors) { return weft::select(wanted != 0, 12 / divisors, 0); });
  on_every_target([&](auto target) {
    CHECK(same(divide_where(target, Ints{1, 0, 1}, Ints{3, 0, 4}), {4, 0, 3}));
    CHECK(raises<weft::ArithmeticError>(
        [&] { return divide_where(target, Ints{1, 1, 1}, Ints{3, 0, 4}); }));
  });
}

TEST_CASE("a guard does not cover a value that is also used outside it") {
  constexpr auto used_twice = weft::fn([](auto a, auto b) {
    auto quotient = a / b;
    return weft::select(b != 0, quotient, 0) + quotient;
  });
  on_every_target([&](auto target) {
    CHECK(used_twice(target, 6, 2) == 6);
    CHECK(raises<weft::ArithmeticError>([&] { return used_twice(target, 6, 0); }));
  });
}

TEST_CASE("select chooses tuples field by field and guards a whole reduction") {
  constexpr auto summary = weft::fn([](auto xs, auto d) {
    return weft::select(d != 0 && weft::length(xs) > 0, std::tuple{weft::sum(xs / d), xs[0]},
                        std::tuple{-1, -2});
  });
  on_every_target([&](auto target) {
    CHECK(summary(target, Ints{4, 6}, 2) == std::tuple{5, 4});
    CHECK(summary(target, Ints{4, 6}, 0) == std::tuple{-1, -2});
    CHECK(summary(target, Ints{}, 2) == std::tuple{-1, -2});
  });
}

TEST_CASE("the sides of a cond may differ in size, and only the chosen one is built") {
  constexpr auto count_or_copy = weft::fn([](auto counting, auto n, auto xs) {
    return weft::cond(counting, [&] { return weft::iota(n); }, [&] { return xs + xs[0]; });
  });
  on_every_target([&](auto target) {
    CHECK(same(count_or_copy(target, true, Index{3}, Longs{}), {0, 1, 2}));
    CHECK(same(count_or_copy(target, false, Index{-1}, Longs{5, 6}), {10, 11}));
    CHECK(same(count_or_copy(target, false, Index{1} << 50, Longs{5}), {10}));
    CHECK(
        raises<weft::IndexError>([&] { return count_or_copy(target, false, Index{3}, Longs{}); }));
  });
}

TEST_CASE("cond spends no time on the unchosen side") {
  // On an odd number the countdown would pass zero and never end.
  constexpr auto halve_evens = weft::fn([](auto xs) {
    return weft::map(
        [](auto x) {
          auto count_down = [&] {
            return std::get<1>(weft::loop_while(
                std::tuple{x, 0}, [](auto state) { return std::get<0>(state) != 0; },
                [](auto state) {
                  return std::tuple{std::get<0>(state) - 2, std::get<1>(state) + 1};
                }));
          };
          return weft::cond(x % 2 == 0, count_down, [&] { return -x; });
        },
        xs);
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, 0, 20);
    const auto expected =
        tabulated(n, [&](Index i) { return xs[i] % 2 == 0 ? xs[i] / 2 : -xs[i]; });
    on_targets_for(n, [&](auto target) { CHECK(same(halve_evens(target, xs), expected)); });
  }
}

TEST_CASE("the body of an empty map or loop raises nothing, even where it is invariant") {
  constexpr auto unreached = weft::fn([](auto xs, auto steps, auto d) {
    return std::tuple{weft::map([&](auto x) { return x + 10 / d; }, xs),
                      weft::loop(steps, 1, [&](auto, auto s) { return s + 20 / d; })};
  });
  on_every_target([&](auto target) {
    const auto [mapped, looped] = unreached(target, Ints{}, 0, 0);
    CHECK(same(mapped, {}));
    CHECK(looped == 1);
    CHECK(raises<weft::ArithmeticError>([&] { return unreached(target, Ints{1}, 0, 0); }));
    CHECK(raises<weft::ArithmeticError>([&] { return unreached(target, Ints{}, 1, 0); }));
  });
}
