#include "problems/flat.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {

Sumsq::Sumsq(const Sizes& sizes) : n(sizes[0]), x(normal(n)) {
  for (double v : x) want += v * v;
}

Prefix::Prefix(const Sizes& sizes) : n(sizes[0]), x(integers(n, -100, 100)), want(n) {
  std::inclusive_scan(x.begin(), x.end(), want.begin());
}

FilterMap::FilterMap(const Sizes& sizes) : n(sizes[0]), x(normal(n)) {
  for (double v : x)
    if (v > 0) want.push_back(2 * v + 1);
}

Histogram::Histogram(const Sizes& sizes)
    : n(sizes[0]), bins(sizes[1]), keys(integers(n, 0, i32(bins - 1))), want(bins) {
  for (i32 key : keys) ++want[key];
}

Mss::Mss(const Sizes& sizes) : n(sizes[0]), x(integers(n, -100, 100)) {
  for (std::int64_t suffix = 0; i32 v : x) {
    suffix = std::max<std::int64_t>(suffix + v, 0);
    want = std::max(want, suffix);
  }
}

Linrec::Linrec(const Sizes& sizes) : n(sizes[0]), a(open_unit(n)), b(normal(n)), want(n) {
  for (Index i = 0; i < n; ++i) want[i] = (i ? a[i] * want[i - 1] : 0) + b[i];
}

BlackScholes::BlackScholes(const Sizes& sizes) : n(sizes[0]), z(normal(n)) {
  const double drift = (rate - volatility * volatility / 2) * expiry;
  for (double v : z)
    want += std::max(spot * std::exp(drift + volatility * std::sqrt(expiry) * v) - strike, 0.0);
  want *= std::exp(-rate * expiry) / double(n);
}

}  // namespace bench
