// The squared error of a polynomial that approximates the sign function.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr auto error = weft::fn([](auto coefficients, auto n) {
  auto m = weft::length(coefficients);
  auto squared_error = [&](auto i) {
    auto t = -1 + 2 * weft::cast<double>(i) / (n - 1);
    auto sign = weft::cast<double>(t > 0) - (t < 0);
    auto fit =
        weft::loop(m, 0.0, [&](auto j, auto sum) { return sum * t + coefficients[m - 1 - j]; });
    return (sign - fit) * (sign - fit);
  };
  return weft::sum(weft::tabulate(n, squared_error)) / 2;
});

auto run(Evaluation& e, const auto& program) {
  return e.measure(program, array<1>(e.input.at("x")), e.input.at("n").get<Index>());
}

Json primal(Evaluation& e) { return run(e, error); }
Json gradient(Evaluation& e) { return flat(run(e, weft::grad(error))); }

const Module llsq("llsq", {{"primal", primal}, {"gradient", gradient}});

}  // namespace
}  // namespace gradbench
