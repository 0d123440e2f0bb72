#pragma once

#include <compare>
#include <concepts>
#include <weft/ad/rules.hpp>

namespace weft {

/// A number with its derivative in one direction, for plain scalar code. `T` is a float, or a Dual
/// for higher derivatives.
template <class T>
struct Dual {
  T value{};
  T tangent{};

  constexpr Dual() = default;
  constexpr Dual(T x, T dx) : value(x), tangent(dx) {}
  /// A constant.
  constexpr Dual(T x) : value(x) {}  // NOLINT(google-explicit-constructor)
  template <ir::Scalar U>
  constexpr Dual(U x) : value(static_cast<T>(x)) {}  // NOLINT(google-explicit-constructor)

  template <ir::Op op, std::same_as<Dual>... Rest>
  static constexpr Dual apply(const Dual& x, const Rest&... rest) {
    static_assert(ad::has_rule(op), "weft: this operation has no derivative");
    const Dual operands[] = {x, rest...};
    const T& y = operands[sizeof...(rest) > 0 ? 1 : 0].value;
    Dual result(ad::Arithmetic<T>::template call<op>(x.value, rest.value...));
    // A constant adds nothing even where the slope in it is not finite, as for the 2 in pow(-3, 2).
    for (int k = 0; k <= int{sizeof...(rest)}; ++k)
      if (!ad::is_flat(op, k) && !is_zero(operands[k].tangent))
        result.tangent += ad::chain<T>(op, k, x.value, y, result.value, operands[k].tangent);
    return result;
  }

  friend constexpr Dual operator+(const Dual& x) { return x; }
  friend constexpr Dual operator-(const Dual& x) { return apply<ir::Op::Neg>(x); }
#define WEFT_OPERATOR(symbol, Name)                                     \
  friend constexpr Dual operator symbol(const Dual& x, const Dual& y) { \
    return apply<ir::Op::Name>(x, y);                                   \
  }                                                                     \
  constexpr Dual& operator symbol##=(const Dual & y) { return *this = *this symbol y; }
  WEFT_OPERATOR(+, Add)
  WEFT_OPERATOR(-, Sub)
  WEFT_OPERATOR(*, Mul)
  WEFT_OPERATOR(/, Div)
#undef WEFT_OPERATOR

  /// Comparisons look at the values alone.
  friend constexpr bool operator==(const Dual& x, const Dual& y) { return x.value == y.value; }
  friend constexpr std::partial_ordering operator<=>(const Dual& x, const Dual& y) {
    return x.value <=> y.value;
  }

  /// Whether the value and every tangent are zero.
  static constexpr bool is_zero(const T& x) {
    if constexpr (ir::Scalar<T>)
      return x == 0;
    else
      return T::is_zero(x.value) && T::is_zero(x.tangent);
  }
};

namespace ad {

template <class N>
struct PlainArithmetic {
  static constexpr N number(const N& /*like*/, double value) { return static_cast<N>(value); }
  static constexpr N choose(bool condition, const N& a, const N& b) { return condition ? a : b; }
  static constexpr bool equal(const N& a, const N& b) { return a == b; }
};

template <std::floating_point T>
struct Arithmetic<T> : PlainArithmetic<T> {
  template <Op op>
  static constexpr T call(auto... x) {
    return operation<op, T>(x...);
  }
};

template <class T>
struct Arithmetic<Dual<T>> : PlainArithmetic<Dual<T>> {
  template <Op op>
  static constexpr Dual<T> call(const auto&... x) {
    return Dual<T>::template apply<op>(x...);
  }
};

template <class X>
inline constexpr bool is_dual = false;
template <class T>
inline constexpr bool is_dual<Dual<T>> = true;

/// The Dual among operands that may also be plain numbers.
template <class... X>
  requires(is_dual<X> || ...)
using DualOf = std::common_type_t<X...>;

}  // namespace ad

#define WEFT_FUNCTION(Name, name, operands, ...)     \
  template <class... X, class D = ad::DualOf<X...>>  \
    requires(sizeof...(X) == (operands))             \
  constexpr D name(const X&... x) {                  \
    return D::template apply<ir::Op::Name>(D(x)...); \
  }
WEFT_EXACT_FUNCTIONS(WEFT_FUNCTION)
WEFT_LIBRARY_FUNCTIONS(WEFT_FUNCTION)
WEFT_FUNCTION(Rsqrt, rsqrt, 1)
WEFT_FUNCTION(Abs, abs, 1)
WEFT_FUNCTION(Abs, fabs, 1)
WEFT_FUNCTION(Fma, fma, 3)
#undef WEFT_FUNCTION

template <class A, class B, class D = ad::DualOf<A, B>>
constexpr D select(bool condition, const A& a, const B& b) {
  return condition ? D(a) : D(b);
}

}  // namespace weft
