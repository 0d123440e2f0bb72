// The discrete Fourier transform, straight from its definition, finds a tone hidden in noise.
#include <cmath>
#include <complex>
#include <iostream>
#include <numbers>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr double tau = 2 * std::numbers::pi;

// Gives the real and the imaginary parts.
constexpr auto dft = weft::fn([](auto signal) {
  auto n = weft::length(signal);
  return weft::tabulate(n, [&](auto frequency) {
    auto angles = -tau * frequency * weft::iota(n) / n;
    return std::tuple{weft::dot(signal, weft::cos(angles)), weft::dot(signal, weft::sin(angles))};
  });
});

int main() {
  constexpr int n = 1000, tone = 50;
  auto signal = example::random_numbers(n, -2.0, 2.0);
  for (int t = 0; t < n; ++t) signal[t] += std::sin(tau * tone * t / n);

  const auto [real, imaginary] = dft(signal);
  const auto loudest =
      weft::eval(weft::argmax(weft::slice(weft::hypot(real, imaginary), 0, n / 2)));
  std::cout << "The loudest frequency is " << loudest << " cycles in " << n << " samples\n";

  for (int frequency = 0; frequency < n; ++frequency) {
    std::complex<double> expected;
    for (int t = 0; t < n; ++t) expected += signal[t] * std::polar(1.0, -tau * frequency * t / n);
    example::check(real(frequency), expected.real(), 1e-8);
    example::check(imaginary(frequency), expected.imag(), 1e-8);
  }
  example::check(static_cast<double>(loudest), tone);
}
