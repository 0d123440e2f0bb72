#pragma once

#include <limits>
#include <weft/lang/float_parts.hpp>
#include <weft/lang/scalars.hpp>

// The functions of <cmath> and <bit>. Argument-dependent lookup finds them too, so generic code
// that says `using std::exp; exp(x)` works on symbolic values.
namespace weft {
namespace detail {

template <class... X>
using FloatFor = std::conditional_t<std::is_floating_point_v<typename Meeting<X...>::Scalar>,
                                    typename Meeting<X...>::Scalar, double>;

/// A function that `formula` writes in other operations, its first operand being converted to the
/// first result's type.
template <Ids (*formula)(ir::Term, ir::Term)>
struct Composed {
  static constexpr Ids record(const Operands& in) {
    const List<Type> types = in.result_types();
    Ids results;
    for (int k = 0; k < types.size(); ++k)
      results.append(ir::pointwise(in.b, in.rest(0), ir::Calls([&](const Ids& x) {
                                     return Ids{formula(ir::Term(in.b, x[0]).to(types[0]),
                                                        {in.b, x.back()})[k]};
                                   })));
    return results;
  }
};

}  // namespace detail

#define WEFT_FUNCTION_1(Name, name)                                                       \
  template <Operand X>                                                                    \
  constexpr auto name(X&& x, Site site = Site::here()) {                                  \
    return detail::elementwise<ir::Op::Name, detail::FloatFor<X>>(site, WEFT_FORWARD(x)); \
  }
#define WEFT_FUNCTION_2(Name, name)                                                         \
  template <Operand X, Operand Y>                                                           \
  constexpr auto name(X&& x, Y&& y, Site site = Site::here()) {                             \
    return detail::elementwise<ir::Op::Name, detail::FloatFor<X, Y>>(site, WEFT_FORWARD(x), \
                                                                     WEFT_FORWARD(y));      \
  }
#define WEFT_FUNCTION(Name, name, operands, cost) WEFT_FUNCTION_##operands(Name, name)
WEFT_EXACT_FUNCTIONS(WEFT_FUNCTION)
WEFT_LIBRARY_FUNCTIONS(WEFT_FUNCTION)
WEFT_FUNCTION_1(Rsqrt, rsqrt)
WEFT_FUNCTION_1(Abs, fabs)
WEFT_FUNCTION_1(Rint, nearbyint)
#undef WEFT_FUNCTION
#undef WEFT_FUNCTION_1
#undef WEFT_FUNCTION_2

template <Operand X>
constexpr auto abs(X&& x, Site site = Site::here()) {
  return detail::elementwise<ir::Op::Abs, detail::Promoted<element_t<X>>>(site, WEFT_FORWARD(x));
}

/// x * y + z, rounded once.
template <Operand X, Operand Y, Operand Z>
constexpr auto fma(X&& x, Y&& y, Z&& z, Site site = Site::here()) {
  return detail::elementwise<ir::Op::Fma, detail::FloatFor<X, Y, Z>>(
      site, WEFT_FORWARD(x), WEFT_FORWARD(y), WEFT_FORWARD(z));
}

template <Operand X>
constexpr auto isnan(const X& x) {
  return x != x;
}
template <Operand X>
constexpr auto isinf(X&& x) {
  return weft::fabs(WEFT_FORWARD(x)) == std::numeric_limits<detail::FloatFor<X>>::infinity();
}
template <Operand X>
constexpr auto isfinite(X&& x) {
  return weft::fabs(WEFT_FORWARD(x)) < std::numeric_limits<detail::FloatFor<X>>::infinity();
}
template <Operand X>
constexpr auto signbit(X&& x) {
  return weft::copysign(detail::FloatFor<X>{1}, WEFT_FORWARD(x)) < 0;
}

/// Unlike `min` and `max`, these ignore a NaN.
template <Operand X, Operand Y>
constexpr auto fmin(const X& x, const Y& y) {
  return weft::select(y < x || x != x, y, x);
}
template <Operand X, Operand Y>
constexpr auto fmax(const X& x, const Y& y) {
  return weft::select(x < y || x != x, y, x);
}
template <Operand X, Operand Y>
constexpr auto fdim(X&& x, Y&& y) {
  return weft::max(WEFT_FORWARD(x) - WEFT_FORWARD(y), 0);
}

/// x * 2^n, rounded once.
template <Operand X, Operand N>
  requires std::integral<element_t<N>>
constexpr auto ldexp(X&& x, N&& n, Site site = Site::here()) {
  using namespace detail;
  return call<Composed<float_parts::ldexp>,
              Value<FloatFor<X>, rank_of<typename Meeting<X, N>::Form>>>(site, WEFT_FORWARD(x),
                                                                         WEFT_FORWARD(n));
}

/// The exponent of x, as a float.
template <Operand X>
constexpr auto logb(X&& x) {
  using namespace detail;
  return call<Composed<float_parts::logb>, Value<FloatFor<X>, rank_v<X>>>({}, WEFT_FORWARD(x));
}

/// x - n * y for the integer n nearest to x / y, exactly.
template <Operand X, Operand Y>
constexpr auto remainder(X&& x, Y&& y, Site site = Site::here()) {
  using namespace detail;
  return call<Composed<float_parts::remainder>,
              Value<FloatFor<X, Y>, rank_of<typename Meeting<X, Y>::Form>>>(site, WEFT_FORWARD(x),
                                                                            WEFT_FORWARD(y));
}

/// The tuple of a fraction in [0.5, 1) and an int n such that x is the fraction times 2^n.
template <Operand X>
constexpr auto frexp(X&& x) {
  using namespace detail;
  return call<Composed<float_parts::frexp>, Symbolic<std::tuple<FloatFor<X>, int>, rank_v<X>>>(
      {}, WEFT_FORWARD(x));
}

/// The tuple of the fractional and the whole part of x, each with its sign.
template <Operand X>
constexpr auto modf(X&& x) {
  using namespace detail;
  return call<Composed<float_parts::modf>,
              Symbolic<std::tuple<FloatFor<X>, FloatFor<X>>, rank_v<X>>>({}, WEFT_FORWARD(x));
}

template <Operand X, Operand Low, Operand High>
constexpr auto clamp(X&& x, Low&& low, High&& high) {
  return weft::min(weft::max(WEFT_FORWARD(x), WEFT_FORWARD(low)), WEFT_FORWARD(high));
}
template <Operand X, Operand Y, Operand T>
constexpr auto lerp(const X& x, const Y& y, const T& t) {
  return (1 - t) * x + t * y;
}

// The counts of <bit> take any integer, and give int.
#define WEFT_BIT_COUNT(name, Name)                                                                \
  template <Operand X>                                                                            \
    requires std::integral<element_t<X>>                                                          \
  constexpr auto name(X&& x) {                                                                    \
    return weft::cast<int>(detail::elementwise<ir::Op::Name, std::make_unsigned_t<element_t<X>>>( \
        {}, WEFT_FORWARD(x)));                                                                    \
  }
WEFT_BIT_COUNT(popcount, Popcount)
WEFT_BIT_COUNT(countl_zero, Clz)
WEFT_BIT_COUNT(countr_zero, Ctz)
#undef WEFT_BIT_COUNT

template <Operand X>
constexpr auto countl_one(X&& x) {
  return weft::countl_zero(weft::cast<element_t<X>>(~WEFT_FORWARD(x)));
}
template <Operand X>
constexpr auto countr_one(X&& x) {
  return weft::countr_zero(weft::cast<element_t<X>>(~WEFT_FORWARD(x)));
}
template <Operand X>
constexpr auto bit_width(X&& x) {
  return int{8 * sizeof(element_t<X>)} - weft::countl_zero(WEFT_FORWARD(x));
}

}  // namespace weft
