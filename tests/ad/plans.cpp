// What gradients are compiled to.
#include "ad/sample.hpp"

namespace {

using namespace support;
using weft::ir::Op;

int count(const weft::Plan& plan, Op op) {
  const weft::ir::Graph& g = plan.graph();
  return static_cast<int>(
      std::count_if(g.nodes, g.nodes + g.size, [&](const auto& node) { return node.op == op; }));
}

TEST_CASE("the gradient of a matrix product is two matrix products") {
  constexpr auto pulled = weft::fn([](auto a, auto b, auto dc) {
    const auto product = [](auto both) {
      const auto times = [&](auto row) {
        return weft::map([&](auto column) { return weft::sum(row * column); },
                         weft::transpose(std::get<1>(both)));
      };
      return weft::map(times, std::get<0>(both));
    };
    return std::get<1>(weft::vjp(product, std::tuple(a, b), dc));
  });
  const Index n = 37, m = 21, p = 50;
  const Floats a = random_integers<float>(n * m, -4, 4, 1);
  const Floats b = random_integers<float>(m * p, -4, 4, 2);
  const Floats dc = random_integers<float>(n * p, -4, 4, 3);
  Floats da(n * m), db(m * p);
  for (Index i = 0; i < n; ++i)
    for (Index k = 0; k < m; ++k)
      for (Index j = 0; j < p; ++j) {
        da[i * m + k] += dc[i * p + j] * b[k * p + j];
        db[k * p + j] += dc[i * p + j] * a[i * m + k];
      }
  const auto left = weft::view(a.data(), n, m), right = weft::view(b.data(), m, p),
             cotangent = weft::view(dc.data(), n, p);

  const weft::Plan plan = pulled.explain(left, right, cotangent);
  INFO(plan.listing());
  CHECK(plan.kernels() == 2);
  CHECK(plan.temporaries() == 0);
  CHECK(count(plan, Op::Fold) == 2);
  CHECK(count(plan, Op::Update) == 0);
  on_every_target([&](auto target) {
    const auto [of_a, of_b] = pulled(target, left, right, cotangent);
    CHECK(same(of_a, {n, m}, da));
    CHECK(same(of_b, {m, p}, db));
  });
}

TEST_CASE("the gradient of element-wise code is one kernel") {
  const auto compiled =
      sample::pullback_of([](auto x) { return weft::tanh(x * x) * weft::exp(x) + x; });
  INFO(compiled.plan().listing());
  CHECK(compiled.plan().kernels() == 1);
  CHECK(compiled.plan().temporaries() == 0);
  CHECK(count(compiled.plan(), Op::Update) == 0);
}

TEST_CASE("the gradient of a stencil is a stencil") {
  const auto compiled = sample::pullback_of([](auto x) {
    const auto n = weft::length(x);
    return weft::tabulate(
        n, [&](auto i) { return weft::select(i > 0 && i + 1 < n, x[i - 1] * x[i + 1], x[i]); });
  });
  INFO(compiled.plan().listing());
  CHECK(count(compiled.plan(), Op::Update) == 0);
  CHECK(same(compiled({1, 2, 3, 4}, {1, 10, 100, 1000}), {31, 400, 10, 1200}));
}

TEST_CASE("a mixture's gradient sums, and stores no array of points by components by axes") {
  constexpr auto gradient = weft::grad(weft::fn([](auto parameters, auto points) {
    const auto log_likelihood = [&](auto point) {
      const auto density = [&](auto centre, auto factor) {
        const auto whitened = weft::matmul(factor, point - centre);
        return weft::exp(-weft::dot(whitened, whitened));
      };
      return weft::log(
          weft::sum(weft::map(density, std::get<0>(parameters), std::get<1>(parameters))));
    };
    return weft::sum(weft::map(log_likelihood, points));
  }));
  const Index n = 70, k = 3, d = 5;
  const Doubles centres = random_reals<double>(k * d, -1, 1, 1);
  const Doubles factors = random_reals<double>(k * d * d, -0.5, 0.5, 2);
  const Doubles xs = random_reals<double>(n * d, -1, 1, 3);
  const std::tuple parameters(weft::view(centres.data(), k, d),
                              weft::view(factors.data(), k, d, d));
  const auto points = weft::view(xs.data(), n, d);

  const weft::Plan plan = gradient.explain(parameters, points);
  INFO(plan.listing());
  CHECK(count(plan, Op::Update) == 0);
  const weft::ir::Graph& g = plan.graph();
  weft::ir::Id point_count = weft::ir::none;
  for (weft::ir::Id id = 0; id < g.size; ++id)
    if (g.op(id) == Op::Input &&
        g[id].imm == weft::run::array_words(2) + weft::run::array_words(3) + 1)
      point_count = id;
  REQUIRE(point_count != weft::ir::none);
  for (weft::ir::Id id = 0; id < g.size; ++id)
    if (g.op(id) == Op::Alloc) CHECK(!g.shape(id).contains(point_count));

  const auto [want_centres, want_factors] = gradient(weft::reference, parameters, points);
  const Doubles of_centres(want_centres.begin(), want_centres.end());
  const Doubles of_factors(want_factors.begin(), want_factors.end());
  on_compiled_targets([&](auto target) {
    const auto got = gradient(target, parameters, points);
    CHECK(close_to(std::get<0>(got), of_centres, 1e-12));
    CHECK(close_to(std::get<1>(got), of_factors, 1e-12));
  });
}

TEST_CASE("an all-pairs gradient is right when it takes several blocks of rows") {
  constexpr auto gradient = weft::grad(weft::fn([](auto ys, auto xs) {
    const auto from = [&](auto x) {
      const auto products = weft::map([&](auto y) { return weft::dot(x, y); }, ys);
      return weft::dot(products, products);
    };
    return weft::sum(weft::map(from, xs));
  }));
  const Index n = 1100, m = 1000;
  const Doubles xs = random_integers<double>(n, -4, 4, 1);
  const Doubles ys = random_integers<double>(m, -4, 4, 2);
  const double squares = std::inner_product(xs.begin(), xs.end(), xs.begin(), 0.0);
  const auto centres = weft::view(ys.data(), m, 1), points = weft::view(xs.data(), n, 1);
  CHECK(count(gradient.explain(centres, points), Op::Loop) == 1);
  on_compiled_targets([&](auto target) {
    CHECK(same(gradient(target, centres, points),
               tabulated(m, [&](Index j) { return 2 * squares * ys[j]; })));
  });
}

}  // namespace
