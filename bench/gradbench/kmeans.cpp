// The cost of a clustering, and Newton's direction for it.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr auto spread = weft::fn([](auto centres, auto points) {
  auto to_nearest = [&](auto point) {
    auto squared_distance = [&](auto centre) {
      auto offset = centre - point;
      return weft::dot(offset, offset);
    };
    return weft::minimum(weft::map(squared_distance, centres));
  };
  return weft::sum(weft::map(to_nearest, points));
});

// The Hessian is diagonal, so its product with ones is all of it.
constexpr auto direction = weft::fn([](auto centres, auto points) {
  auto [slope, curvature] =
      weft::jvp([&](auto at) { return weft::grad(spread)(at, points); }, centres, 1);
  return slope / curvature;
});

auto run(Evaluation& e, const auto& program) {
  return e.measure(program, array<2>(e.input.at("centroids")), array<2>(e.input.at("points")));
}

Json cost(Evaluation& e) { return run(e, spread); }
Json dir(Evaluation& e) { return rows(run(e, direction)); }

const Module kmeans("kmeans", {{"cost", cost}, {"dir", dir}});

}  // namespace
}  // namespace gradbench
