// Symbolic points in space, whose coordinates are separate scalars.
#pragma once

#include <weft/weft.hpp>

namespace gradbench {

using Real = weft::Value<double>;

struct Point {
  Real x, y, z;

  friend constexpr Point operator+(const Point& a, const Point& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend constexpr Point operator-(const Point& a, const Point& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }

  constexpr Point scaled(const Real& k) const { return {k * x, k * y, k * z}; }
  constexpr Real dot(const Point& b) const { return x * b.x + y * b.y + z * b.z; }
  constexpr Point cross(const Point& b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
};

constexpr Point point_at(const auto& xs, int first = 0) {
  return {xs[first], xs[first + 1], xs[first + 2]};
}

// Rodrigues' formula: a turn about `axis` by its length. For no turn, it is the first-order limit.
constexpr Point turned(const Point& p, const Point& axis) {
  const Real squared = axis.dot(axis);
  const auto still = squared == 0;
  const Real angle = weft::sqrt(weft::select(still, 1, squared));
  const Real cos = weft::select(still, 1, weft::cos(angle));
  const Real sin_over_angle = weft::select(still, 1, weft::sin(angle) / angle);
  return p.scaled(cos) + axis.cross(p).scaled(sin_over_angle) +
         axis.scaled(axis.dot(p) * (1 - cos) / (angle * angle));
}

}  // namespace gradbench
