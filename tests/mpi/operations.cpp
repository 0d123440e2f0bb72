#include "programs/gradients.hpp"
#include "programs/rows.hpp"
#include "ranks.hpp"

using namespace support;

namespace {

// The stages' kernels are ordinary ones, so most tests spare the build and interpret them.
constexpr weft::Reference interpreted;

auto integers(Index n, Index high, std::uint64_t seed) {
  return array_of(random_integers<Index>(n, 0, high, seed), n);
}
auto reals(std::uint64_t seed, auto... extents) {
  return array_of(random_reals<double>((Index{1} * ... * extents), -1, 1, seed), extents...);
}

}  // namespace

TEST_CASE("maps and reductions see whole indices and lengths, and start once") {
  constexpr auto f = weft::fn([](auto xs) {
    auto mean = weft::sum(xs) / weft::length(xs);
    auto moved =
        weft::map([&](auto i, auto x) { return x - mean + i; }, weft::iota(weft::length(xs)), xs);
    return std::tuple(moved, weft::reduce(weft::plus, 100, moved), weft::minimum(moved));
  });
  for (const Index n : {1, 2, 1000}) {
    const auto xs = reals(1, n);
    check_every_split(weft::par, n,
                      [&](auto target, auto spread) { return f(target, spread(xs)); });
  }
}

TEST_CASE("reductions and scans keep their operands in order across ranks") {
  constexpr auto f = weft::fn([](auto scales, auto shifts) {
    auto steps = weft::zip(scales, shifts);
    const Affine start{3, 5};
    return std::tuple(weft::reduce(compose, start, steps), weft::scan(compose, start, steps),
                      weft::exclusive_scan(weft::plus, 7, scales), weft::argmax(shifts % 5));
  });
  for (const Index n : {0, 1, 300}) {
    const auto scales = integers(n, 1000, 1);
    const auto shifts = integers(n, 1000, 2);
    check_every_split(weft::seq, n, [&](auto target, auto spread) {
      return f(target, spread(scales), spread(shifts));
    });
  }
}

TEST_CASE("a filter's result is distributed, with its own indices and length") {
  constexpr auto f = weft::fn([](auto weights, auto xs) {
    auto [kept, scales] =
        weft::filter([](auto p) { return std::get<0>(p) % 3 == 0; }, weft::zip(xs, weights));
    auto numbered = kept * scales + weft::iota(weft::length(kept));
    return std::tuple(numbered, weft::length(kept), weft::scan(weft::max, 0, kept));
  });
  const auto xs = integers(50, 100, 1);
  const auto weights = integers(50, 100, 2);
  check_every_split(interpreted, 50,
                    [&](auto target, auto spread) { return f(target, weights, spread(xs)); });
}

TEST_CASE("indexed writes to replicated arrays combine in order") {
  constexpr auto f = weft::fn([](auto bins, auto keys, auto scales, auto shifts) {
    return std::tuple(
        weft::reduce_by_index(bins, weft::plus, keys, scales),
        weft::reduce_by_index(weft::zip(bins, bins), compose, keys, weft::zip(scales, shifts)),
        weft::scatter(bins, keys, shifts));
  });
  const auto bins = integers(12, 9, 1);
  const auto keys = integers(30, 14, 2);
  const auto scales = integers(30, 1000, 3);
  const auto shifts = integers(30, 1000, 4);
  check_every_split(interpreted, 30, [&](auto target, auto spread) {
    return f(target, bins, spread(keys), spread(scales), spread(shifts));
  });
}

TEST_CASE("a row that every rank wants comes from its owner") {
  constexpr auto f = weft::fn([](auto rows, auto chosen) {
    auto first = rows[chosen[0]];
    auto distances = weft::map([&](auto row) { return weft::dot(row - first, row - first); }, rows);
    auto farthest = weft::argmax(distances);
    return std::tuple(weft::gather(rows, chosen), weft::update(distances, farthest, -1.0));
  });
  const auto rows = reals(1, 20, 3);
  const Longs chosen{19, 0, 7};
  check_every_split(interpreted, 20,
                    [&](auto target, auto spread) { return f(target, spread(rows), chosen); });
}

