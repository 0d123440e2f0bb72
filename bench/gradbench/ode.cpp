// A chain of differential equations, solved by the classical Runge-Kutta method.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr auto solve = weft::fn([](auto rates, auto steps) {
  auto n = weft::length(rates);
  auto slope = [&](auto y) {
    return weft::tabulate(n, [&](auto i) { return rates[i] * weft::select(i == 0, 1, y[i - 1]); });
  };
  auto h = 2 / weft::cast<double>(steps);
  return weft::loop(steps, weft::replicate(n, 0.0), [&](auto, auto y) {
    auto k1 = slope(y);
    auto k2 = slope(y + h / 2 * k1);
    auto k3 = slope(y + h / 2 * k2);
    auto k4 = slope(y + h * k3);
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  });
});

constexpr auto last =
    weft::fn([](auto rates, auto steps) { return solve(rates, steps)[weft::length(rates) - 1]; });

Json run(Evaluation& e, const auto& program) {
  return flat(e.measure(program, array<1>(e.input.at("x")), e.input.at("s").get<Index>()));
}

Json primal(Evaluation& e) { return run(e, solve); }
Json gradient(Evaluation& e) { return run(e, weft::grad(last)); }

const Module ode("ode", {{"primal", primal}, {"gradient", gradient}});

}  // namespace
}  // namespace gradbench
