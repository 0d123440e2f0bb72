// A network with one hidden layer learns a curve by gradient descent.
#include <cmath>
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr auto mean_squared_error = [](auto network, auto xs, auto ys) {
  auto squared_error = [&](auto x, auto y) {
    auto hidden = weft::tanh(std::get<0>(network) * x + std::get<1>(network));
    auto error = weft::dot(hidden, std::get<2>(network)) - y;
    return error * error;
  };
  return weft::sum(weft::map(squared_error, xs, ys)) / weft::length(xs);
};

// Gives the loss before the step, and the network after it.
constexpr auto descend = weft::fn([](auto network, auto xs, auto ys, auto rate) {
  auto [loss, slopes] = weft::value_and_grad(mean_squared_error)(network, xs, ys);
  auto [scales, shifts, weights] = network;
  auto [of_scales, of_shifts, of_weights] = slopes;
  return std::tuple(loss, std::tuple(scales - rate * of_scales, shifts - rate * of_shifts,
                                     weights - rate * of_weights));
});

int main() {
  constexpr int samples = 256, units = 16;
  const std::vector<float> xs = example::random_numbers(samples, -3.f, 3.f);
  std::vector<float> ys;
  for (const float x : xs) ys.push_back(std::sin(x));
  std::tuple network(example::random_numbers(units, -1.f, 1.f),
                     example::random_numbers(units, -1.f, 1.f),
                     example::random_numbers(units, -0.1f, 0.1f));

  std::vector<float> losses(3001);
  for (float& loss : losses) descend.into(loss, network)(network, xs, ys, 0.05f);
  for (const int step : {0, 30, 300, 3000})
    std::cout << "Step " << step << ": loss " << losses[step] << '\n';

  example::check(losses.back() < losses.front() / 100, true);
}
