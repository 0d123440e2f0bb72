// One pass over a vector, with oneTBB, OpenMP SIMD and the parallel standard algorithms.

#include <tbb/parallel_scan.h>

#include <algorithm>
#include <cmath>
#include <execution>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "harness/suite.hpp"
#include "peers/loops.hpp"
#include "problems/flat.hpp"

namespace bench {
namespace {

Row sumsq(const Sizes& sizes) {
  const Sumsq problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  float got;
  const auto loops = [&] { got = float(parallel_sum(n, [&](Index i) { return x[i] * x[i]; })); };
  return measure(expect(got, problem), {{"parallel_reduce", loops}});
}

i32 running_sum(const i32* __restrict x, i32* __restrict out, Index n, i32 total) {
#pragma omp simd reduction(inscan, + : total)
  for (Index i = 0; i < n; ++i) {
    total += x[i];
#pragma omp scan inclusive(total)
    out[i] = total;
  }
  return total;
}

Row prefix(const Sizes& sizes) {
  const Prefix problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  Vec<i32> got(n);
  const auto scan = [&] {
    const auto body = [&](const Range& r, i32 total, bool is_final) {
      return is_final ? running_sum(&x[r.begin()], &got[r.begin()], r.size(), total)
                      : std::accumulate(x.begin() + r.begin(), x.begin() + r.end(), total);
    };
    tbb::parallel_scan(Range(0, n, block), 0, body, std::plus());
  };
  const auto serial = [&] { running_sum(x.data(), got.data(), n, 0); };
  const auto standard = [&] {
    std::inclusive_scan(std::execution::par_unseq, x.begin(), x.end(), got.begin());
  };
  return measure(
      expect(got, problem),
      {{"parallel_scan, omp simd", scan}, {"serial omp simd", serial}, {"par_unseq", standard}});
}

Row filter_map(const Sizes& sizes) {
  const FilterMap problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  Vec<float> got(n);
  Index count = 0;
  const auto positive = [](float v) { return v > 0; };
  // Branch-free: a rejected value is overwritten by the next, so stop at the last keeper.
  const auto pack = [&](Index begin, Index end, Index at) {
    while (end > begin && !positive(x[end - 1])) --end;
    for (float v : std::span(x).subspan(begin, end - begin)) {
      got[at] = 2 * v + 1;
      at += positive(v);
    }
    return at;
  };
  const auto scan = [&] {
    const auto body = [&](const Range& r, Index at, bool is_final) {
      return is_final ? pack(r.begin(), r.end(), at)
                      : at + std::count_if(x.begin() + r.begin(), x.begin() + r.end(), positive);
    };
    count = tbb::parallel_scan(Range(0, n, block), Index{0}, body, std::plus());
  };
  const auto standard = [&] {
    constexpr auto policy = std::execution::par_unseq;
    const auto end = std::copy_if(policy, x.begin(), x.end(), got.begin(), positive);
    std::for_each(policy, got.begin(), end, [](float& v) { v = 2 * v + 1; });
    count = end - got.begin();
  };
  Check check = expect(got, problem);
  check.error = [&] {
    return error_of<float, double>(std::span(got).first(count), problem.want, problem.tolerance);
  };
  return measure(check, {{"parallel_scan", scan},
                         {"serial", [&] { count = pack(0, n, 0); }},
                         {"par_unseq", standard}});
}

Row histogram(const Sizes& sizes) {
  const Histogram problem(sizes);
  const Index n = problem.n, bins = problem.bins;
  const auto& keys = problem.keys;
  Vec<i32> got(bins);
  std::vector<Vec<i32>> own(thread_count(), Vec<i32>(bins));
  const auto loops = [&] {
    for_each_share(n, [&](Index t, Index begin, Index end) {
      std::ranges::fill(own[t], 0);
      i32* counts = own[t].data();
      for (i32 key : std::span(keys).subspan(begin, end - begin)) ++counts[key];
    });
    std::ranges::fill(got, 0);
    for (const auto& counts : own) std::ranges::transform(got, counts, got.begin(), std::plus());
  };
  return measure(expect(got, problem), {{"bins per thread", loops}});
}

struct Segments {
  i32 best = 0, head = 0, tail = 0, total = 0;
  friend Segments operator+(Segments l, Segments r) {
    return {std::max({l.best, r.best, l.tail + r.head}), std::max(l.head, l.total + r.head),
            std::max(r.tail, l.tail + r.total), l.total + r.total};
  }
};

Row mss(const Sizes& sizes) {
  const Mss problem(sizes);
  const Index n = problem.n;
  const auto& x = problem.x;
  i32 got;
  const auto loops = [&] {
    const auto body = [&](const Range& r, Segments before) {
      i32 best = 0, highest = 0, lowest = 0, total = 0;
      for (Index i = r.begin(); i < r.end(); ++i) {
        total += x[i];
        highest = std::max(highest, total);
        lowest = std::min(lowest, total);
        best = std::max(best, total - lowest);
      }
      return before + Segments{best, highest, total - lowest, total};
    };
    got = tbb::parallel_reduce(Range(0, n, block), Segments{}, body, std::plus()).best;
  };
  return measure(expect(got, problem), {{"parallel_reduce", loops}});
}

struct Affine {
  float scale = 1, shift = 0;
  Affine then(Affine next) const { return {next.scale * scale, next.scale * shift + next.shift}; }
};

Row linrec(const Sizes& sizes) {
  const Linrec problem(sizes);
  const Index n = problem.n;
  const auto &a = problem.a, &b = problem.b;
  Vec<float> got(n);
  const auto scan = [&] {
    const auto body = [&](const Range& r, Affine map, bool is_final) {
      float scale = map.scale, y = map.shift;
      for (Index i = r.begin(); i < r.end(); ++i) {
        scale *= a[i];
        y = a[i] * y + b[i];
        if (is_final) got[i] = y;
      }
      return Affine{scale, y};
    };
    tbb::parallel_scan(Range(0, n, block), Affine{}, body,
                       [](Affine l, Affine r) { return l.then(r); });
  };
  const auto serial = [&] {
    float y = 0;
    for (Index i = 0; i < n; ++i) got[i] = y = a[i] * y + b[i];
  };
  return measure(expect(got, problem), {{"parallel_scan", scan}, {"serial", serial}});
}

float discounted_payoff(float z) {
  constexpr auto spot = float(BlackScholes::spot), strike = float(BlackScholes::strike),
                 rate = float(BlackScholes::rate), volatility = float(BlackScholes::volatility),
                 expiry = float(BlackScholes::expiry);
  const float growth =
      (rate - volatility * volatility / 2) * expiry + volatility * std::sqrt(expiry) * z;
  return std::exp(-rate * expiry) * std::max(spot * std::exp(growth) - strike, 0.0f);
}

Row black_scholes(const Sizes& sizes) {
  const BlackScholes problem(sizes);
  const Index n = problem.n;
  const auto& z = problem.z;
  float got;
  const auto loops = [&] {
    got = float(parallel_sum(n, [&](Index i) { return discounted_payoff(z[i]); }) / double(n));
  };
  return measure(expect(got, problem), {{"parallel_reduce", loops}});
}

const Registration registration("cpp", {{"sumsq", sumsq},
                                        {"prefix", prefix},
                                        {"filter_map", filter_map},
                                        {"histogram", histogram},
                                        {"mss", mss},
                                        {"linrec", linrec},
                                        {"black_scholes", black_scholes}});

}  // namespace
}  // namespace bench
