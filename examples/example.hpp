// What the examples share: made-up input, and a check of Weft's answer against a plain loop's.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <type_traits>
#include <vector>

namespace example {

// Uniform between `low` and `high`. Each call gives new numbers, and each run the same ones.
template <class T>
std::vector<T> random_numbers(int count, T low, T high) {
  using Uniform = std::conditional_t<std::is_integral_v<T>, std::uniform_int_distribution<T>,
                                     std::uniform_real_distribution<T>>;
  static std::mt19937 engine;
  Uniform uniform(low, high);
  std::vector<T> numbers(count);
  for (T& number : numbers) number = uniform(engine);
  return numbers;
}

// Ends the program with a failure unless the two agree. The tolerance is absolute below 1 and
// relative above.
inline void check(double actual, double expected, double tolerance = 0) {
  if (std::abs(actual - expected) <= tolerance * std::max(1.0, std::abs(expected))) return;
  std::cerr << "Mismatch: got " << actual << ", expected " << expected << '\n';
  std::exit(EXIT_FAILURE);
}

// The same for every element of an array, in row-major order.
template <class T>
void check(const auto& actual, const std::vector<T>& expected, double tolerance = 0) {
  check(static_cast<double>(actual.size()), static_cast<double>(expected.size()));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    check(static_cast<double>(actual.data()[i]), static_cast<double>(expected[i]), tolerance);
  }
}

}  // namespace example
