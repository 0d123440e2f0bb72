// The objectives that are differentiated. Each takes its parameters first.
#pragma once

#include <tuple>
#include <weft/weft.hpp>

#include "problems/gradients.hpp"

namespace bench::programs {

constexpr auto lse = weft::fn([](auto xs) {
  auto top = weft::maximum(xs);
  return top + weft::log(weft::sum(weft::exp(xs - top)));
});

// The terms that depend on no parameter are passed in as `constant`.
constexpr auto gmm = weft::fn([](auto parameters, auto points, auto m, auto gamma, auto constant) {
  auto [alpha, mu, q, lower] = parameters;
  auto d = weft::extent(points, 1);
  auto triangle = [&](auto diagonal, auto below) {
    return weft::tabulate(d, d, [&](auto row, auto column) {
      auto position = column * (2 * d - column - 1) / 2 + row - column - 1;
      return weft::select(row > column, below[position],
                          weft::select(row == column, diagonal[column], 0));
    });
  };
  auto factors = weft::map(triangle, weft::exp(q), lower);

  auto log_densities = [&](auto offset, auto centre, auto factor) {
    auto centred = weft::map([&](auto point) { return point - centre; }, points);
    auto whitened = weft::matmul(centred, weft::transpose(factor));
    return offset - weft::sum(whitened * whitened, weft::axis<1>) / 2;
  };
  auto beta = weft::map(log_densities, alpha + weft::sum(q, weft::axis<1>), mu, factors);

  auto likelihood =
      weft::sum(weft::map(lse, weft::transpose(beta))) - weft::length(points) * lse(alpha);
  auto prior = m * weft::sum(q) - gamma * gamma / 2 * weft::sum(factors * factors);
  return likelihood + prior + constant;
});

constexpr auto mlp = weft::fn([](auto parameters, auto inputs, auto labels) {
  auto [w1, b1, w2, b2] = parameters;
  auto layer = [](auto xs, auto weights, auto bias) {
    return weft::map([&](auto row) { return row + bias; }, weft::matmul(xs, weights));
  };
  auto scores = layer(weft::max(layer(inputs, w1, b1), 0), w2, b2);
  auto loss = [](auto row, auto label) { return lse(row) - row[label]; };
  return weft::sum(weft::map(loss, scores, labels)) / weft::length(labels);
});

constexpr auto nbody_energy = weft::fn([](auto position, auto masses) {
  auto xs = position[0], ys = position[1], zs = position[2];
  auto with_earlier = [&](auto i, auto x, auto y, auto z, auto mass) {
    auto potential = [&](auto j) {
      auto dx = xs[j] - x, dy = ys[j] - y, dz = zs[j] - z;
      return masses[j] * weft::rsqrt(dx * dx + dy * dy + dz * dz + NbodyEnergy::softening);
    };
    return mass * weft::sum(weft::tabulate(i, potential));
  };
  return -weft::sum(weft::map(with_earlier, weft::iota(weft::length(masses)), xs, ys, zs, masses));
});

constexpr auto linrec_energy = weft::fn([](auto coefficients) {
  auto then = [](auto first, auto second) {
    auto [a, b] = first;
    auto [c, d] = second;
    return std::tuple(a * c, b * c + d);
  };
  auto ys = std::get<1>(weft::scan(then, std::tuple(1.0, 0.0), coefficients));
  return weft::dot(ys, ys);
});

}  // namespace bench::programs
