// No SIMD tail reads or writes outside its array: that would fault here.
#include "support/support.hpp"

#include "support/guarded.hpp"

using namespace support;

TEMPLATE_TEST_CASE("kernels stay inside arrays that touch a guard page", "", std::uint8_t, double) {
  using T = TestType;
  constexpr auto program = weft::fn([](auto xs) {
    auto evens = weft::slice(xs, 0, weft::length(xs), 2);
    return std::tuple{weft::cast<T>(xs + weft::reverse(xs)), weft::sum(evens)};
  });
  on_cpu_targets([&](auto target) {
    for (const Touching side : {Touching::PageAfter, Touching::PageBefore}) {
      for (Index n = 0; n < 140; ++n) {
        CAPTURE(n);
        const auto input = guarded(n * sizeof(T), side);
        const auto output = guarded(n * sizeof(T), side);
        const std::span xs(reinterpret_cast<T*>(input.get()), n);
        const std::span out(reinterpret_cast<T*>(output.get()), n);
        std::iota(xs.begin(), xs.end(), T{0});
        double total = -1;
        program.into(out, total)(target, xs);
        CHECK(same(out, Longs(n, n - 1)));
        const Index evens = (n + 1) / 2;
        CHECK(total == static_cast<double>(evens * (evens - 1)));
      }
    }
  });
}
