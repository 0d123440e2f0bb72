// sum, product, minimum, maximum, all, any, argmin, argmax and dot.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto extremes = weft::fn([](auto xs) {
  return std::tuple{weft::minimum(xs), weft::maximum(xs), weft::argmin(xs), weft::argmax(xs)};
});

}  // namespace

TEST_CASE("the extremes of an array are found, at the lowest index of a tie") {
  for (Index n : sizes) {
    if (n == 0) continue;
    CAPTURE(n);
    const auto xs = random_integers(n, -3000, 3000);
    const Floats floats(xs.begin(), xs.end());
    const Index lowest = std::min_element(xs.begin(), xs.end()) - xs.begin();
    const Index highest = std::max_element(xs.begin(), xs.end()) - xs.begin();
    on_targets_for(n, [&](auto target) {
      CHECK(extremes(target, xs) == std::tuple{xs[lowest], xs[highest], lowest, highest});
      CHECK(extremes(target, floats) ==
            std::tuple{floats[lowest], floats[highest], lowest, highest});
    });
  }
}

TEST_CASE("an empty array is told apart from one that holds only the type's limit") {
  constexpr int lowest = std::numeric_limits<int>::min();
  constexpr int highest = std::numeric_limits<int>::max();
  on_every_target([&](auto target) {
    CHECK(extremes(target, Ints{}) == std::tuple{highest, lowest, -1, -1});
    CHECK(extremes(target, Floats{}) == std::tuple{inf, -inf, -1, -1});
    CHECK(extremes(target, Ints(40, highest)) == std::tuple{highest, highest, 0, 0});
    CHECK(extremes(target, Floats(40, -inf)) == std::tuple{-inf, -inf, 0, 0});
  });
}

TEST_CASE("minimum and maximum pass NaN on, wherever it is") {
  std::vector<Floats> inputs{{not_a_number, -3, not_a_number, -8}};
  for (Index position : {0, 16, 2500, 4999}) {
    inputs.push_back(random_reals(5000, -1, 1));
    inputs.back()[position] = not_a_number;
  }
  on_every_target([&](auto target) {
    for (const Floats& xs : inputs) {
      const auto result = extremes(target, xs);
      CHECK(std::isnan(std::get<0>(result)));
      CHECK(std::isnan(std::get<1>(result)));
    }
  });
}

TEST_CASE("sum and product widen integers and bool to 64 bits") {
  constexpr auto widen = weft::fn([](auto ints, auto bytes) {
    return std::tuple{weft::sum(ints), weft::product(ints), weft::sum(bytes),
                      weft::sum(bytes > 100)};
  });
  on_every_target([&](auto target) {
    const auto [total, product, of_bytes, of_flags] =
        widen(target, Ints{2'000'000'000, 2'000'000'000}, std::vector<std::uint8_t>(1000, 255));
    CHECK(total == 4'000'000'000);
    CHECK(product == 4'000'000'000'000'000'000);
    CHECK(of_bytes == 255'000);
    CHECK(of_flags == 1000);
    STATIC_REQUIRE(sizeof(of_bytes) == 8);
    STATIC_REQUIRE(sizeof(of_flags) == 8);
    CHECK(widen(target, Ints{}, std::vector<std::uint8_t>{}) == std::tuple{0, 1, 0u, 0u});
  });
}

TEST_CASE("all and any notice a single element") {
  constexpr auto quantify =
      weft::fn([](auto xs) { return std::tuple{weft::all(xs > 0), weft::any(xs <= 0)}; });
  for (Index n : sizes) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      Ints xs(n, 1);
      CHECK(quantify(target, xs) == std::tuple{true, false});
      xs.push_back(0);
      CHECK(quantify(target, xs) == std::tuple{false, true});
    });
  }
}

TEST_CASE("dot multiplies and adds arrays of one length") {
  constexpr auto dot = weft::fn([](auto xs, auto ys) { return weft::dot(xs, ys); });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_reals<double>(n, 0, 1, 1);
    const auto ys = random_reals<double>(n, 0, 1, 2);
    const double expected = std::inner_product(xs.begin(), xs.end(), ys.begin(), 0.0);
    on_targets_for(
        n, [&](auto target) { CHECK(close_to(Doubles{dot(target, xs, ys)}, {expected}, 1e-11)); });
  }
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return dot(target, Doubles{1, 2}, Doubles{1}); }));
  });
}

TEST_CASE("sum adds every element, or along one axis") {
  constexpr auto sums = weft::fn([](auto a) {
    return std::tuple{weft::sum(a), weft::sum(a, weft::axis<0>), weft::sum(a, weft::axis<1>)};
  });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto xs = random_integers(rows * columns, -1000, 1000);
    Longs of_columns(columns), of_rows(rows);
    for (Index k = 0; k < rows * columns; ++k) {
      of_columns[k % columns] += xs[k];
      of_rows[k / columns] += xs[k];
    }
    on_targets_for(rows * columns, [&](auto target) {
      const auto [total, down, across] = sums(target, weft::view(xs.data(), rows, columns));
      CHECK(total == std::accumulate(xs.begin(), xs.end(), Index{0}));
      CHECK(same(down, of_columns));
      CHECK(same(across, of_rows));
    });
  }
}

TEST_CASE("the other reductions take any axis of a rank-3 array") {
  constexpr auto along_axes = weft::fn([](auto a) {
    return std::tuple{weft::product(a, weft::axis<0>), weft::minimum(a, weft::axis<1>),
                      weft::maximum(a, weft::axis<2>), weft::all(a > 1, weft::axis<1>),
                      weft::any(a > 7, weft::axis<2>), weft::maximum(a)};
  });
  const Ints xs{5, 1, 3, 2, 8, 4, 7, 6, 2, 9, 1, 3};
  on_every_target([&](auto target) {
    const auto [products, least, greatest, every, some, overall] =
        along_axes(target, weft::view(xs.data(), 2, 2, 3));
    CHECK(same(products, {2, 3}, {35, 6, 6, 18, 8, 12}));
    CHECK(same(least, {2, 3}, {2, 1, 3, 7, 1, 2}));
    CHECK(same(greatest, {2, 2}, {5, 8, 7, 9}));
    CHECK(same(every, {2, 3}, {true, false, true, true, false, true}));
    CHECK(same(some, {2, 2}, {false, true, false, true}));
    CHECK(overall == 9);
  });
}
