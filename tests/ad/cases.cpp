// Derivatives with known answers, compiled for every target.
#include "support/support.hpp"

namespace {

using namespace support;
using std::get;

TEST_CASE("powers at zero or a negative base") {
  constexpr auto all = weft::fn([](auto at, auto exponents) {
    const auto f = [](auto p, auto e) {
      return weft::pow(p[0], e[0]) + p[0] * weft::pow(p[1], e[1]) + weft::pow(p[1], e[2]);
    };
    const auto square = [&](auto x) { return weft::pow(x, exponents[1]) + weft::pow(x, 2); };
    return std::tuple(weft::grad(f)(at, exponents), weft::hessian(f)(at, exponents),
                      weft::grad(square)(at[0] - 3));
  });
  on_every_target([&](auto target) {
    const auto [gradient, hessian, slope] = all(target, Doubles{0, 0}, Doubles{3, 2, 1});
    CHECK(same(gradient, {0, 1}));
    CHECK(same(hessian, {2, 2}, Doubles{0, 0, 0, 0}));
    CHECK(slope == Approx(-12));
  });
}

TEST_CASE("a tie goes to the first operand or the lowest index") {
  constexpr auto ties = weft::fn([](auto xs, auto dxs) {
    const auto largest = [](auto p) { return weft::maximum(p); };
    const auto pair = [](auto p) { return weft::max(p[3], p[1]) + weft::min(p[1], p[3]) * 2; };
    const auto binned = [](auto p) {
      return weft::reduce_by_index(weft::array(0.f), weft::max, weft::iota(4) * 0, p)[0];
    };
    return std::tuple(weft::grad(largest)(xs), get<1>(weft::jvp(largest, xs, dxs)),
                      weft::grad(pair)(xs), get<1>(weft::jvp(pair, xs, dxs)),
                      weft::grad(binned)(xs));
  });
  on_every_target([&](auto target) {
    const auto [gradient, tangent, of_pair, pair_tangent, of_bin] =
        ties(target, Floats{2, 9, 4, 9}, Floats{1, 10, 100, 1000});
    CHECK(same(gradient, {0, 1, 0, 0}));
    CHECK(tangent == 10);
    CHECK(same(of_pair, {0, 2, 0, 1}));
    CHECK(pair_tangent == 1020);
    CHECK(same(of_bin, {0, 1, 0, 0}));
  });
}

TEST_CASE("zeros and underflow in a product") {
  constexpr auto gradient = weft::grad(weft::fn([](auto xs) { return weft::product(xs); }));
  on_every_target([&](auto target) {
    CHECK(same(gradient(target, Doubles{2, 5, 7}), {35, 14, 10}));
    CHECK(same(gradient(target, Doubles{2, 0, 7}), {0, 14, 0}));
    CHECK(same(gradient(target, Doubles{0, 0, 7}), {0, 0, 0}));
    CHECK(close_to(gradient(target, Doubles{1e-200, 1e-200, 1e200}), {1, 1, 0}, 1e-15));
    CHECK(gradient(target, Doubles{}).empty());
  });
}

TEST_CASE("a dropped or overwritten value gets no adjoint") {
  constexpr auto gradient = weft::grad(weft::fn([](auto both, auto indices) {
    const auto written = weft::scatter(get<0>(both), indices, get<1>(both));
    return weft::sum(written * written);
  }));
  on_every_target([&](auto target) {
    const auto [dest, values] =
        gradient(target, std::tuple(Floats{1, 2, 3}, Floats{4, 5, 6}), Ints{2, -1, 3});
    CHECK(same(dest, {2, 4, 0}));
    CHECK(same(values, {8, 0, 0}));
    CHECK(same(get<1>(gradient(target, std::tuple(Floats{1}, Floats{3, 3}), Ints{0, 0})), {0, 6}));
  });
}

TEST_CASE("nested derivatives are kept apart") {
  constexpr auto pairings = weft::fn([](auto at) {
    const auto forward = [](auto f, auto x) { return get<1>(weft::jvp(f, x, 1)); };
    const auto reverse = [](auto f, auto x) { return weft::grad(f)(x); };
    const auto slope = [&](auto outer, auto inner) {
      return outer(
          [&](auto x) {
            return x * inner([&](auto y) { return (x + y) * (x + y); }, weft::Value<double>(1));
          },
          at);
    };
    return weft::array(slope(forward, forward), slope(forward, reverse), slope(reverse, forward),
                       slope(reverse, reverse));
  });
  on_every_target([&](auto target) { CHECK(same(pairings(target, 3.0), {14, 14, 14, 14})); });
}

TEST_CASE("the unchosen side adds nothing, not even NaN") {
  constexpr auto f = weft::fn([](auto xs, auto data) {
    const auto roots = weft::sqrt(xs);
    const auto logarithm = weft::log(xs[0]);
    return weft::sum(weft::select(roots > 0, roots * data, xs * 3)) +
           weft::cond(
               xs[0] > 0, [&] { return logarithm * xs[2]; }, [&] { return xs[2]; }) +
           weft::select(data[0] == data[0], weft::dot(xs, data), 0);
  });
  on_every_target([&](auto target) {
    CHECK(same(weft::grad(f)(target, Floats{0, -1, 4}, Floats{not_a_number, inf, 8}), {3, 3, 3}));
  });
}

TEST_CASE("nor does a row of a matrix product that a select leaves out") {
  constexpr auto f = weft::fn([](auto weights, auto data) {
    const auto scores = weft::matmul(data, weights);
    return weft::sum(weft::select(scores == scores, scores, 0));
  });
  const Floats data{1, 2, not_a_number, 5, 3, 4};
  on_every_target([&](auto target) {
    CHECK(same(weft::grad(f)(target, Floats{1, -1}, weft::view(data.data(), 3, 2)), {4, 6}));
  });
}

TEST_CASE("stop_gradient, custom_vjp and integers") {
  constexpr auto f = weft::fn([](auto x, auto n) {
    const auto clipped = weft::custom_vjp([](auto t) { return weft::lgamma(t); },
                                          [](auto, auto dy) { return weft::min(dy, 2); });
    const auto g = [&](auto p) {
      return 5 * clipped(get<0>(p)) + get<0>(p) * weft::stop_gradient(get<0>(p)) * get<1>(p);
    };
    const auto [y, pullback] = weft::vjp(g, std::tuple(x, n));
    return std::tuple(y, pullback(1), get<0>(pullback(0.25)));
  });
  on_every_target([&](auto target) {
    const auto [y, whole, quarter] = f(target, 2.0, 10);
    CHECK(y == Approx(40));
    CHECK(whole == std::tuple(22.0, 0));
    CHECK(quarter == 6.25);
  });
}

TEST_CASE("live expressions") {
  const Doubles xs{1, 2, 3};
  const Doubles weights{4, 5, 6};
  const double scale = xs[1];
  const auto f = [&](auto p) { return scale * p * p * weft::view(weights); };
  const auto [y, pullback] = weft::vjp(f, xs);
  const auto cube = weft::grad([](auto x) { return x * x * x; });
  on_every_target([&](auto target) {
    const auto [value, adjoint, slopes, jacobian] =
        weft::eval(target, std::tuple(y, pullback(xs), weft::map(cube, xs), weft::jacobian(f)(xs)));
    CHECK(same(value, {8, 40, 108}));
    CHECK(same(adjoint, {16, 80, 216}));
    CHECK(same(slopes, {3, 12, 27}));
    CHECK(same(jacobian, {3, 3}, Doubles{16, 0, 0, 0, 40, 0, 0, 0, 72}));
  });
}

TEST_CASE("a derivative raises its function's errors") {
  constexpr auto pulled = weft::fn([](auto xs, auto indices, auto dys) {
    return get<1>(weft::vjp([&](auto p) { return weft::gather(p, indices); }, xs, dys));
  });
  on_every_target([&](auto target) {
    CHECK(same(pulled(target, Floats{1, 2}, Ints{1, 1, 0}, Floats{1, 2, 4}), {4, 3}));
    CHECK(
        raises<weft::IndexError>([&] { return pulled(target, Floats{1, 2}, Ints{2}, Floats{1}); }));
    CHECK(raises<weft::ShapeError>(
        [&] { return pulled(target, Floats{1, 2}, Ints{1}, Floats{1, 2}); }));
  });
}

TEST_CASE("updates in place cost only their writes") {
  // Saving or copying the array at each step would take 10^10 operations.
  static constexpr Index n = 100000;
  constexpr auto gradient = weft::grad(weft::fn([](auto xs) {
    return weft::sum(weft::loop(weft::length(xs) / 2, xs, [](auto pair, auto outer) {
      return weft::loop(2, outer, [&](auto j, auto ys) {
        auto i = 2 * pair + j - 1;
        return weft::cond(
            i >= 0, [&] { return weft::update(ys, i + 1, ys[i] * ys[i + 1]); }, [&] { return ys; });
      });
    }));
  }));
  on_cpu_targets([&](auto target) {
    CHECK(same(gradient(target, Doubles(n, 1)),
               tabulated(n, [](Index i) { return static_cast<double>(n - i); })));
  });
}

}  // namespace
