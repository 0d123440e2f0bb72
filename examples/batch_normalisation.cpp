// Batch normalisation: gives each feature, a column of the batch, mean 0 and variance 1, then
// scales and shifts it. The transposes are views, so they move nothing.
#include <cmath>
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr float epsilon = 1e-5f;

constexpr auto mean(auto xs) { return weft::sum(xs) / weft::length(xs); }

constexpr auto batch_normalise = weft::fn([](auto batch, auto scales, auto shifts) {
  auto normalise = [](auto feature, auto scale, auto shift) {
    auto centred = feature - mean(feature);
    return scale * weft::rsqrt(mean(centred * centred) + epsilon) * centred + shift;
  };
  return weft::transpose(weft::map(normalise, weft::transpose(batch), scales, shifts));
});

int main() {
  constexpr int samples = 2000, features = 64;
  const auto data = example::random_numbers(samples * features, 0.f, 10.f);
  const auto scales = example::random_numbers(features, 0.5f, 2.f);
  const auto shifts = example::random_numbers(features, -1.f, 1.f);
  const auto batch = weft::view(data.data(), samples, features);

  const weft::Array<float, 2> normalised = batch_normalise(batch, scales, shifts);
  std::cout << batch_normalise.explain(batch, scales, shifts) << '\n';

  for (int j = 0; j < features; ++j) {
    double centre = 0, variance = 0;
    for (int i = 0; i < samples; ++i) centre += batch(i, j) / double{samples};
    for (int i = 0; i < samples; ++i) variance += std::pow(batch(i, j) - centre, 2) / samples;
    for (int i = 0; i < samples; ++i) {
      const double standard = (batch(i, j) - centre) / std::sqrt(variance + epsilon);
      example::check(normalised(i, j), scales[j] * standard + shifts[j], 1e-4);
    }
  }
}
