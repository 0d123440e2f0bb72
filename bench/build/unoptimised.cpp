// Kernels against the same plain loops, both on one thread. It is meant to be built with -O0.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>
#include <weft/weft.hpp>

namespace {

constexpr int n = 1 << 18;

double milliseconds(auto work) {
  std::chrono::duration<double, std::milli> least = std::chrono::hours(1);
  for (int run = 0; run < 9; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main() {
  std::vector<float> xs(n), ours(n), theirs(n);
  for (int i = 0; i < n; ++i) xs[i] = static_cast<float>(i % 3);
  const float* const x = xs.data();
  float* const out = theirs.data();

  bool agree = true;
  const auto compare = [&](const char* name, auto kernel, auto loop) {
    const double weft_time = milliseconds(kernel);
    std::printf("| %s | %.2f | %.2f |\n", name, weft_time, milliseconds(loop));
    agree = agree && std::ranges::equal(ours, theirs, [](float a, float b) {
              return std::abs(a - b) <= 1e-5f * b;
            });
  };
  const auto in = weft::view(xs);
  compare(
      "Sum of squares", [&] { ours[0] = weft::eval(weft::seq, weft::dot(xs, xs)); },
      [&] {
        float sum = 0;
        for (int i = 0; i < n; ++i) sum += x[i] * x[i];
        out[0] = sum;
      });
  compare(
      "2x + 1", [&] { weft::assign(weft::seq, ours, 2 * in + 1); },
      [&] {
        for (int i = 0; i < n; ++i) out[i] = 2 * x[i] + 1;
      });
  compare(
      "exp", [&] { weft::assign(weft::seq, ours, weft::exp(in)); },
      [&] {
        for (int i = 0; i < n; ++i) out[i] = std::exp(x[i]);
      });
  compare(
      "Prefix sum", [&] { weft::assign(weft::seq, ours, weft::scan(weft::plus, 0, xs)); },
      [&] {
        float sum = 0;
        for (int i = 0; i < n; ++i) out[i] = sum += x[i];
      });
  return agree ? 0 : 1;
}