TEST_CASE("reductions inside maps and branches over replicated arrays") {
  constexpr auto f = weft::fn([](auto rows, auto wanted) {
    auto spread = [&](auto column) {
      auto offsets = column - weft::sum(column) / weft::length(column);
      return weft::cond(
          wanted, [&] { return weft::sqrt(weft::dot(offsets, offsets)) + weft::argmin(column); },
          [] { return 0.0; });
    };
    return std::tuple(weft::map(spread, weft::transpose(rows)),
                      weft::matmul(weft::transpose(rows), rows));
  });
  const auto rows = reals(1, 25, 4);
  for (const bool wanted : {true, false})
    check_every_split(interpreted, 25,
                      [&](auto target, auto spread) { return f(target, spread(rows), wanted); });
}

TEST_CASE("a sequential loop communicates in each step") {
  constexpr auto f = weft::fn([](auto xs) {
    auto shrunk = weft::loop_while(
        xs, [](auto ys) { return weft::maximum(weft::abs(ys)) > 0.01; },
        [](auto ys) { return ys / 2; });
    return weft::loop(
        3, 1.0, [&](auto step, auto scale) { return scale + weft::sum(shrunk * scale) * step; });
  });
  const auto xs = reals(1, 40);
  check_every_split(interpreted, 40,
                    [&](auto target, auto spread) { return f(target, spread(xs)); });
}

TEST_CASE("gradients with respect to replicated parameters") {
  constexpr auto loss = weft::fn([](auto parameters, auto points, auto labels) {
    auto [weights, bias] = parameters;
    auto scores = weft::matmul(points, weights) + bias;
    auto top = weft::maximum(scores);
    auto errors = weft::scan(weft::plus, 0, scores - labels);
    return top + weft::log(weft::sum(weft::exp(scores - top))) + weft::dot(errors, errors) +
           weft::dot(weights, weights);
  });
  const auto weights = reals(1, 3);
  const auto points = reals(2, 30, 3);
  const auto labels = reals(3, 30);
  check_every_split(interpreted, 30, [&](auto target, auto spread) {
    return weft::value_and_grad(loss)(target, std::tuple(weights, 0.5), spread(points),
                                      spread(labels));
  });
}

TEST_CASE("k-means and the gradient of a Gaussian mixture run unchanged") {
  const auto points = array_of(random_reals(40 * 3, -1, 1), 40, 3);
  const auto centres = weft::slice(points, 0, 4);
  const auto expected = bench::programs::kmeans(weft::reference, points, centres);
  for (const Split& split : splits(40))
    CHECK(close_to(bench::programs::kmeans(interpreted, distribute(points, split), centres),
                   Doubles(expected.begin(), expected.end()), 1e-5));

  const std::tuple parameters(reals(1, 2), reals(2, 2, 3), reals(3, 2, 3), reals(4, 2, 3));
  const auto samples = reals(5, 10, 3);
  check_every_split(interpreted, 10, [&](auto target, auto spread) {
    return weft::grad(bench::programs::gmm)(target, parameters, spread(samples), 0.0, 1.0, 0.0);
  });
}

TEST_CASE("nested loops, branches on arrays, and an operator that can fail") {
  constexpr auto f = weft::fn([](auto xs) {
    auto scaled = weft::loop(2, xs, [](auto, auto outer) {
      auto inner =
          weft::loop(2, outer, [](auto j, auto ys) { return ys / weft::sum(ys * ys) + j; });
      return weft::cond(
          weft::minimum(outer) < 0, [&] { return inner * 2; }, [&] { return inner + outer; });
    });
    auto larger = [](auto a, auto b) { return weft::select(a / b > 0, a, b); };
    return std::tuple(scaled, weft::reduce(larger, 1, weft::cast<int>(xs * 50 + 60)));
  });
  const auto xs = reals(1, 20);
  check_every_split(interpreted, 20,
                    [&](auto target, auto spread) { return f(target, spread(xs)); });
}

TEST_CASE("second derivatives, and a gradient that is itself distributed") {
  constexpr auto f = weft::fn([](auto weights, auto rows) {
    auto energy = [&](auto w) { return weft::sum(weft::exp(weft::matmul(rows, w))); };
    auto extreme = [](auto xs) { return weft::maximum(xs) * weft::product(xs); };
    return std::tuple(weft::hessian(energy)(weights),
                      weft::grad(extreme)(weft::matmul(rows, weights) + 1));
  });
  const auto weights = reals(1, 3);
  const auto rows = reals(2, 8, 3);
  check_every_split(interpreted, 8,
                    [&](auto target, auto spread) { return f(target, weights, spread(rows)); });
}
