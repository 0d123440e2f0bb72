// Bounds on memory. A peak never falls, so these say most in a process of their own, as under
// CTest.
#include "support/support.hpp"

#include <sys/resource.h>

#include "support/arena.hpp"

using namespace support;

namespace {

constexpr Index mebibyte = 1 << 20;

Index peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return Index{usage.ru_maxrss} * 1024;
#endif
}

}  // namespace

TEST_CASE("a nested map keeps temporaries for a bounded batch of rows") {
  constexpr auto mirror_sums = weft::fn([](auto rows, auto columns) {
    return weft::tabulate(rows, [&](auto i) {
      auto running = weft::scan(weft::plus, 0, weft::replicate(columns, i));
      return weft::maximum(running + weft::reverse(running));
    });
  });
  // All the rows' scans together would take 1 GiB.
  constexpr Index rows = 4096, columns = 32768;
  const auto expected = tabulated(rows, [](Index i) { return i * (columns + 1); });
  const Index before = peak_bytes();
  CHECK(same(with_threads(4, [&] { return mirror_sums(rows, columns); }), expected));
  CHECK(peak_bytes() - before < 128 * mebibyte);
}

TEST_CASE("an element-by-element overlap costs no temporary") {
  const Floats xs(64 * mebibyte, 1.f);
  Floats ys(64 * mebibyte, 3.f);
  const Index before = peak_bytes();
  weft::assign(ys, 2.f * weft::view(xs) + weft::view(ys));
  CHECK(peak_bytes() - before < 128 * mebibyte);
  CHECK(std::ranges::count(ys, 5.f) == 64 * mebibyte);
}
