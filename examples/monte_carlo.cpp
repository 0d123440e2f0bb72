// Prices a European call under Black-Scholes by simulation, and finds its seller's value at risk:
// the loss that only one path in a hundred exceeds.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

// The option expires in one year.
constexpr double spot = 100, strike = 105, rate = 0.03, volatility = 0.2;
constexpr double drift = rate - volatility * volatility / 2;

constexpr auto shocks = weft::fn([](auto seed, auto paths) {
  return weft::tabulate(paths, [&](auto path) { return weft::random::normal<double>(seed, path); });
});

constexpr auto price_and_risk = weft::fn([](auto seed, auto paths, auto discount) {
  auto final_prices = spot * weft::exp(drift + volatility * shocks(seed, paths));
  auto payoffs = discount * weft::max(final_prices - strike, 0.0);
  auto price = weft::sum(payoffs) / paths;
  auto losses = weft::sort(payoffs - price);
  return std::tuple{price, losses[paths * 99 / 100]};
});

int main() {
  constexpr int seed = 42, paths = 200'000;
  const double discount = std::exp(-rate);

  const auto [price, value_at_risk] = price_and_risk(seed, paths, discount);
  std::cout << "Price " << price << ", 99% value at risk " << value_at_risk << '\n';

  std::vector<double> payoffs;
  for (double shock : shocks(seed, paths)) {
    payoffs.push_back(discount *
                      std::max(spot * std::exp(drift + volatility * shock) - strike, 0.0));
  }
  std::sort(payoffs.begin(), payoffs.end());
  const double mean = std::accumulate(payoffs.begin(), payoffs.end(), 0.0) / paths;
  example::check(price, mean, 1e-9);
  example::check(value_at_risk, payoffs[paths * 99 / 100] - mean, 1e-9);

  constexpr double price_by_formula = 7.128;
  example::check(price, price_by_formula, 0.02);
}
