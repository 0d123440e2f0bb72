// A 1-D convolution: each output is the dot product of a window of the signal with the reversed
// kernel. Slices and reversal are views, so nothing is copied.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr auto convolve = weft::fn([](auto signal, auto kernel) {
  auto width = weft::length(kernel);
  return weft::tabulate(weft::length(signal) - width + 1, [&](auto i) {
    return weft::dot(weft::slice(signal, i, i + width), weft::reverse(kernel));
  });
});

int main() {
  constexpr int samples = 100'000, width = 31;
  const auto signal = example::random_numbers(samples, -1.f, 1.f);
  const auto kernel = example::random_numbers(width, 0.f, 1.f);

  const weft::Array<float> filtered = convolve(signal, kernel);
  std::cout << convolve.explain(signal, kernel) << '\n';

  std::vector<double> expected(samples - width + 1);
  for (int i = 0; i + width <= samples; ++i) {
    for (int j = 0; j < width; ++j) expected[i] += signal[i + j] * kernel[width - 1 - j];
  }
  example::check(filtered, expected, 1e-5);
}
