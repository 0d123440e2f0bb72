// The accuracy of the math functions, against long double.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr int allowed_ulps = 4;

// Each group is generic code that knows nothing of Weft, so it serves as the program and as the
// model.
constexpr auto exponentials = [](auto x, auto) {
  using std::exp, std::exp2, std::expm1, std::log, std::log2, std::log10, std::log1p, std::sqrt,
      std::cbrt, std::erf, std::erfc;
  return std::tuple{exp(x),   exp2(x), expm1(x), log(x), log2(x), log10(x),
                    log1p(x), sqrt(x), cbrt(x),  erf(x), erfc(x)};
};

constexpr auto angles = [](auto x, auto) {
  using std::sin, std::cos, std::tan, std::asin, std::acos, std::atan, std::sinh, std::cosh,
      std::tanh, std::asinh, std::acosh, std::atanh;
  return std::tuple{sin(x),  cos(x),  tan(x),  asin(x),  acos(x),  atan(x),
                    sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x)};
};

constexpr auto binaries = [](auto x, auto y) {
  using std::pow, std::atan2, std::hypot, std::fmod, std::copysign, std::fma, std::abs;
  return std::tuple{pow(x, y),      atan2(x, y),  hypot(x, y), fmod(x, y),
                    copysign(x, y), fma(x, y, x), abs(x)};
};

template <class T>
void check_accuracy(const auto& program, const auto& model) {
  auto xs = random_reals<T>(400, -1, 1, 1);
  for (T x : random_reals<T>(400, -20, 20, 2)) xs.push_back(x);
  auto ys = random_reals<T>(800, -5, 5, 3);
  const T specials[] = {0, 1, -1, 2, -3, 1e-20f, 1e5f, inf, -inf, not_a_number};
  for (T x : specials) {
    for (T y : specials) {
      xs.push_back(x);
      ys.push_back(y);
    }
  }
  const Index n = std::ssize(xs);
  const auto exact = tabulated(n, [&](Index i) {
    return std::apply([](auto... values) { return std::array{values...}; },
                      model(static_cast<long double>(xs[i]), static_cast<long double>(ys[i])));
  });

  on_every_target([&](auto target) {
    int position = 0;
    const auto check_next = [&](const auto& result) {
      INFO("function " << position << " of the group, counting from 0");
      CHECK(within_ulps(result, tabulated(n, [&](Index i) { return exact[i][position]; }),
                        allowed_ulps));
      ++position;
    };
    std::apply([&](const auto&... results) { (check_next(results), ...); },
               program(target, xs, ys));
  });
}

}  // namespace

TEMPLATE_TEST_CASE("exponentials, logarithms, roots and error functions are within 4 ulp", "",
                   float, double) {
  constexpr auto program =
      weft::fn([](auto xs, auto ys) { return weft::map(exponentials, xs, ys); });
  check_accuracy<TestType>(program, exponentials);
}

TEMPLATE_TEST_CASE("trigonometric and hyperbolic functions are within 4 ulp", "", float, double) {
  constexpr auto program = weft::fn([](auto xs, auto ys) { return weft::map(angles, xs, ys); });
  check_accuracy<TestType>(program, angles);
}

TEMPLATE_TEST_CASE("functions of two arguments are within 4 ulp", "", float, double) {
  constexpr auto program = weft::fn([](auto xs, auto ys) { return weft::map(binaries, xs, ys); });
  check_accuracy<TestType>(program, binaries);
}

TEST_CASE("rsqrt, the gamma functions and constant powers apply to whole arrays") {
  constexpr auto program = weft::fn([](auto xs) {
    return std::tuple{weft::rsqrt(xs), weft::tgamma(xs), weft::lgamma(xs), weft::pow(-xs, 3),
                      weft::pow(2, xs)};
  });
  const auto xs = random_reals(257, 3, 20);
  const auto exact = [&](auto f) {
    return tabulated(257, [&](Index i) { return f(static_cast<long double>(xs[i])); });
  };
  on_every_target([&](auto target) {
    const auto [inverse_roots, gammas, log_gammas, cubes, powers_of_two] = program(target, xs);
    CHECK(within_ulps(inverse_roots, exact([](auto x) { return 1 / std::sqrt(x); }), allowed_ulps));
    CHECK(within_ulps(gammas, exact([](auto x) { return std::tgamma(x); }), allowed_ulps));
    CHECK(within_ulps(log_gammas, exact([](auto x) { return std::lgamma(x); }), allowed_ulps));
    CHECK(within_ulps(cubes, exact([](auto x) { return -x * x * x; }), allowed_ulps));
    CHECK(within_ulps(powers_of_two, exact([](auto x) { return std::exp2(x); }), allowed_ulps));
  });
}

TEMPLATE_TEST_CASE("frexp, ldexp, logb, modf and remainder are exact", "", float, double) {
  using T = TestType;
  using Limits = std::numeric_limits<T>;
  constexpr auto parts = weft::fn([](auto xs, auto ys, auto ns) {
    return weft::map(
        [](auto x, auto y, auto n) {
          auto [fraction, exponent] = weft::frexp(x);
          auto [rest, whole] = weft::modf(x);
          return weft::array(fraction, exponent, weft::ldexp(x, n), weft::logb(x), rest, whole,
                             weft::remainder(x, y));
        },
        xs, ys, ns);
  });
  const T values[] = {0,
                      1,
                      T(1.5),
                      T(2.5),
                      3,
                      T(0.1),
                      T(12345.678),
                      Limits::min(),
                      Limits::denorm_min(),
                      3 * Limits::denorm_min(),
                      Limits::min() / 3,
                      Limits::max(),
                      Limits::max() / 3,
                      Limits::infinity(),
                      Limits::quiet_NaN()};
  const int powers[] = {0,    1,    -1,    -2,   127,   -150,    276,
                        -277, 1023, -1075, 2097, -2098, 1 << 30, -(1 << 30)};
  std::vector<T> xs, ys, expected;
  Ints ns;
  for (const T size : values) {
    for (const T x : {size, -size}) {
      for (const T y : values) {
        const int n = powers[ns.size() % std::size(values) % std::size(powers)];
        int exponent = 0;
        T whole = 0;
        const T fraction = std::frexp(x, &exponent);
        const T rest = std::modf(x, &whole);
        expected.insert(expected.end(), {fraction, static_cast<T>(exponent), std::ldexp(x, n),
                                         std::logb(x), rest, whole, std::remainder(x, y)});
        xs.push_back(x);
        ys.push_back(n % 2 == 0 ? y : -y);
        ns.push_back(n);
      }
    }
  }
  on_every_target([&](auto target) {
    CHECK(compare(parts(target, xs, ys, ns), expected, [](T got, T wanted) {
      return std::isnan(wanted) ? std::isnan(got)
                                : got == wanted && std::signbit(got) == std::signbit(wanted);
    }));
  });
}
