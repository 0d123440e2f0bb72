// What a function accepts, what it returns, and how functions combine.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto sum_of_squares = weft::fn([](auto xs) { return weft::sum(xs * xs); });

// Written as a tree, the result would have 2^40 leaves.
constexpr auto churn(auto x, auto total) {
  for (int round = 0; round < 40; ++round) x = x * x + 1u;
  total += x;
  total ^= 5u;
  return total;
}

}  // namespace

TEST_CASE("any contiguous range is an argument") {
  Ints vector{1, 2, 3};
  const int built_in[] = {1, 2, 3};
  weft::Array<int> array(3);
  std::iota(array.begin(), array.end(), 1);
  on_every_target([&](auto target) {
    CHECK(sum_of_squares(target, vector) == 14);
    CHECK(sum_of_squares(target, std::span(vector).subspan(1)) == 13);
    CHECK(sum_of_squares(target, built_in) == 14);
    CHECK(sum_of_squares(target, array) == 14);
    CHECK(sum_of_squares(target, weft::view(vector)) == 14);
  });
}

TEST_CASE("a vector of std::array is a matrix") {
  constexpr auto transform = weft::fn([](auto points, auto weights) {
    static_assert(weft::rank_v<decltype(points)> == 2);
    return weft::map([&](auto p) { return weft::array(weft::dot(p, weights), p[2]); }, points);
  });
  const std::vector<std::array<float, 3>> points{{1, 2, 3}, {4, 5, 6}};
  on_every_target([&](auto target) {
    CHECK(same(transform(target, points, std::array{1.f, 10.f, 100.f}), {2, 2}, {321, 3, 654, 6}));
  });
}

TEST_CASE("tuples nest in arguments, elements and results") {
  constexpr auto unpack = weft::fn([](auto bundle) {
    auto [scale, pairs] = bundle;
    auto [counts, weights] = weft::unzip(pairs);
    return std::tuple{pairs[1], std::tuple{scale * counts, weft::sum(weights)}};
  });
  const std::vector<std::tuple<int, double>> pairs{{1, 0.5}, {2, 0.25}};
  on_every_target([&](auto target) {
    const auto [second, rest] = unpack(target, std::tuple{10, pairs});
    CHECK(second == std::tuple{2, 0.25});
    CHECK(same(std::get<0>(rest), {10, 20}));
    CHECK(std::get<1>(rest) == 0.75);
  });
}

TEST_CASE("a result owns its memory, even when it is an argument or is returned twice") {
  constexpr auto echo = weft::fn([](auto xs) {
    auto doubled = 2 * xs;
    return std::tuple{xs, doubled, doubled, 42};
  });
  on_every_target([&](auto target) {
    Ints xs{1, 2};
    auto [copy, first, second, constant] = echo(target, xs);
    xs[0] = first(0) = -1;
    CHECK(same(copy, {1, 2}));
    CHECK(same(second, {2, 4}));
    CHECK(constant == 42);
  });
}

TEST_CASE("a function given a Value or an expression is one more operation") {
  constexpr auto of_rows =
      weft::fn([](auto a) { return weft::map(sum_of_squares, a) + sum_of_squares(a[0] + 1); });
  const Ints xs{1, 2, 3, 4};
  on_every_target([&](auto target) {
    CHECK(same(of_rows(target, weft::view(xs.data(), 2, 2)), {18, 38}));
    CHECK(weft::eval(target, sum_of_squares(weft::view(xs) - 1) + 100) == 114);
  });
}

TEST_CASE("a Value can be named, reassigned and shared") {
  constexpr auto program = weft::fn([](weft::Value<unsigned> x) {
    weft::Value<unsigned> total = 7u;
    return churn(x, total);
  });
  on_every_target([&](auto target) { CHECK(program(target, 3u) == churn(3u, 7u)); });
}

TEST_CASE("a pointer to arrays of a fixed size is a matrix") {
  const std::array<double, 3> points[] = {{1, 2, 3}, {4, 5, 6}};
  const auto matrix = weft::view(&points[0], 2);
  CHECK(has_type<weft::View<const double, 2>>(matrix));
  CHECK(matrix(1, 2) == 6);
}
