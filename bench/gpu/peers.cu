// The workloads in CUB and Thrust, timed as Weft's are. Scratch memory is allocated beforehand.

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <cub/cub.cuh>

#include <memory>
#include <stdexcept>

#include "harness/suite.hpp"
#include "problems/all_pairs.hpp"
#include "problems/flat.hpp"
#include "problems/irregular.hpp"
#include "problems/reorder.hpp"
#include "problems/rows.hpp"
#include "problems/stencils.hpp"

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Device memory that converts to its pointer.
template <class T>
class Cells {
 public:
  explicit Cells(Index count) : count_(count) { check(cudaMalloc(&data_, count * sizeof(T))); }
  explicit Cells(const Vec<T>& from) : Cells(std::ssize(from)) {
    check(cudaMemcpy(data_, from.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;
  ~Cells() { cudaFree(data_); }

  T* get() const { return data_; }

  template <class U>
  Check expect(std::span<const U> want, double tolerance) const {
    const auto error = [=, this] {
      Vec<T> copy(want.size());
      check(cudaMemcpy(copy.data(), data_, copy.size() * sizeof(T), cudaMemcpyDeviceToHost));
      return error_of<T, U>(copy, want, tolerance);
    };
    return {error, [this] { check(cudaMemset(data_, 0x7f, count_ * sizeof(T))); }, tolerance};
  }
  Check expect(const auto& problem) const {
    return expect(std::span(problem.want), problem.tolerance);
  }

 private:
  Index count_;
  T* data_ = nullptr;
};

template <class T>
T fetched(const T* cell) {
  T value;
  check(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

double device_seconds(const std::function<void()>& run) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  run();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds / 1000.0;
}

Row measure_on_device(const Check& wanted, const std::function<void()>& run) {
  return measure(wanted, {{"", run, device_seconds}});
}

// CUB's calls are made twice: first to ask how much scratch they need.
template <class F>
std::function<void()> with_scratch(F call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  return [call, bytes, scratch = std::make_shared<Cells<char>>(bytes + 1)]() mutable {
    check(call(scratch->get(), bytes));
  };
}

template <class F>
void for_each_index(Index n, F f) {
  thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<int>(0),
                     static_cast<int>(n), f);
}

template <class F>
auto tabulated(F f) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), f);
}

// A scalar result is fetched, as Weft's is.
template <class F>
Row sum_of(const auto& problem, const Vec<float>& xs, F term, float scale) {
  const Cells<float> x(xs), total(1);
  const auto sum = with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, x.get(), total.get(),
                                              static_cast<int>(problem.n), cuda::std::plus<>(),
                                              term, 0.f);
  });
  float got = 0;
  return measure_on_device(expect(got, problem), [&] {
    sum();
    got = scale * fetched(total.get());
  });
}

Row sumsq(const Sizes& sizes) {
  const Sumsq problem(sizes);
  return sum_of(problem, problem.x, [] __host__ __device__(float x) { return x * x; }, 1);
}

Row black_scholes(const Sizes& sizes) {
  const BlackScholes p(sizes);
  const auto drift = float((p.rate - p.volatility * p.volatility / 2) * p.expiry),
             spread = float(p.volatility * std::sqrt(p.expiry));
  const auto spot = float(p.spot), strike = float(p.strike);
  return sum_of(
      p, p.z,
      [=] __host__ __device__(float z) {
        return fmaxf(spot * expf(drift + spread * z) - strike, 0);
      },
      float(std::exp(-p.rate * p.expiry) / double(p.n)));
}

Row prefix(const Sizes& sizes) {
  const Prefix problem(sizes);
  const Cells<i32> x(problem.x), got(problem.n);
  return measure_on_device(got.expect(problem),
                           with_scratch([&](void* scratch, std::size_t& bytes) {
                             return cub::DeviceScan::InclusiveSum(
                                 scratch, bytes, x.get(), got.get(), static_cast<int>(problem.n));
                           }));
}

