// The residuals of bundle adjustment, and their sparse Jacobian.

#include "gradbench/geometry.hpp"
#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr int camera_size = 11, unknowns = camera_size + 3 + 1;
using Unknowns = std::array<Real, unknowns>;  // A camera, a point and a weight.

constexpr Unknowns gathered(const auto& camera, const auto& point, const Real& weight) {
  Unknowns all;
  for (int k = 0; k < camera_size; ++k) all[k] = camera[k];
  for (int k = 0; k < 3; ++k) all[camera_size + k] = point[k];
  all.back() = weight;
  return all;
}

constexpr auto reprojection_error(const Unknowns& u, const auto& feature) {
  const Point seen = turned(point_at(u, camera_size) - point_at(u, 3), point_at(u));
  auto x = seen.x / seen.z, y = seen.y / seen.z;
  auto r2 = x * x + y * y;
  auto scale = u[6] * (1 + r2 * (u[9] + r2 * u[10]));
  return std::tuple(u.back() * (x * scale + u[7] - feature[0]),
                    u.back() * (y * scale + u[8] - feature[1]));
}

constexpr auto weight_error = [](auto weight) { return 1 - weight * weight; };

constexpr auto residuals = weft::fn([](auto cameras, auto points, auto weights, auto seen,
                                       auto features) {
  auto error = [&](auto weight, auto pair, auto feature) {
    return reprojection_error(gathered(cameras[pair[0]], points[pair[1]], weight), feature);
  };
  return std::tuple(weft::map(error, weights, seen, features), weft::map(weight_error, weights));
});

// In CSR form: offsets, then the columns and values of the reprojections, then of the weights.
constexpr auto sparse_jacobian = weft::fn([](auto cameras, auto points, auto weights, auto seen,
                                             auto features) {
  auto two_rows = [&](auto weight, auto pair, auto feature) {
    const auto as_tuple = [](const auto&... x) { return std::tuple(x...); };
    const auto as_array = [](const auto&... x) { return weft::array(x...); };
    auto error = [&](auto u) {
      return reprojection_error(std::apply([](auto... x) { return Unknowns{x...}; }, u), feature);
    };
    auto pullback = std::get<1>(weft::vjp(
        error, std::apply(as_tuple, gathered(cameras[pair[0]], points[pair[1]], weight))));
    return std::apply(as_array,
                      std::tuple_cat(pullback(std::tuple(1, 0)), pullback(std::tuple(0, 1))));
  };
  auto p = weft::length(weights);
  auto first_point = camera_size * weft::length(cameras);
  auto first_weight = first_point + 3 * weft::length(points);
  auto column = [&](auto i, auto, auto k) {
    auto of_point = weft::select(k < unknowns - 1, first_point + 3 * seen(i, 1) + k - camera_size,
                                 first_weight + i);
    return weft::cast<int>(weft::select(k < camera_size, camera_size * seen(i, 0) + k, of_point));
  };
  auto offset = [&](auto row) {
    return weft::cast<int>(row + (unknowns - 1) * weft::min(row, 2 * p));
  };
  return std::tuple(weft::tabulate(3 * p + 1, offset), weft::tabulate(p, 2, unknowns, column),
                    weft::map(two_rows, weights, seen, features),
                    weft::cast<int>(first_weight + weft::iota(p)),
                    weft::map(weft::grad(weight_error), weights));
});

auto run(Evaluation& e, const auto& program) {
  const Json& in = e.input;
  const int n = in.at("n"), m = in.at("m"), p = in.at("p");
  std::vector<std::array<int, 2>> seen(p);
  for (int i = 0; i < p; ++i) seen[i] = {i % n, i % m};
  return e.measure(program, std::vector(n, in.at("cam").get<std::array<double, camera_size>>()),
                   std::vector(m, in.at("x").get<std::array<double, 3>>()),
                   std::vector(p, in.at("w").get<double>()), seen,
                   std::vector(p, in.at("feat").get<std::array<double, 2>>()));
}

Json objective(Evaluation& e) {
  const auto [errors, of_weights] = run(e, residuals);
  const auto& [xs, ys] = errors;
  return {{"reproj_error", {{"elements", {xs(0), ys(0)}}, {"repeated", xs.size()}}},
          {"w_err", {{"element", of_weights(0)}, {"repeated", of_weights.size()}}}};
}

// The eval wants only the first entries and the last.
Json sample(const auto& head, const auto& tail) {
  Json entries = flat(std::span(head.data(), std::min<Index>(head.size(), 2 * unknowns)));
  entries.push_back(tail(tail.size() - 1));
  return entries;
}

Json jacobian(Evaluation& e) {
  const auto [offsets, columns, values, weight_columns, weight_values] = run(e, sparse_jacobian);
  return {{"rows", sample(offsets, offsets)},
          {"cols", sample(columns, weight_columns)},
          {"vals", sample(values, weight_values)}};
}

const Module ba("ba", {{"objective", objective}, {"jacobian", jacobian}});

}  // namespace
}  // namespace gradbench
