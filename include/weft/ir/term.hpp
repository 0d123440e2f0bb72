#pragma once

#include <weft/ir/simplify.hpp>

namespace weft::ir {

/// A scalar node with operators, so that passes can write formulas. A plain number takes the type
/// of the term beside it; nothing else converts.
struct Term {
  Builder* builder;
  Id id;

  constexpr Term(Builder& b, Id node) : builder(&b), id(node) {}
  constexpr operator Id() const { return id; }  // NOLINT(google-explicit-constructor)

  constexpr Type type() const { return builder->type(id); }
  constexpr Term to(Type other) const { return {*builder, cast(*builder, other, id)}; }
  constexpr Term bits_as(Type other) const {
    return {*builder, scalar(*builder, Op::Bitcast, other, id)};
  }
  constexpr Term apply(Op op) const { return {*builder, unary(*builder, op, id)}; }

  constexpr Term like(Term other) const { return other; }
  template <Scalar T>
  constexpr Term like(T number) const {
    return {*builder, builder->constant(type(), convert(type(), type_of<T>, to_word(number)))};
  }
};

template <class A, class B>
concept WithTerm = (std::is_same_v<A, Term> && (std::is_same_v<B, Term> || Scalar<B>)) ||
                   (Scalar<A> && std::is_same_v<B, Term>);

template <class A, class B>
constexpr Term combine(Op op, A a, B b) {
  if constexpr (std::is_same_v<A, Term>)
    return {*a.builder, binary(*a.builder, op, a.id, a.like(b).id)};
  else
    return combine(op, b.like(a), b);
}

#define WEFT_TERM_FUNCTION(name, Name, first, second) \
  template <class A, class B>                         \
    requires WithTerm<A, B>                           \
  constexpr Term name(A a, B b) {                     \
    return combine(Op::Name, first, second);          \
  }
WEFT_TERM_FUNCTION(operator+, Add, a, b)
WEFT_TERM_FUNCTION(operator-, Sub, a, b)
WEFT_TERM_FUNCTION(operator*, Mul, a, b)
WEFT_TERM_FUNCTION(operator/, Div, a, b)
WEFT_TERM_FUNCTION(operator%, Rem, a, b)
WEFT_TERM_FUNCTION(operator&, And, a, b)
WEFT_TERM_FUNCTION(operator|, Or, a, b)
WEFT_TERM_FUNCTION(operator^, Xor, a, b)
WEFT_TERM_FUNCTION(operator<<, Shl, a, b)
WEFT_TERM_FUNCTION(operator>>, Shr, a, b)
WEFT_TERM_FUNCTION(operator<, Lt, a, b)
WEFT_TERM_FUNCTION(operator<=, Le, a, b)
WEFT_TERM_FUNCTION(operator>, Lt, b, a)
WEFT_TERM_FUNCTION(operator>=, Le, b, a)
WEFT_TERM_FUNCTION(equal, Eq, a, b)
WEFT_TERM_FUNCTION(unequal, Ne, a, b)
WEFT_TERM_FUNCTION(min, Min, a, b)
WEFT_TERM_FUNCTION(max, Max, a, b)
WEFT_TERM_FUNCTION(within, Within, a, b)
#undef WEFT_TERM_FUNCTION

constexpr Term operator-(Term a) { return a.apply(Op::Neg); }
constexpr Term operator!(Term a) { return a.apply(Op::Not); }

template <class A, class B>
  requires WithTerm<A, B>
constexpr Term select(Term condition, A a, B b) {
  if constexpr (std::is_same_v<A, Term>)
    return {*a.builder, select(*a.builder, condition.id, a.id, a.like(b).id)};
  else
    return select(condition, b.like(a), b);
}

constexpr Term index_term(Builder& b, std::int64_t value) { return {b, b.index(value)}; }

template <class B>
constexpr Term divide_up(Term a, B b) {
  return (a + b - 1) / b;
}

constexpr Term product(Builder& b, const Ids& sizes) {
  Term total = index_term(b, 1);
  for (const Id size : sizes) total = total * Term(b, size);
  return total;
}

}  // namespace weft::ir
