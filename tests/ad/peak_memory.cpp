// A peak never falls, so this says most in a process of its own, as under CTest.
#include <sys/resource.h>

#include "support/support.hpp"

namespace {

using namespace support;

TEST_CASE("strip_mine keeps few of a loop's states") {
  constexpr auto gradient = weft::grad(weft::fn([](auto xs, auto steps) {
    return weft::sum(weft::loop(weft::strip_mine<2>, steps, xs,
                                [](auto, auto ys) { return weft::rotate(1, ys * ys); }));
  }));
  const auto peak_bytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return Index{usage.ru_maxrss} * 1024;
  };
  // All the states would take 500 MiB, and twice the root of their number 32 MiB.
  const Doubles ones(1 << 16, 1);
  const Index before = peak_bytes();
  CHECK(same(gradient(ones, 1000), Doubles(ones.size(), std::ldexp(1.0, 1000))));
  CHECK(peak_bytes() - before < Index{128} << 20);
}

}  // namespace
