// Draws the Mandelbrot set to mandelbrot.pgm. Each pixel loops for its own number of steps.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr int width = 900, height = 700, step_limit = 255;
constexpr double left = -2.2, top = -1.2, pixel = 2.4 / height;

// How many steps z -> z^2 + c takes to leave the circle of radius 2.
constexpr auto escape_time(auto cx, auto cy) {
  auto still_inside = [](auto state) {
    auto [x, y, steps] = state;
    return steps < step_limit && x * x + y * y <= 4;
  };
  auto square_and_add = [&](auto state) {
    auto [x, y, steps] = state;
    return std::tuple{x * x - y * y + cx, 2 * x * y + cy, steps + 1};
  };
  return std::get<2>(weft::loop_while(std::tuple{cx, cy, 0}, still_inside, square_and_add));
}

constexpr auto draw = weft::fn([](auto rows, auto columns) {
  return weft::tabulate(rows, columns, [](auto i, auto j) {
    auto steps = escape_time(left + j * pixel, top + i * pixel);
    return weft::cast<std::uint8_t>(
        weft::select(steps < step_limit, 32 * weft::sqrt(1.0 * steps), 0.0));
  });
});

int plain_shade(std::complex<double> c) {
  int steps = 0;
  for (auto z = c; steps < step_limit && std::norm(z) <= 4; z = z * z + c) ++steps;
  return steps < step_limit ? std::min(255, static_cast<int>(32 * std::sqrt(steps))) : 0;
}

int main() {
  const weft::Array<std::uint8_t, 2> picture = draw(height, width);

  std::ofstream file("mandelbrot.pgm", std::ios::binary);
  file << "P5\n" << width << ' ' << height << "\n255\n";
  file.write(reinterpret_cast<const char*>(picture.data()), width * height);
  if (!file.flush()) {
    std::cerr << "Cannot write mandelbrot.pgm\n";
    return EXIT_FAILURE;
  }
  std::cout << "Wrote mandelbrot.pgm\n";

  // At the set's edge, one fused multiply-add is enough to change a pixel.
  double differing = 0;
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < width; ++j) {
      if (picture(i, j) != plain_shade({left + j * pixel, top + i * pixel})) ++differing;
    }
  }
  example::check(differing / (width * height), 0, 0.001);
}
