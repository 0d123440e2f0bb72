// Existing C++ functions, called from a program.
#include "support/support.hpp"

using namespace support;

namespace {

Index divisors(int n, const double& least) noexcept {
  Index count = 0;
  for (int d = 1; d <= n; ++d) count += n % d == 0 && d >= least ? 1 : 0;
  return count;
}

float checked_root(float x) {
  if (x < 0) throw std::domain_error("no root");
  return std::sqrt(x);
}

}  // namespace

TEST_CASE("host_call takes scalars and arrays, converts them, and fuses") {
  constexpr auto program = weft::fn([](auto ns) {
    return weft::sum(weft::host_call<&divisors>(ns + 1, 2)) + weft::host_call<&divisors>(ns[5], 0);
  });
  const auto ns = tabulated(3001, [](Index i) { return static_cast<int>(i); });
  Index expected = divisors(5, 0);
  for (const int n : ns) expected += divisors(n + 1, 2);
  CHECK(program.explain(ns).temporaries() == 0);
  on_every_target([&](auto target) { CHECK(program(target, ns) == expected); });
}

TEST_CASE("a host function runs only on the chosen side, and its exception reaches the caller") {
  constexpr auto roots = weft::fn([](auto xs, auto least) {
    return weft::map(
        [&](auto x) { return weft::select(x >= least, weft::host_call<&checked_root>(x), 0); }, xs);
  });
  Floats xs(4001, 9);
  Floats expected(4001, 3);
  xs[4000] = -1;
  expected[4000] = 0;
  on_every_target([&](auto target) {
    CHECK(raises<std::domain_error>([&] { return roots(target, xs, -5.f); }, {"no root"}));
    CHECK(same(roots(target, xs, 0.f), expected));
  });
}
