// The cost of a call on 100 to 100,000 elements, by each way into Weft and as a plain loop.

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include "harness/data.hpp"
#include "overhead/loops.hpp"
#include "programs/flat.hpp"

namespace bench {
namespace {

using Floats = Vec<float>;

constexpr auto axpy = weft::fn([](auto a, auto x, auto y) { return a * x + y; });

void require_close(float got, float want) {
  if (std::abs(got - want) <= 1e-4f * std::max(std::abs(want), 1.f)) return;
  std::cerr << "wrong result: " << got << " instead of " << want << '\n';
  std::exit(1);
}

void time_axpy(benchmark::State& state, auto call) {
  const Index n = state.range(0);
  const Floats x = normal(n), y = normal(n, 4);
  Floats out(n);
  float a = 2;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(a);
    call(a, x, y, out);
    benchmark::ClobberMemory();
  }
  for (Index i = 0; i < n; ++i) require_close(out[i], 2 * x[i] + y[i]);
  state.SetItemsProcessed(state.iterations() * n);
}

void time_sumsq(benchmark::State& state, auto call) {
  const Index n = state.range(0);
  const Floats x = normal(n);
  require_close(call(x), loops::sumsq(x.data(), n));
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(call(x));
  state.SetItemsProcessed(state.iterations() * n);
}

void axpy_loop(benchmark::State& state) {
  time_axpy(state, [](float a, const Floats& x, const Floats& y, Floats& out) {
    loops::axpy(a, x.data(), y.data(), out.data(), std::ssize(x));
  });
}

void axpy_into(benchmark::State& state) {
  time_axpy(state, [](float a, const Floats& x, const Floats& y, Floats& out) {
    axpy.into(weft::view(out))(a, x, y);
  });
}

void axpy_assign(benchmark::State& state) {
  time_axpy(state, [](float a, const Floats& x, const Floats& y, Floats& out) {
    weft::assign(weft::view(out), a * weft::view(x) + weft::view(y));
  });
}

void sumsq_loop(benchmark::State& state) {
  time_sumsq(state, [](const Floats& x) { return loops::sumsq(x.data(), std::ssize(x)); });
}

void sumsq_fn(benchmark::State& state) {
  time_sumsq(state, [](const Floats& x) { return programs::sumsq(x); });
}

void sumsq_eval(benchmark::State& state) {
  time_sumsq(state, [](const Floats& x) {
    return weft::eval(weft::sum(weft::map([](auto v) { return v * v; }, x)));
  });
}

// Real time, because the larger sizes may use more than one thread.
void small_sizes(benchmark::internal::Benchmark* family) {
  family->RangeMultiplier(10)->Range(100, 100'000)->UseRealTime();
}

BENCHMARK(axpy_loop)->Apply(small_sizes);
BENCHMARK(axpy_into)->Apply(small_sizes);
BENCHMARK(axpy_assign)->Apply(small_sizes);
BENCHMARK(sumsq_loop)->Apply(small_sizes);
BENCHMARK(sumsq_fn)->Apply(small_sizes);
BENCHMARK(sumsq_eval)->Apply(small_sizes);

}  // namespace
}  // namespace bench

BENCHMARK_MAIN();
