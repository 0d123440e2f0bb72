// IEEE special values, and algebra that must not be applied to floats.
#include "support/support.hpp"

using namespace support;

TEST_CASE("no identity of the real numbers is assumed") {
  constexpr auto tempting = weft::fn([](auto xs) {
    return std::tuple{1.f / -xs,   1.f / (xs + 0.f),    xs * 0.f, xs - xs, xs == xs,
                      !(xs < 1.f), (xs + 1e10f) - 1e10f};
  });
  constexpr float nan = not_a_number;
  on_every_target([&](auto target) {
    const auto [negated, plus_zero, times_zero, minus_itself, equals_itself, not_less, absorbed] =
        tempting(target, Floats{0.f, -0.f, inf, nan, 2});
    CHECK(same(negated, {-inf, inf, 0, nan, -0.5f}));
    CHECK(same(plus_zero, {inf, inf, 0, nan, 0.5f}));
    CHECK(same(times_zero, {0, 0, nan, nan, 0}));
    CHECK(same(minus_itself, {0, 0, nan, nan, 0}));
    CHECK(same(equals_itself, {true, true, true, false, true}));
    CHECK(same(not_less, {false, false, true, true, true}));
    CHECK(same(absorbed, {0, 0, inf, nan, 0}));
  });
}

TEST_CASE("the additions of a loop are not regrouped") {
  constexpr auto add_ones =
      weft::fn([](auto x) { return weft::loop(8, x, [](auto, auto s) { return s + 1.f; }); });
  on_every_target([&](auto target) {
    CHECK(add_ones(target, 0x1p24f) == 16777216.f);
    CHECK(add_ones(target, 1.f) == 9.f);
  });
}

TEST_CASE("min and max pass NaN on from either side, and fmin and fmax do not") {
  constexpr auto choose = weft::fn([](auto a, auto b) {
    return std::tuple{weft::min(a, b), weft::max(a, b), weft::fmin(a, b), weft::fmax(a, b)};
  });
  constexpr float nan = not_a_number;
  on_every_target([&](auto target) {
    const auto [min, max, fmin, fmax] =
        choose(target, Floats{nan, 1, 2, -inf}, Floats{1, nan, 3, 1e-40f});
    CHECK(same(min, {nan, nan, 2, -inf}));
    CHECK(same(max, {nan, nan, 3, 1e-40f}));
    CHECK(same(fmin, {1, 1, 2, -inf}));
    CHECK(same(fmax, {1, 1, 3, 1e-40f}));
  });
}

TEST_CASE("floats are classified and rounded as in <cmath>") {
  constexpr auto inspect = weft::fn([](auto xs) {
    return std::tuple{
        std::tuple{weft::isnan(xs), weft::isinf(xs), weft::isfinite(xs), weft::signbit(xs)},
        std::tuple{weft::floor(xs), weft::ceil(xs), weft::trunc(xs), weft::round(xs),
                   weft::rint(xs)}};
  });
  const Floats xs{0.f,   -0.f,      0.49999997f, 0.5f, -0.5f, 1.5f,        2.5f,
                  -2.7f, 8388609.f, 1e30f,       inf,  -inf,  not_a_number};
  const auto each = [&](auto f) {
    return tabulated(std::ssize(xs), [&](Index i) { return +f(xs[i]); });
  };
  on_every_target([&](auto target) {
    const auto [classes, roundings] = inspect(target, xs);
    const auto& [nans, infinities, finites, signs] = classes;
    CHECK(same(nans, each([](float x) { return std::isnan(x); })));
    CHECK(same(infinities, each([](float x) { return std::isinf(x); })));
    CHECK(same(finites, each([](float x) { return std::isfinite(x); })));
    CHECK(same(signs, each([](float x) { return std::signbit(x); })));
    const auto& [floors, ceilings, truncated, away_from_zero, to_even] = roundings;
    CHECK(same(floors, each([](float x) { return std::floor(x); })));
    CHECK(same(ceilings, each([](float x) { return std::ceil(x); })));
    CHECK(same(truncated, each([](float x) { return std::trunc(x); })));
    CHECK(same(away_from_zero, each([](float x) { return std::round(x); })));
    CHECK(same(to_even, each([](float x) { return std::rint(x); })));
  });
}
