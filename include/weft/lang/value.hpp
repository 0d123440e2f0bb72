#pragma once

#include <concepts>
#include <weft/lang/elements.hpp>
#include <weft/lang/tape.hpp>

namespace weft {

template <class T, int Rank = 0>
class Value;

namespace detail {

template <class X>
inline constexpr bool is_value = false;
template <class T, int Rank>
inline constexpr bool is_value<Value<T, Rank>> = true;

template <class X>
inline constexpr bool always_false = false;

/// Not an array, because GCC 12's evaluator copies and destroys a member array of Handles wrongly.
template <int N>
struct Handles {
  Handle first;
  Handles<N - 1> rest;

  constexpr Handles() = default;
  constexpr explicit Handles(const Handle& head, const auto&... tail)
      : first(head), rest(tail...) {}
  constexpr const Handle& operator[](int k) const { return k == 0 ? first : rest[k - 1]; }
};
template <>
struct Handles<1> {
  Handle first;

  constexpr Handles() = default;
  constexpr explicit Handles(const Handle& only) : first(only) {}
  constexpr const Handle& operator[](int /*k*/) const { return first; }
};

/// An operand and the line it was written on. Operators take no default arguments, but a conversion
/// to their parameter can.
template <class V>
struct At {
  V& value;
  Site site;

  constexpr At(V& operand, Site where = Site::here())  // NOLINT(google-explicit-constructor)
      : value(operand), site(where) {}
};

/// An index of any integer type, plain or symbolic, and its line.
struct Subscript {
  Handle handle;
  Type type;
  Site site;

  template <std::integral I>
  constexpr Subscript(I i, Site where = Site::here())  // NOLINT(google-explicit-constructor)
      : handle(ir::to_word(i)), type(ir::type_of<I>), site(where) {}
  template <std::integral I>
  constexpr Subscript(const Value<I>& i,
                      Site where = Site::here())  // NOLINT(google-explicit-constructor)
      : handle(i.handles[0]), type(ir::type_of<I>), site(where) {}
};

template <class... I>
concept Subscripts = sizeof...(I) <= 4 && (std::convertible_to<I, Subscript> && ...);

/// A C++ operator, as an argument: `apply(Operator<op>{}, site, a, b)` is defined with the scalar
/// operations, and found when a use is instantiated.
enum class Symbol {
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  And,
  Or,
  Xor,
  Shl,
  Shr,
  Eq,
  Ne,
  Lt,
  Le,
  Gt,
  Ge,
  Both,
  Either
};
template <Symbol>
struct Operator {};

#define WEFT_ASSIGNING_OPERATORS(X) \
  X(+, Add)                         \
  X(-, Sub) X(*, Mul) X(/, Div) X(%, Rem) X(&, And) X(|, Or) X(^, Xor) X(<<, Shl) X(>>, Shr)
#define WEFT_BINARY_OPERATORS(X) \
  WEFT_ASSIGNING_OPERATORS(X)    \
  X(<, Lt) X(<=, Le) X(>, Gt) X(>=, Ge) X(&&, Both) X(||, Either)

template <class X>
struct IsOperand;

template <class V>
struct As {};

}  // namespace detail

/// A symbolic scalar or array: what the lambdas in a program receive. It has no value in C++; using
/// it records an operation.
template <class T, int Rank>
class Value {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// One per scalar in `T`. Not for users.
  detail::Handles<detail::scalar_count<T>> handles;

  constexpr Value() = default;
  template <std::same_as<detail::Handle>... H>
  constexpr explicit Value(const H&... leaves) : handles(leaves...) {}

  template <ir::Scalar U>
    requires(ir::Scalar<T> && Rank == 0)
  constexpr Value(U number)  // NOLINT(google-explicit-constructor)
      : handles(detail::Handle(ir::to_word(ir::convert<T>(number)))) {
    static_assert(std::is_floating_point_v<T> || std::is_integral_v<U>,
                  "weft: storing a float in an integer needs weft::cast<T>(x)");
  }

  /// From another symbolic type, or an expression.
  template <class X>
    requires(!std::is_same_v<X, Value> && !ir::Scalar<X> && detail::IsOperand<X>::closed)
  constexpr Value(const X& other)  // NOLINT(google-explicit-constructor)
      : Value(converted(other, detail::As<Value>{})) {}

  constexpr explicit operator bool() const {
    static_assert(detail::always_false<T>,
                  "weft: `if`, `while` and `?:` cannot test a symbolic value; use weft::select, "
                  "weft::cond or weft::loop_while");
    return false;
  }

  using Subscript = detail::Subscript;
  constexpr auto operator[](const Subscript& i) const { return subscript(i.site, *this, i); }
  constexpr auto operator()(const Subscript& i) const { return subscript(i.site, *this, i); }
  constexpr auto operator()(const Subscript& i, const Subscript& j) const {
    return subscript(i.site, *this, i, j);
  }
  constexpr auto operator()(const Subscript& i, const Subscript& j, const Subscript& k) const {
    return subscript(i.site, *this, i, j, k);
  }
  constexpr auto operator()(const Subscript& i, const Subscript& j, const Subscript& k,
                            const Subscript& l) const {
    return subscript(i.site, *this, i, j, k, l);
  }
  template <class I>
    requires(!detail::Subscripts<I>)
  constexpr auto operator[](const I& i) const {
    return index_symbolically(*this, i);
  }
  template <class... I>
    requires(!detail::Subscripts<I...>)
  constexpr auto operator()(const I&... at) const {
    return index_symbolically(*this, at...);
  }

#define WEFT_OPERATOR(symbol, Name)                                              \
  template <class B>                                                             \
    requires detail::IsOperand<B>::value                                         \
  friend constexpr auto operator symbol(detail::At<const Value> a, const B& b) { \
    return apply(detail::Operator<detail::Symbol::Name>{}, a.site, a.value, b);  \
  }                                                                              \
  template <class A>                                                             \
    requires(!detail::is_value<A> && detail::IsOperand<A>::value)                \
  friend constexpr auto operator symbol(const A& a, detail::At<const Value> b) { \
    return apply(detail::Operator<detail::Symbol::Name>{}, b.site, a, b.value);  \
  }
  WEFT_BINARY_OPERATORS(WEFT_OPERATOR)
#undef WEFT_OPERATOR

#define WEFT_OPERATOR(symbol, Name)                                                       \
  template <class B>                                                                      \
  friend constexpr Value& operator symbol##=(detail::At<Value> a, const B & b) {          \
    return a.value = apply(detail::Operator<detail::Symbol::Name>{}, a.site, a.value, b); \
  }
  WEFT_ASSIGNING_OPERATORS(WEFT_OPERATOR)
#undef WEFT_OPERATOR

  constexpr Value& operator++() { return *this += 1; }
  constexpr Value& operator--() { return *this -= 1; }
};

}  // namespace weft