Row filter_map(const Sizes& sizes) {
  const FilterMap problem(sizes);
  const Cells<float> x(problem.x), got(problem.n);
  const Cells<int> count(1);
  const auto out = thrust::make_transform_output_iterator(
      got.get(), [] __host__ __device__(float v) { return 2 * v + 1; });
  const auto positive = [] __host__ __device__(float v) { return v > 0; };
  const auto select = with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, x.get(), out, count.get(), problem.n, positive);
  });
  return measure_on_device(got.expect(problem), [&] {
    select();
    if (fetched(count.get()) != std::ssize(problem.want)) throw std::runtime_error("wrong count");
  });
}

Row histogram(const Sizes& sizes) {
  const Histogram problem(sizes);
  const Cells<i32> keys(problem.keys), got(problem.bins);
  const auto bins = static_cast<int>(problem.bins);
  return measure_on_device(
      got.expect(problem), with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, keys.get(), got.get(), bins + 1,
                                                   0, bins, static_cast<int>(problem.n));
      }));
}

// CUB gives every block a copy of the bins, which is ruinous when they are many.
Row histogram_by_atomics(const Sizes& sizes) {
  const Histogram problem(sizes);
  const Cells<i32> keys(problem.keys), got(problem.bins);
  const auto count = [key = keys.get(), bins = got.get()] __device__(int i) {
    atomicAdd(bins + key[i], 1);
  };
  return measure_on_device(got.expect(problem), [&] {
    check(cudaMemsetAsync(got.get(), 0, problem.bins * sizeof(i32)));
    for_each_index(problem.n, count);
  });
}

Row sort(const Sizes& sizes) {
  const Sort problem(sizes);
  const Cells<float> x(problem.x), got(problem.n);
  return measure_on_device(got.expect(problem),
                           with_scratch([&](void* scratch, std::size_t& bytes) {
                             return cub::DeviceRadixSort::SortKeys(
                                 scratch, bytes, x.get(), got.get(), static_cast<int>(problem.n));
                           }));
}

Row linrec(const Sizes& sizes) {
  const Linrec problem(sizes);
  const Cells<float> a(problem.a), b(problem.b), got(problem.n);
  const float *scale = a.get(), *shift = b.get();
  const auto steps =
      tabulated([=] __host__ __device__(int i) { return float2{scale[i], shift[i]}; });
  const auto out = thrust::make_transform_output_iterator(
      got.get(), [] __host__ __device__(float2 step) { return step.y; });
  const auto compose = [] __host__ __device__(float2 f, float2 g) {
    return float2{g.x * f.x, g.x * f.y + g.y};
  };
  return measure_on_device(got.expect(problem),
                           with_scratch([&](void* scratch, std::size_t& bytes) {
                             return cub::DeviceScan::InclusiveScan(
                                 scratch, bytes, steps, out, compose, static_cast<int>(problem.n));
                           }));
}

Row spmv(const Sizes& sizes) {
  const Spmv problem(sizes);
  const Cells<i32> offsets(problem.offsets), columns(problem.columns);
  const Cells<float> values(problem.values), x(problem.x), got(problem.n);
  const float *value = values.get(), *factor = x.get();
  const i32* const column = columns.get();
  const auto products =
      tabulated([=] __host__ __device__(int k) { return value[k] * factor[column[k]]; });
  return measure_on_device(
      got.expect(problem), with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, products, got.get(), problem.n,
                                               offsets.get(), offsets.get() + 1);
      }));
}

Row normalise(const Sizes& sizes) {
  const Normalise problem(sizes);
  const Cells<float> x(problem.x), got(std::ssize(problem.x));
  const Cells<float2> extremes(problem.rows);
  const auto width = static_cast<int>(problem.columns);
  const float* const cell = x.get();
  const auto both = tabulated([=] __host__ __device__(int k) { return float2{cell[k], cell[k]}; });
  const auto starts = tabulated([=] __host__ __device__(int row) { return row * width; });
  const auto widen = [] __host__ __device__(float2 p, float2 q) {
    return float2{fminf(p.x, q.x), fmaxf(p.y, q.y)};
  };
  const auto reduce = with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, both, extremes.get(), problem.rows,
                                              starts, starts + 1, widen,
                                              float2{INFINITY, -INFINITY});
  });
  const auto rescale = [x = x.get(), y = got.get(), ends = extremes.get(),
                        width] __device__(int k) {
    y[k] = (x[k] - ends[k / width].x) / (ends[k / width].y - ends[k / width].x);
  };
  return measure_on_device(got.expect(problem), [&] {
    reduce();
    for_each_index(std::ssize(problem.x), rescale);
  });
}

