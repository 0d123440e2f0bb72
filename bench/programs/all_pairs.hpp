// The workloads where each result sums over a whole input axis.
#pragma once

#include <weft/weft.hpp>

#include <numbers>
#include <tuple>

#include "problems/all_pairs.hpp"

namespace bench::programs {

// The length is a power of two, so a mask takes the remainder, as it does in every peer.
constexpr auto dft = weft::fn([](auto re, auto im) {
  auto n = weft::length(re);
  auto step = -2 * std::numbers::pi_v<float> / weft::cast<float>(n);
  return weft::tabulate(n, [&](auto k) {
    auto term = [&](auto j, auto x, auto y) {
      auto angle = step * weft::cast<float>((j * k) & (n - 1));
      auto cos = weft::cos(angle), sin = weft::sin(angle);
      return std::tuple(cos * x - sin * y, sin * x + cos * y);
    };
    return weft::reduce(weft::plus, std::tuple(0.f, 0.f), weft::map(term, weft::iota(n), re, im));
  });
});

constexpr auto matmul = weft::fn([](auto a, auto b) {
  auto times_b = [&](auto row) {
    return weft::map([&](auto column) { return weft::dot(row, column); }, weft::transpose(b));
  };
  return weft::map(times_b, a);
});

// Gives the accelerations along x, y and z.
constexpr auto nbody = weft::fn([](auto position, auto masses) {
  auto xs = position[0], ys = position[1], zs = position[2];
  auto acceleration = [&](auto x, auto y, auto z) {
    auto pull = [&](auto other_x, auto other_y, auto other_z, auto mass) {
      auto dx = other_x - x, dy = other_y - y, dz = other_z - z;
      auto inverse = weft::rsqrt(dx * dx + dy * dy + dz * dz + Nbody::softening);
      auto weight = mass * inverse * inverse * inverse;
      return std::tuple(weight * dx, weight * dy, weight * dz);
    };
    return weft::reduce(weft::plus, std::tuple(0.f, 0.f, 0.f), weft::map(pull, xs, ys, zs, masses));
  };
  return weft::map(acceleration, xs, ys, zs);
});

}  // namespace bench::programs
