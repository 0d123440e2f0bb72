#include "ad/sample.hpp"

namespace {

using namespace weft;
using support::Doubles;

// Checks the function on symbolic values, and that Dual gives the same first and second
// derivatives.
void check_scalar(const char* name, auto f) {
  sample::check(name, [f](auto xs) -> Value<double> { return f(xs[0], xs[1]); }, 2);
  INFO(name);
  const Doubles at = sample::point(2);
  const Doubles want = sample::Compiled([&](auto xs, auto, auto) -> sample::Vector {
    const auto along = [&](auto t) -> Value<double> { return f(xs[0] + t, xs[1] + 2 * t); };
    const auto [slope, curvature] = value_and_grad(grad(along))(xs[0] * 0);
    return array(slope, curvature);
  })(at);
  using D = Dual<Dual<double>>;
  const D y = f(D({at[0], 1}, {1, 0}), D({at[1], 2}, {2, 0}));
  CHECK(support::close_to(Doubles{y.tangent.value, y.tangent.tangent}, want, 1e-12));
}

#define CHECK_SCALAR(...) check_scalar(#__VA_ARGS__, [](auto x, auto y) { return __VA_ARGS__; })

TEST_CASE("every scalar operation has its derivative") {
  CHECK_SCALAR((x + y) * (x - y) / -y + fma(x, y, x * x));
  CHECK_SCALAR(abs(x - y) * fabs(y - x) + copysign(x * x, -y) + copysign(y, x) +
               fmod(7 * x, y) * x);
  CHECK_SCALAR(floor(9 * x) * y + ceil(9 * y) + trunc(x) + round(x) * rint(y) +
               nextafter(x * y, y));
  CHECK_SCALAR(sqrt(x) + 2 * rsqrt(y) + 3 * cbrt(x * y) + 4 * hypot(x, y) + 5 * pow(x, y));
  CHECK_SCALAR(exp(x) + 2 * exp2(y) + 3 * expm1(x * y) + 4 * erf(x) + 5 * erfc(y));
  CHECK_SCALAR(log(x) + 2 * log2(y) + 3 * log10(x * y) + 4 * log1p(x));
  CHECK_SCALAR(sin(x) + 2 * cos(y) + 3 * tan(x * y) + 4 * atan2(x, y));
  CHECK_SCALAR(asin(x) + 2 * acos(y) + 3 * atan(x * y));
  CHECK_SCALAR(sinh(x) + 2 * cosh(y) + 3 * tanh(x * y));
  CHECK_SCALAR(asinh(x) + 2 * acosh(1 + y) + 3 * atanh(x * y));
  CHECK_SCALAR(min(x * x, y) * max(x, y * y) + max(x, 0.5));
  CHECK_SCALAR(select(x < y, x * x, y * x) + select(y < x, x * y, 2.0));
}

TEST_CASE("Dual works on plain scalars") {
  constexpr Dual<double> cube = Dual(2.0, 1.0) * Dual(2.0, 1.0) * Dual(2.0, 1.0);
  STATIC_REQUIRE(cube.tangent == 12);
  CHECK(pow(Dual(-3.f, 1.f), 2).tangent == -6);
  CHECK(std::max(Dual(1.0, 5.0), Dual(1.0, 7.0)).tangent == 5);
}

}  // namespace
