// The machine's limits: bytes read, bytes copied and multiply-adds, per second on all cores.

#include <immintrin.h>

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "harness/suite.hpp"
#include "peers/loops.hpp"

namespace bench {
namespace {

#if defined(__AVX512F__)
using Wide = __m512;
void stream(float* to, Wide value) { _mm512_stream_ps(to, value); }
Wide multiply_add(Wide a, Wide b, Wide c) { return _mm512_fmadd_ps(a, b, c); }
#else
using Wide = __m256;
void stream(float* to, Wide value) { _mm256_stream_ps(to, value); }
Wide multiply_add(Wide a, Wide b, Wide c) { return _mm256_fmadd_ps(a, b, c); }
#endif
constexpr Index width = sizeof(Wide) / sizeof(float);

// Several streams per thread can keep more cache misses in flight than one.
template <Index Streams>
u32 checksum(const Vec<i32>& x) {
  std::vector<u32> parts(thread_count());
  const Index span = x.size() / Streams;
  for_each_share(span, [&](Index t, Index begin, Index end) {
    u32 total = 0;
    for (Index i = begin; i < end; ++i)
      for (Index s = 0; s < Streams; ++s) total += x[s * span + i];
    parts[t] = total;
  });
  return std::reduce(parts.begin(), parts.end());
}

Row roof_read(const Sizes& sizes) {
  const Index n = sizes[0];
  const auto x = integers(n, 0, 100);
  const auto want = u32(std::accumulate(x.begin(), x.end(), Index{0}));
  u32 got;
  return measure(
      expect(got, want, 0),
      {{"1 stream", [&] { got = checksum<1>(x); }}, {"4 streams", [&] { got = checksum<4>(x); }}},
      {4.0 * double(n), "GB/s"});
}

Row roof_copy(Index n, bool non_temporal) {
  const auto x = open_unit(n);
  Vec<float> got(n);
  const auto copy = [&] {
    for_each_share(n / width, [&](Index, Index begin, Index end) {
      const float* from = x.data() + begin * width;
      float* to = got.data() + begin * width;
      const Index count = (end - begin) * width;
      if (non_temporal) {
        for (Index i = 0; i < count; i += width)
          stream(to + i, *reinterpret_cast<const Wide*>(from + i));
        _mm_sfence();
      } else {
        std::memcpy(to, from, count * sizeof(float));
      }
    });
  };
  return measure(expect(got, x, 0), {{non_temporal ? "streaming stores" : "memcpy", copy}},
                 {8.0 * double(n), "GB/s read + written"});
}

Row roof_memcpy(const Sizes& sizes) { return roof_copy(sizes[0], false); }

Row roof_stream(const Sizes& sizes) { return roof_copy(sizes[0], true); }

Row roof_fma(const Sizes& sizes) {
  const Index steps = sizes[0];
  constexpr int chains = 12;
  const Index threads = thread_count();
  Vec<float> got(threads);
  const Vec<float> want(threads, 2 * chains);  // x -> x / 2 + 1 settles at 2.
  const auto loops = [&] {
    for_each_share(threads, [&](Index t, Index, Index) {
      Wide half = Wide{} + 0.5f, one = Wide{} + 1.0f, x[chains];
      asm volatile("" : "+v"(half), "+v"(one));
      for (int c = 0; c < chains; ++c) x[c] = one * float(c + 3);
      for (Index step = 0; step < steps; ++step)
        for (Wide& value : x) value = multiply_add(value, half, one);
      Wide total{};
      for (const Wide& value : x) total += value;
      got[t] = total[0];
    });
  };
  return measure(expect(got, want, 1e-6), {{std::to_string(threads) + " threads", loops}},
                 {double(2 * width * chains * steps * threads), "GFLOP/s"});
}

const Registration registration("cpp", {{"roof_read", roof_read},
                                        {"roof_memcpy", roof_memcpy},
                                        {"roof_stream", roof_stream},
                                        {"roof_fma", roof_fma}});

}  // namespace
}  // namespace bench
