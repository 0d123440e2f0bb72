#include "harness/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace bench {
namespace {

Result measure_one(const Variant& variant, const Check& check) {
  using Clock = std::chrono::steady_clock;
  check.spoil();
  variant.run();
  const double error = check.error();
  std::vector<double> times;
  for (double total = 0; times.size() < 101;) {
    const auto start = Clock::now();
    if (variant.timer) {
      times.push_back(1000 * variant.timer(variant.run));
    } else {
      variant.run();
      times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    total += times.back();
    if ((times.size() >= 7 && total > 300) || (times.size() >= 3 && total > 1000)) break;
  }
  std::ranges::sort(times);
  return {.label = variant.label,
          .median_ms = times[times.size() / 2],
          .min_ms = times[0],
          .runs = times.size(),
          .error = error,
          .ok = error <= check.tolerance};
}

}  // namespace

Row measure(const Check& check, const std::vector<Variant>& variants, Rate rate) {
  Row row;
  for (const Variant& variant : variants) row.results.push_back(measure_one(variant, check));
  std::ranges::sort(row.results, {}, [](const Result& r) { return std::pair(!r.ok, r.median_ms); });
  if (rate.unit) {
    const double billions_a_second = rate.amount / row.results[0].median_ms / 1e6;
    row.note = std::to_string(std::lround(billions_a_second)) + ' ' + rate.unit;
  }
  return row;
}

}  // namespace bench
