// Operations nested in each other at random.
#include "ad/sample.hpp"

namespace {

using namespace weft;
using sample::Vector;

// A vector of the length of `x` and `y`. One seed always gives one program.
Vector program(const Vector& x, const Vector& y, int depth, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto f = [depth, first = engine()](const Vector& a, const Vector& b, int which = 0) {
    return program(a, b, depth - 1, first + which);
  };
  const auto n = length(x);
  const auto rows = [&] { return map([&](auto a) { return f(x * a, y); }, y); };
  const auto fill = [&](auto i, auto s) { return update(s, i, sin(s[(i + 1) % n]) * y[i]); };
  switch (depth == 0 ? engine() % 3 : 3 + engine() % 16) {
    case 0: return sin(x);
    case 1: return x * y;
    case 2: return x * 0.5 + y[1];
    case 3: return f(x, y) * reverse(f(y, x, 1));
    case 4: return f(rotate(1, f(x, y)), x, 1);
    case 5: return scan(plus, y[0], f(x, y)) * 0.3;
    case 6: return exclusive_scan(multiplies, x[0], sin(f(x, y)));
    case 7: return matmul(rows(), x) * 0.3;
    case 8:
      return sum(matmul(transpose(rows()), map([&](auto a) { return a - y; }, x)), axis<0>) * 0.1;
    case 9: return loop(2, x, [&](auto, auto s) { return sin(f(s, y)); });
    case 10: return loop(2, f(x, y), [&](auto, auto s) { return loop(n, s, fill); });
    case 11: return cond(x[0] > y[1], [&] { return f(x, y); }, [&] { return f(y, x, 1); });
    case 12:
      return map(
          [&](auto a) {
            return cond(a > 0.6, [&] { return f(x * a, y)[1]; }, [&] { return a * a; });
          },
          x);
    case 13:
      return tabulate(n, [&, z = f(x, y)](auto i) { return select(i > 0, z[i - 1] * y[i], z[i]); });
    case 14: return tabulate(n, [&](auto i) { return sum(slice(f(x, y), 0, i)) * y[i] * 0.4; });
    case 15: return scatter(x, iota(n) * 2 % 3, f(x, y));
    case 16: return reduce_by_index(f(x, y), plus, iota(n) / 2, f(y, x, 1));
    case 17: return x - maximum(f(x, y) + iota(n) * 0.0137);
    default: return x * sum(filter([](auto a) { return a > 0.4; }, f(x, y)));
  }
}

TEST_CASE("random programs") {
  for (int seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    sample::check_function([&](const Vector& x) { return program(x, cos(x), 1 + seed % 3, seed); },
                           sample::point(4));
  }
}

}  // namespace
