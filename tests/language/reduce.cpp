// reduce: its start value, operand order and accumulator type.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto add_up =
    weft::fn([](auto init, auto xs) { return weft::reduce(weft::plus, init, xs); });

constexpr auto compose_all = weft::fn([](auto init, auto scales, auto shifts) {
  return weft::reduce(compose, init, weft::zip(scales, shifts));
});

}  // namespace

TEST_CASE("reduce combines its start value exactly once") {
  on_every_target([&](auto target) { CHECK(add_up(target, 100, Ints{3, 4, 5}) == 112); });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, -1000, 1000);
    on_targets_for(n, [&](auto target) {
      CHECK(add_up(target, 77, xs) == std::accumulate(xs.begin(), xs.end(), 77));
    });
  }
}

TEST_CASE("reduce keeps operand order, with its start value on the left") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto scales = random_integers<Index>(n, 1, 1000, 1);
    const auto shifts = random_integers<Index>(n, 0, 1000, 2);
    const Affine init{5, 9};
    Affine expected = init;
    for (Index i = 0; i < n; ++i) expected = compose(expected, Affine{scales[i], shifts[i]});
    on_targets_for(
        n, [&](auto target) { CHECK(compose_all(target, init, scales, shifts) == expected); });
  }
}

TEST_CASE("reduce keeps operand order across blocks") {
  const std::pair<Index, Affine> known[] = {{127, {545761, 636378}},
                                            {128, {637280, 909258}},
                                            {257, {740081, 684893}},
                                            {5000, {590057, 145014}}};
  for (const auto& [n, expected] : known) {
    CAPTURE(n);
    const Longs scales(n, 3);
    const auto shifts = tabulated(n, [](Index i) { return i; });
    on_every_target([&](auto target) {
      CHECK(compose_all(target, affine_identity, scales, shifts) == expected);
    });
  }
}

TEST_CASE("reduce takes named operators, standard function objects and lambdas") {
  constexpr auto fold = weft::fn([](auto xs) {
    return std::tuple{
        weft::reduce(weft::min, 500u, xs),
        weft::reduce(weft::max, 500u, xs),
        weft::reduce(weft::multiplies, 1u, xs | 1u),
        weft::reduce(std::plus<>{}, 0u, xs),
        weft::reduce(std::bit_xor<>{}, 0u, xs),
        weft::reduce(weft::commutative([](auto a, auto b) { return a + b + a * b; }), 0u, xs * 2u),
        weft::reduce([](auto, auto b) { return b; }, 42u, xs)};
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers<unsigned>(n, 0, 1'000'000);
    unsigned least = 500, greatest = 500, product = 1, total = 0, parity = 0, growth = 0, last = 42;
    for (unsigned x : xs) {
      least = std::min(least, x);
      greatest = std::max(greatest, x);
      product *= x | 1;
      total += x;
      parity ^= x;
      growth += 2 * x + growth * 2 * x;
      last = x;
    }
    on_targets_for(n, [&](auto target) {
      CHECK(fold(target, xs) == std::tuple{least, greatest, product, total, parity, growth, last});
    });
  }
}

TEST_CASE("the named operators work on tuples field by field") {
  constexpr auto corners = weft::fn([](auto xs, auto ys) {
    auto points = weft::zip(xs, ys);
    return std::tuple{weft::reduce(weft::min, points[0], points),
                      weft::reduce(weft::max, points[0], points),
                      weft::reduce(weft::plus, std::tuple{0, 0}, points),
                      weft::reduce(weft::multiplies, std::tuple{1, 1}, points)};
  });
  on_every_target([&](auto target) {
    const auto [low, high, total, product] = corners(target, Ints{3, 1, 2}, Floats{0.5f, 4, -2});
    CHECK(low == std::tuple{1, -2.f});
    CHECK(high == std::tuple{3, 4.f});
    CHECK(total == std::tuple{6, 2.5f});
    CHECK(product == std::tuple{6, -4.f});
  });
}

TEST_CASE("an accumulator takes the common type with what flows into it") {
  constexpr auto totals = weft::fn([](auto floats, auto ints) {
    return std::tuple{
        weft::reduce(weft::plus, 0, floats), weft::reduce(weft::plus, 0.5, ints),
        weft::scan(weft::plus, 0, floats),
        weft::reduce_by_index(weft::replicate(2, 0), weft::plus, ints, floats),
        weft::loop(weft::length(floats), 0, [&](auto i, auto total) { return total + floats[i]; })};
  });
  on_every_target([&](auto target) {
    const auto [of_floats, of_ints, running, bins, looped] =
        totals(target, Floats{0.25f, 0.5f, 1}, Ints{1, 0, 1});
    CHECK(has_type<float>(of_floats));
    CHECK(has_type<double>(of_ints));
    CHECK(of_floats == 1.75f);
    CHECK(of_ints == 2.5);
    CHECK(same(running, Floats{0.25f, 0.75f, 1.75f}));
    CHECK(same(bins, Floats{0.5f, 1.25f}));
    CHECK(looped == 1.75f);
  });
}

TEST_CASE("a start value that the accumulator cannot hold is an error") {
  const std::vector<unsigned> xs{1, 2};
  on_every_target([&](auto target) {
    const auto add_from = [&](int init) {
      return weft::eval(target, weft::reduce(weft::plus, init, xs));
    };
    CHECK(add_from(1) == 4u);
    CHECK(raises<weft::Error>([&] { return add_from(-1); }));
  });
}

TEST_CASE("the reference interpreter rejects an operator that is not associative") {
  constexpr auto subtract_all =
      weft::fn([](auto xs) { return weft::reduce(std::minus<>{}, 0, xs); });
  CHECK(raises<weft::Error>([&] { return subtract_all(weft::reference, Ints{1, 2, 4, 8, 16}); },
                            {"associative"}));
  CHECK(subtract_all(weft::reference, Ints{0, 0, 0, 0}) == 0);
}
