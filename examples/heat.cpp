// Heat spreads through a plate whose edges are held at fixed temperatures: a five-point stencil in
// a time loop.
#include <algorithm>
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr float diffusion = 0.2f;

constexpr auto diffuse(auto plate) {
  auto rows = weft::extent(plate, 0);
  auto columns = weft::extent(plate, 1);
  return weft::tabulate(rows, columns, [&](auto i, auto j) {
    auto on_edge = i == 0 || j == 0 || i == rows - 1 || j == columns - 1;
    auto here = plate(i, j);
    // These reads would leave the plate at its edge, but select never uses them there.
    auto around = plate(i - 1, j) + plate(i + 1, j) + plate(i, j - 1) + plate(i, j + 1);
    return weft::select(on_edge, here, here + diffusion * (around - 4 * here));
  });
}

constexpr auto simulate = weft::fn([](auto start, auto steps) {
  return weft::loop(steps, start, [](auto, auto plate) { return diffuse(plate); });
});

int main() {
  constexpr int n = 200, steps = 300;
  std::vector<float> plate(n * n, 0.f);
  std::fill_n(plate.begin(), n, 100.f);  // The top edge is hot.

  const weft::Array<float, 2> heated = simulate(weft::view(plate.data(), n, n), steps);
  for (int depth : {0, 5, 10, 20, 40}) {
    std::cout << "Depth " << depth << ": " << heated(depth, n / 2) << " degrees\n";
  }

  for (int step = 0; step < steps; ++step) {
    const std::vector<float> old = plate;
    for (int i = 1; i < n - 1; ++i) {
      for (int k = i * n + 1; k < (i + 1) * n - 1; ++k) {
        plate[k] += diffusion * (old[k - n] + old[k + n] + old[k - 1] + old[k + 1] - 4 * old[k]);
      }
    }
  }
  example::check(heated, plate, 1e-4);
}