Row convolve(const Sizes& sizes) {
  const Convolve problem(sizes);
  const Cells<float> x(problem.x), w(problem.w), got(problem.n);
  const auto one = [x = x.get(), w = w.get(), y = got.get(), n = int(problem.n)] __device__(int i) {
    float sum = 0;
    for (int j = 0; j < int(Convolve::taps); ++j)
      if (const int at = i + int(Convolve::half) - j; at >= 0 && at < n) sum += w[j] * x[at];
    y[i] = sum;
  };
  return measure_on_device(got.expect(problem), [&] { for_each_index(problem.n, one); });
}

Row stencil(const Sizes& sizes) {
  const Stencil problem(sizes);
  const Cells<float> start(problem.start), got(problem.n * problem.n), other(problem.n * problem.n);
  const auto n = static_cast<int>(problem.n);
  static_assert(Stencil::steps % 2 == 0);
  return measure_on_device(got.expect(problem), [&] {
    const float* u = start.get();
    for (int step = 0; step < Stencil::steps; ++step) {
      float* const next = step % 2 ? got.get() : other.get();
      for_each_index(n * n, [u, next, n] __device__(int k) {
        const int i = k / n, j = k % n;
        next[k] = 0.2f * (u[k] + u[i > 0 ? k - n : k] + u[i < n - 1 ? k + n : k] +
                          u[j > 0 ? k - 1 : k] + u[j < n - 1 ? k + 1 : k]);
      });
      u = next;
    }
  });
}

Row nbody(const Sizes& sizes) {
  const Nbody problem(sizes);
  const Cells<float> position(problem.position), mass(problem.mass), got(3 * problem.n);
  const auto one = [p = position.get(), m = mass.get(), out = got.get(),
                    n = int(problem.n)] __device__(int i) {
    float x = 0, y = 0, z = 0;
    for (int j = 0; j < n; ++j) {
      const float dx = p[j] - p[i], dy = p[n + j] - p[n + i], dz = p[2 * n + j] - p[2 * n + i];
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + float(Nbody::softening));
      const float weight = m[j] * inverse * inverse * inverse;
      x += weight * dx, y += weight * dy, z += weight * dz;
    }
    out[i] = x, out[n + i] = y, out[2 * n + i] = z;
  };
  return measure_on_device(got.expect(problem), [&] { for_each_index(problem.n, one); });
}

Row mandelbrot(const Sizes& sizes) {
  const Mandelbrot problem(sizes);
  const Cells<i32> got(problem.n * problem.n);
  const auto one = [out = got.get(), n = int(problem.n),
                    pitch = 3.f / float(problem.n)] __device__(int k) {
    const float cx = pitch * float(k % n) - 2, cy = pitch * float(k / n) - 1.5f;
    int count = 0;
    for (float x = 0, y = 0; count < Mandelbrot::escape_limit && x * x + y * y <= 4; ++count) {
      const float next = x * x - y * y + cx;
      y = 2 * x * y + cy, x = next;
    }
    out[k] = count;
  };
  return measure_on_device(got.expect(problem),
                           [&] { for_each_index(problem.n * problem.n, one); });
}

const Registration cub_rows("cub", {{"sumsq", sumsq},
                                    {"prefix", prefix},
                                    {"filter_map", filter_map},
                                    {"histogram", histogram},
                                    {"sort", sort},
                                    {"linrec", linrec},
                                    {"black_scholes", black_scholes},
                                    {"spmv", spmv},
                                    {"normalise", normalise}});
const Registration thrust_rows("thrust", {{"histogram", histogram_by_atomics},
                                          {"convolve", convolve},
                                          {"stencil", stencil},
                                          {"nbody", nbody},
                                          {"mandelbrot", mandelbrot}});

}  // namespace
}  // namespace bench
