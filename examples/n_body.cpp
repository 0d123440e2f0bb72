// Bodies in a plane attract each other. The program works on a std::vector of ordinary structs.
#include <boost/hana/adapt_struct.hpp>
#include <cmath>
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

struct Body {
  double x, y, vx, vy, mass;
};
BOOST_HANA_ADAPT_STRUCT(Body, x, y, vx, vy, mass);

constexpr double dt = 0.01;
constexpr double softening = 0.01;  // Keeps the force finite when two bodies meet.

// The acceleration that `other` gives `body`.
constexpr auto pull(auto body, auto other) {
  auto dx = other[&Body::x] - body[&Body::x];
  auto dy = other[&Body::y] - body[&Body::y];
  auto closeness = weft::rsqrt(dx * dx + dy * dy + softening);
  auto strength = other[&Body::mass] * closeness * closeness * closeness;
  return std::tuple{strength * dx, strength * dy};
}

constexpr auto advance(auto body, auto bodies) {
  auto pulls = weft::map([&](auto other) { return pull(body, other); }, bodies);
  auto [ax, ay] = weft::reduce(weft::plus, std::tuple{0.0, 0.0}, pulls);
  auto vx = body[&Body::vx] + dt * ax;
  auto vy = body[&Body::vy] + dt * ay;
  return weft::make<Body>(body[&Body::x] + dt * vx, body[&Body::y] + dt * vy, vx, vy,
                          body[&Body::mass]);
}

constexpr auto simulate = weft::fn([](auto start, auto steps) {
  return weft::loop(steps, start, [](auto, auto bodies) {
    return weft::map([&](auto body) { return advance(body, bodies); }, bodies);
  });
});

void step_plainly(std::vector<Body>& bodies) {
  for (Body& body : bodies) {
    for (const Body& other : bodies) {
      const double dx = other.x - body.x, dy = other.y - body.y;
      const double strength = other.mass / std::pow(dx * dx + dy * dy + softening, 1.5);
      body.vx += dt * strength * dx;
      body.vy += dt * strength * dy;
    }
  }
  for (Body& body : bodies) {
    body.x += dt * body.vx;
    body.y += dt * body.vy;
  }
}

int main() {
  constexpr int count = 500, steps = 10;
  const auto xs = example::random_numbers(count, -1.0, 1.0);
  const auto ys = example::random_numbers(count, -1.0, 1.0);
  std::vector<Body> bodies(count);
  for (int i = 0; i < count; ++i) bodies[i] = {xs[i], ys[i], -ys[i], xs[i], 1.0 / count};

  const weft::Array<Body> moved = simulate(bodies, steps);
  std::cout << "The first body went from (" << xs[0] << ", " << ys[0] << ") to (" << moved(0).x
            << ", " << moved(0).y << ")\n";

  for (int step = 0; step < steps; ++step) step_plainly(bodies);
  for (int i = 0; i < count; ++i) {
    example::check(moved(i).x, bodies[i].x, 1e-10);
    example::check(moved(i).y, bodies[i].y, 1e-10);
  }
}
