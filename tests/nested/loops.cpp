// loop and loop_while.
#include "support/support.hpp"

using namespace support;

TEST_CASE("loop passes its index and a tuple of state, whose fields change together") {
  constexpr auto fibonacci = weft::fn([](auto n) {
    return weft::loop(n, std::tuple{0, 1, 0}, [](auto i, auto state) {
      auto [a, b, index_total] = state;
      return std::tuple{b, a + b, index_total + i};
    });
  });
  on_every_target([&](auto target) {
    CHECK(fibonacci(target, 0) == std::tuple{0, 1, 0});
    CHECK(fibonacci(target, 1) == std::tuple{1, 1, 0});
    CHECK(fibonacci(target, 10) == std::tuple{55, 89, 45});
  });
}

TEST_CASE("loops inside a map take a different number of steps for each element") {
  constexpr auto diverge = weft::fn([](auto starts) {
    return weft::map(
        [](auto start) {
          auto collatz = weft::loop_while(
              std::tuple{start, 0}, [](auto state) { return std::get<0>(state) != 1; },
              [](auto state) {
                auto [x, steps] = state;
                return std::tuple{weft::select(x % 2 == 0, x / 2, 3 * x + 1), steps + 1};
              });
          auto digits = weft::loop(start % 7, start, [](auto i, auto x) { return 10 * x + i; });
          return std::tuple{std::get<1>(collatz), digits};
        },
        starts);
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto starts = random_integers<Index>(n, 1, 26);
    Longs step_counts(n), appended = starts;
    for (Index k = 0; k < n; ++k) {
      for (Index x = starts[k]; x != 1; x = x % 2 == 0 ? x / 2 : 3 * x + 1) ++step_counts[k];
      for (Index i = 0; i < starts[k] % 7; ++i) appended[k] = 10 * appended[k] + i;
    }
    on_targets_for(10 * n, [&](auto target) {
      const auto [steps, digits] = diverge(target, starts);
      CHECK(same(steps, step_counts));
      CHECK(same(digits, appended));
    });
  }
}

TEST_CASE("each step of a time loop reads only the step before") {
  constexpr auto wave = weft::fn([](auto start, auto steps) {
    return weft::loop(steps, std::tuple{start, start}, [](auto, auto state) {
      auto [previous, current] = state;
      return std::tuple{current, weft::rotate(-1, current) + weft::rotate(1, current) - previous};
    });
  });
  for (Index n : sizes) {
    const auto start = random_integers(n, -9, 9);
    Ints previous = start, current = start;
    for (int steps = 0; steps <= 4; ++steps) {
      CAPTURE(n, steps);
      on_targets_for(n, [&](auto target) {
        const auto [before_last, last] = wave(target, start, steps);
        CHECK(same(before_last, previous));
        CHECK(same(last, current));
      });
      const auto next = [&](Index i) {
        return current[(i + n - 1) % n] + current[(i + 1) % n] - previous[i];
      };
      previous = std::exchange(current, tabulated(n, next));
    }
  }
}

TEST_CASE("loop state may grow and shrink") {
  constexpr auto primes_below = weft::fn([](auto n) {
    auto candidates = 2 + weft::iota(n - 2);
    auto sieved = weft::loop_while(
        std::tuple{weft::slice(candidates, 0, 0), candidates},
        [](auto state) { return weft::length(std::get<1>(state)) > 0; },
        [](auto state) {
          auto [primes, rest] = state;
          auto prime = rest[0];
          return std::tuple{weft::concat(primes, weft::array(prime)),
                            weft::filter([&](auto x) { return x % prime != 0; }, rest)};
        });
    return std::get<0>(sieved);
  });
  on_every_target([&](auto target) {
    CHECK(same(primes_below(target, 2), {}));
    CHECK(same(primes_below(target, 40), {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37}));
  });
}

TEST_CASE("each row of a map may loop over an array until a reduction of it says stop") {
  constexpr auto halve_until_small = weft::fn([](auto a) {
    return weft::map(
        [](auto row) {
          return weft::loop_while(
              row, [](auto xs) { return weft::any(xs > 9); }, [](auto xs) { return xs / 2; });
        },
        a);
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    auto xs = random_integers(rows * columns, 0, 999);
    for (Index k = 0; k < rows * columns; ++k) xs[k] >>= k / columns % 8;
    Ints expected = xs;
    for (Index i = 0; i < rows; ++i) {
      const std::span row(expected.data() + i * columns, columns);
      while (std::any_of(row.begin(), row.end(), [](int x) { return x > 9; })) {
        for (int& x : row) x /= 2;
      }
    }
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(same(halve_until_small(target, weft::view(xs.data(), rows, columns)), {rows, columns},
                 expected));
    });
  }
}
