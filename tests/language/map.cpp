// map, and the operators that apply to whole arrays.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto axpy = weft::fn([](auto a, auto xs, auto ys) {
  return weft::map([](auto factor, auto x, auto y) { return factor * x + y; }, a, xs, ys);
});

}  // namespace

TEST_CASE("map pairs elements up, and a scalar stands for an array") {
  for (Index n : sizes) {
    CAPTURE(n);
    const auto xs = random_integers(n, -1000, 1000, 1);
    const auto ys = random_integers(n, -1000, 1000, 2);
    const auto expected = tabulated(n, [&](Index i) { return 3 * xs[i] + ys[i]; });
    on_targets_for(n, [&](auto target) { CHECK(same(axpy(target, 3, xs, ys), expected)); });
    CHECK(same(axpy(3, xs, ys), expected));
  }
}

TEST_CASE("map writes nothing outside its destination, at any alignment") {
  constexpr int untouched = -7;
  const auto xs = random_integers(64, 0, 1000);
  for (Index start : {0, 1, 3, 8}) {
    for (Index n : {0, 1, 15, 16, 17, 47}) {
      CAPTURE(start, n);
      const auto input = weft::view(xs.data() + start, n);
      const auto expected = tabulated(
          80, [&](Index i) { return i >= start && i < start + n ? 3 * xs[i] : untouched; });
      on_every_target([&](auto target) {
        Ints memory(80, untouched);
        axpy.into(weft::view(memory.data() + start, n))(target, 2, input, input);
        CHECK(same(memory, expected));
      });
    }
  }
}

TEST_CASE("map does not broadcast one array over another") {
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return axpy(target, 1, Ints{1, 2, 3}, Ints{1}); }));
    CHECK(raises<weft::ShapeError>([&] { return axpy(target, 1, Ints{}, Ints{1}); }));
  });
}

TEST_CASE("a map over elements of mixed widths gives a tuple of arrays") {
  constexpr auto mix = weft::fn([](auto bytes, auto weights) {
    return weft::map(
        [](auto b, auto w) { return std::tuple{b * w, weft::cast<std::int16_t>(b - 300), w < b}; },
        bytes, weights);
  });
  for (Index n : sizes) {
    CAPTURE(n);
    const auto bytes = random_integers<std::uint8_t>(n, 0, 255);
    const auto weights = random_reals<double>(n, 0, 255, 2);
    on_targets_for(n, [&](auto target) {
      const auto [products, shifted, less] = mix(target, bytes, weights);
      CHECK(has_type<weft::Array<double>>(products));
      CHECK(has_type<weft::Array<std::int16_t>>(shifted));
      CHECK(has_type<weft::Array<bool>>(less));
      CHECK(same(products, tabulated(n, [&](Index i) { return bytes[i] * weights[i]; })));
      CHECK(same(shifted, tabulated(n, [&](Index i) { return bytes[i] - 300; })));
      CHECK(same(less, tabulated(n, [&](Index i) { return weights[i] < bytes[i]; })));
    });
  }
}

TEST_CASE("scalar operations apply to whole matrices, element by element") {
  constexpr auto blend =
      weft::fn([](auto a, auto b) { return weft::select(a > b, weft::abs(a - 2 * b), -b + 1); });
  for (const auto [rows, columns] : shapes) {
    CAPTURE(rows, columns);
    const auto a = random_integers(rows * columns, -99, 99, 1);
    const auto b = random_integers(rows * columns, -99, 99, 2);
    const auto expected = tabulated(rows * columns, [&](Index i) {
      return a[i] > b[i] ? std::abs(a[i] - 2 * b[i]) : 1 - b[i];
    });
    on_targets_for(rows * columns, [&](auto target) {
      const auto result =
          blend(target, weft::view(a.data(), rows, columns), weft::view(b.data(), rows, columns));
      CHECK(same(result, {rows, columns}, expected));
    });
  }

  const Ints six(6);
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>(
        [&] { return blend(target, weft::view(six.data(), 2, 3), weft::view(six.data(), 3, 2)); }));
    CHECK(raises<weft::ShapeError>(
        [&] { return blend(target, weft::view(six.data(), 2, 3), weft::view(six.data(), 2, 1)); }));
  });
}
