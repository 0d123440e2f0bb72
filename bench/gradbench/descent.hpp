// Gradient descent in the plane, with either mode of differentiation.
#pragma once

#include <tuple>
#include <weft/weft.hpp>

namespace gradbench {

using Real = weft::Value<double>;
using Planar = std::tuple<Real, Real>;

constexpr Real squared_norm(const Planar& p) {
  return std::get<0>(p) * std::get<0>(p) + std::get<1>(p) * std::get<1>(p);
}

constexpr Planar moved(const Planar& p, const Real& by, const Planar& direction) {
  return {std::get<0>(p) + by * std::get<0>(direction),
          std::get<1>(p) + by * std::get<1>(direction)};
}

struct Forward {
  static constexpr Planar gradient(const auto& f, const Planar& at) {
    auto [value, dx, dy] = weft::jvp(f, at, std::tuple(1, 0), std::tuple(0, 1));
    return {dx, dy};
  }
};

struct Reverse {
  static constexpr Planar gradient(const auto& f, const Planar& at) { return weft::grad(f)(at); }
};

// The step doubles after ten successes and halves after a failure.
template <class Mode>
constexpr Planar argmin(const auto& f, const Planar& start) {
  constexpr double tolerance = 1e-5;
  auto step = [&](auto state) {
    auto [going, x, fx, size, successes] = state;
    const Planar slope = Mode::gradient(f, x);
    const Real steepness = weft::sqrt(squared_norm(slope));
    const Real rate = weft::select(successes == 10, 2 * size, size);
    auto go_on = steepness > tolerance && rate * steepness > tolerance;
    const Planar next = moved(x, -rate, slope);
    const Real f_next = f(next);
    return weft::select(go_on && f_next < fx,
                        std::tuple(go_on, next, f_next, rate, successes % 10 + 1),
                        std::tuple(go_on, x, fx, rate / 2, 0));
  };
  return std::get<1>(weft::loop_while(
      std::tuple(true, start, f(start), 1e-5, 0), [](auto state) { return std::get<0>(state); },
      step));
}

}  // namespace gradbench
