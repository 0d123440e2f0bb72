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

template <class I>
concept IsSubscript = std::convertible_to<const I&, Subscript>;

/// A tuple of indices, and its line.
template <class... Each>
struct Subscripts {
  std::tuple<Each...> indices;
  Site site;

  template <IsSubscript... I>
    requires(sizeof...(I) == sizeof...(Each))
  constexpr Subscripts(const std::tuple<I...>& at,  // NOLINT(google-explicit-constructor)
                       Site where = Site::here())
      : indices(at), site(where) {}
};
using Subscripts2 = Subscripts<Subscript, Subscript>;
using Subscripts3 = Subscripts<Subscript, Subscript, Subscript>;
using Subscripts4 = Subscripts<Subscript, Subscript, Subscript, Subscript>;

template <class I>
concept HasSite =
    IsSubscript<I> || std::convertible_to<const I&, Subscripts2> ||
    std::convertible_to<const I&, Subscripts3> || std::convertible_to<const I&, Subscripts4>;

/// `[]` and `()` of a symbolic array. They learn their line by converting the index.
template <class Self>
struct Indexable {
  constexpr auto operator[](const Subscript& i) const { return subscript(i.site, self(), i); }
  constexpr auto operator[](const Subscripts2& at) const { return at_tuple(at); }
  constexpr auto operator[](const Subscripts3& at) const { return at_tuple(at); }
  constexpr auto operator[](const Subscripts4& at) const { return at_tuple(at); }
  template <class I>
    requires(!HasSite<I>)
  constexpr auto operator[](const I& i) const {
    return index_symbolically(self(), i);
  }

  template <class... I>
  constexpr auto operator()(const Subscript& i, const I&... rest) const {
    return subscript(i.site, self(), i, rest...);
  }
  template <class I, class... Rest>
    requires(!IsSubscript<I>)
  constexpr auto operator()(const I& i, const Rest&... rest) const {
    return index_symbolically(self(), i, rest...);
  }

 private:
  constexpr const Self& self() const { return static_cast<const Self&>(*this); }
  constexpr auto at_tuple(const auto& at) const { return subscript(at.site, self(), at.indices); }
};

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

/// C++ also tries `==` with its operands exchanged, so only one of them may be converted to learn
/// the line. This says whether that is the array `V`, when `Other` is beside it.
template <class V, class Other>
inline constexpr bool tells_line = false;
template <ir::Scalar T, int Rank, class Other>
inline constexpr bool tells_line<Value<T, Rank>, Other> = Rank > 0 && IsOperand<Other>::value;
template <ir::Scalar T, int Rank, ir::Scalar U, int OtherRank>
inline constexpr bool tells_line<Value<T, Rank>, Value<U, OtherRank>> =
    Rank > 0 && OtherRank > 0 && ir::type_of<T> > ir::type_of<U>;

}  // namespace detail

#define WEFT_ELEMENT_ASSIGNED                                                                     \
  "assigning to an element or a temporary would change nothing; use weft::update, or weft::with " \
  "for a field"

/// A symbolic scalar or array: what the lambdas in a program receive. It has no value in C++; using
/// it records an operation.
template <class T, int Rank>
class Value : public detail::Indexable<Value<T, Rank>> {
 public:
  using value_type = T;
  static constexpr int rank = Rank;

  /// One per scalar in `T`. Not for users.
  detail::Handles<detail::scalar_count<T>> handles;

  constexpr Value() = default;
  constexpr Value(const Value&) = default;
  constexpr Value& operator=(const Value&) & = default;
  WEFT_REFUSED(WEFT_ELEMENT_ASSIGNED) constexpr void operator=(const Value&) && {}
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

  WEFT_REFUSED(
      "`if`, `while` and `?:` cannot test a symbolic value; use weft::select, weft::cond or "
      "weft::loop_while")
  constexpr explicit operator bool() const { return false; }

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
  }                                                                                       \
  template <class B>                                                                      \
  WEFT_REFUSED(WEFT_ELEMENT_ASSIGNED)                                                     \
  constexpr Value operator symbol##=(const B&)&& {                                        \
    return *this;                                                                         \
  }
  WEFT_ASSIGNING_OPERATORS(WEFT_OPERATOR)
#undef WEFT_OPERATOR

#define WEFT_OPERATOR(symbol, Name)                                                             \
  template <class B>                                                                            \
    requires detail::tells_line<Value, B>                                                       \
  friend constexpr auto operator symbol(detail::At<const Value> a, const B& b) {                \
    return apply(detail::Operator<detail::Symbol::Name>{}, a.site, a.value, b);                 \
  }                                                                                             \
  template <class A>                                                                            \
    requires detail::tells_line<Value, A>                                                       \
  friend constexpr auto operator symbol(const A& a, detail::At<const Value> b) {                \
    return apply(detail::Operator<detail::Symbol::Name>{}, b.site, a, b.value);                 \
  }                                                                                             \
  friend constexpr auto operator symbol(detail::At<const Value> a, detail::At<const Value> b) { \
    return apply(detail::Operator<detail::Symbol::Name>{}, a.site, a.value, b.value);           \
  }
  WEFT_OPERATOR(==, Eq)
  WEFT_OPERATOR(!=, Ne)
#undef WEFT_OPERATOR

  constexpr Value& operator++() { return *this += 1; }
  constexpr Value& operator--() { return *this -= 1; }
};

#undef WEFT_ELEMENT_ASSIGNED

}  // namespace weft
