// The workloads that make one pass over a vector.
#pragma once

#include <weft/weft.hpp>

#include <tuple>

namespace bench::programs {

constexpr auto sumsq =
    weft::fn([](auto xs) { return weft::sum(weft::map([](auto x) { return x * x; }, xs)); });

constexpr auto prefix = weft::fn([](auto xs) { return weft::scan(weft::plus, 0, xs); });

constexpr auto filter_map = weft::fn([](auto xs) {
  auto positive = weft::filter([](auto x) { return x > 0.f; }, xs);
  return weft::map([](auto x) { return 2.f * x + 1.f; }, positive);
});

constexpr auto histogram = weft::fn([](auto keys, auto bins) {
  return weft::reduce_by_index(weft::replicate(bins, 0), weft::plus, keys, 1);
});

// A stretch is summarised by its best segment, best prefix, best suffix and total.
constexpr auto mss = weft::fn([](auto xs) {
  auto summarise = [](auto x) {
    auto gain = weft::max(x, 0);
    return std::tuple(gain, gain, gain, x);
  };
  auto join = [](auto left, auto right) {
    auto [left_best, left_head, left_tail, left_total] = left;
    auto [right_best, right_head, right_tail, right_total] = right;
    return std::tuple(weft::max(weft::max(left_best, right_best), left_tail + right_head),
                      weft::max(left_head, left_total + right_head),
                      weft::max(right_tail, left_tail + right_total), left_total + right_total);
  };
  return std::get<0>(weft::reduce(join, std::tuple(0, 0, 0, 0), weft::map(summarise, xs)));
});

// Composes the steps y -> a y + b. Starting from 0, y is the composition's shift.
constexpr auto linrec = weft::fn([](auto a, auto b) {
  auto compose = [](auto first, auto second) {
    auto [first_scale, first_shift] = first;
    auto [second_scale, second_shift] = second;
    return std::tuple(second_scale * first_scale, second_scale * first_shift + second_shift);
  };
  return std::get<1>(weft::unzip(weft::scan(compose, std::tuple(1.f, 0.f), weft::zip(a, b))));
});

constexpr auto black_scholes = weft::fn([](auto shocks, auto option) {
  auto [spot, strike, rate, volatility, expiry] = option;
  auto drift = (rate - volatility * volatility / 2.f) * expiry;
  auto prices = spot * weft::exp(drift + volatility * weft::sqrt(expiry) * shocks);
  auto payoffs = weft::max(prices - strike, 0.f);
  return weft::exp(-rate * expiry) * weft::sum(payoffs) / weft::cast<float>(weft::length(shocks));
});

}  // namespace bench::programs
