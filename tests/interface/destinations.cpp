// into and assign: existing memory, of any layout, that may overlap the inputs.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto twice_plus = weft::fn([](auto xs, auto ys) { return 2 * xs + ys; });

}  // namespace

TEST_CASE("assign may overwrite an operand element by element") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers<float>(n, -99, 99, 1);
    const auto original = random_integers<float>(n, -99, 99, 2);
    const auto expected = tabulated(n, [&](Index i) { return 2 * xs[i] + original[i]; });
    on_targets_for(n, [&](auto target) {
      Floats ys = original;
      weft::assign(target, ys, 2.f * weft::view(xs) + weft::view(ys));
      CHECK(same(ys, expected));
    });
  }
}

TEST_CASE("a destination may overlap the inputs in any way") {
  for (Index n : sizes) {
    const auto original = random_integers(2 * n + 2, -1000, 1000);
    // The input is n elements from 1 on. The destination is shifted, reversed, spread or the same.
    const std::pair<Index, Index> placements[] = {{0, 1}, {2, 1}, {n, -1}, {1, 2}, {1, 1}};
    for (const auto& [start, stride] : placements) {
      CAPTURE(n, start, stride);
      Ints expected = original;
      for (Index i = 0; i < n; ++i) expected[start + i * stride] = 3 * original[1 + i];
      on_targets_for(n, [&](auto target) {
        Ints memory = original;
        const auto input = weft::view(memory.data() + 1, n);
        twice_plus.into(weft::strided_view(memory.data() + start, {n}, {stride}))(target, input,
                                                                                  input);
        CHECK(same(memory, expected));
      });
    }
  }
}

TEST_CASE("a producer reads the old values of what its consumer overwrites") {
  constexpr auto add_previous = weft::fn([](auto a) {
    auto n = weft::length(a);
    return weft::scatter(a, weft::iota(n),
                         weft::tabulate(n, [&](auto i) { return a[i] + a[(i + n - 1) % n]; }));
  });
  on_every_target([&](auto target) {
    Ints a{5, 7, 11, 13};
    add_previous.into(a)(target, a);
    CHECK(same(a, {18, 12, 18, 24}));
  });
  on_compiled_targets([&](auto target) {
    Ints ones(300'007, 1);
    add_previous.into(ones)(target, ones);
    CHECK(same(ones, Ints(300'007, 2)));
  });
}

TEST_CASE("two destinations may take each other's inputs, and one element may feed them all") {
  constexpr auto exchange = weft::fn([](auto xs, auto ys) { return std::tuple{ys, xs + xs[0]}; });
  for (Index n : {1, 17, 300'007}) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      Ints xs(n, 1), ys(n, 50);
      exchange.into(xs, ys)(target, xs, ys);
      CHECK(same(xs, Ints(n, 50)));
      CHECK(same(ys, Ints(n, 2)));
    });
  }
}

TEST_CASE("a destination must have the result's shape and must not overlap itself") {
  const Ints three{1, 2, 3};
  on_every_target([&](auto target) {
    Ints memory(4, -1);
    const auto one_cell = weft::strided_view(memory.data(), {3}, {0});
    CHECK(raises<weft::ShapeError>([&] { twice_plus.into(memory)(target, three, three); }));
    CHECK(raises<weft::ShapeError>([&] { twice_plus.into(one_cell)(target, three, three); }));
    CHECK(same(memory, Ints(4, -1)));
  });
}

TEST_CASE("assigning a view copies any layout to any layout") {
  for (const auto [n, m] : shapes) {
    CAPTURE(n, m);
    const auto xs = random_integers(n * m, 0, 999'999);
    const auto source = weft::view(xs.data(), n, m);
    on_targets_for(n * m, [&](auto target) {
      weft::Array<int, 2> turned(m, n);
      weft::assign(target, turned, weft::transpose(source));
      CHECK(same(turned, tabulated(m, n, [&](Index j, Index i) { return xs[i * m + j]; })));

      weft::assign(target, weft::transpose(weft::reverse(turned)), source);
      CHECK(same(turned, tabulated(m, n, [&](Index j, Index i) { return xs[i * m + m - 1 - j]; })));
    });
  }
}

TEST_CASE("assigning a view checks its destination and allows overlap") {
  Ints xs{1, 2, 3, 4, 5, 6, 7, 8, 9};
  const auto square = weft::view(xs.data(), 3, 3);
  weft::assign(square, weft::transpose(square));
  CHECK(same(xs, {1, 4, 7, 2, 5, 8, 3, 6, 9}));

  const weft::Array<int, 2> zeros(2, 3);
  CHECK(raises<weft::ShapeError>([&] { weft::assign(weft::view(xs.data(), 3, 2), zeros); }));
  CHECK(raises<weft::ShapeError>(
      [&] { weft::assign(weft::strided_view(xs.data(), {2, 3}, {2, 1}), zeros); }));

  // The rows interleave but share no cell.
  weft::assign(weft::strided_view(xs.data(), {2, 3}, {3, 2}), zeros);
  CHECK(same(xs, {0, 4, 0, 0, 0, 0, 3, 0, 9}));
}
