// An operation with no derivative rule is refused, not taken as a constant.
// Expected: no derivative
#include <weft/weft.hpp>

constexpr auto slope = weft::grad(weft::fn([](auto x) {
#ifdef MISTAKE
  return x * weft::lgamma(x);
#else
  return x * weft::lgamma(weft::stop_gradient(x));
#endif
}));

double run(double x) { return slope(x); }
