#pragma once

#include <weft/ir/term.hpp>

// The functions of <cmath> that take floats apart, written exactly in other operations. So every
// target has them, and their derivatives follow.
namespace weft::detail::float_parts {

using ir::Ids;
using ir::Op;
using ir::Term;
using ir::Type;

constexpr int fraction_bits(Term x) { return x.type() == Type::F32 ? 23 : 52; }
constexpr int bias(Term x) { return x.type() == Type::F32 ? 127 : 1023; }
constexpr Type bits_type(Term x) { return x.type() == Type::F32 ? Type::U32 : Type::U64; }

constexpr Term is_finite(Term x) {
  return x.apply(Op::Abs) < Term(*x.builder, x.builder->constant(x.type(), ir::highest(x.type())));
}

/// The exponent of a finite `x` that is not zero.
constexpr Term exponent(Term x) {
  const Term bits = x.bits_as(bits_type(x)) << 1;
  const Term stored = (bits >> (fraction_bits(x) + 1)).to(Type::I32);
  const int exponent_bits = 8 * ir::size_of(x.type()) - 1 - fraction_bits(x);
  return select(stored > 0, stored, exponent_bits - bits.apply(Op::Clz).to(Type::I32)) - bias(x);
}

// Two steps bring any power into range. A step down stops short of the subnormals, so that only the
// last product rounds.
constexpr Term scaled(Term x, Term n) {
  const auto times_power = [&](Term power) {
    x = x * ((power + bias(x)).to(bits_type(x)) << fraction_bits(x)).bits_as(x.type());
  };
  const int lowest = 1 - bias(x);
  for (int k = 0; k < 2; ++k) {
    const Term step =
        select(n > bias(x), bias(x), select(n < lowest, lowest + fraction_bits(x) + 1, n.like(0)));
    times_power(step);
    n = n - step;
  }
  times_power(ir::min(ir::max(n, lowest), bias(x)));
  return x;
}

constexpr Ids ldexp(Term x, Term n) {
  if (!ir::is_signed(n.type())) n = ir::min(n.to(Type::U64), 4096);
  if (ir::size_of(n.type()) == 8) n = ir::min(ir::max(n.to(Type::I64), -4096), 4096);
  return {scaled(x, n.to(Type::I32))};
}

constexpr Ids logb(Term x, Term /*same*/) {
  const Term of_zero(*x.builder, x.builder->constant(x.type(), ir::lowest(x.type())));
  return {select(equal(x, 0), of_zero,
                 select(is_finite(x), exponent(x).to(x.type()), x.apply(Op::Abs)))};
}

constexpr Ids frexp(Term x, Term /*same*/) {
  const Term n = select(is_finite(x) & unequal(x, 0), exponent(x) + 1, 0);
  return {scaled(x, -n), n};
}

constexpr Ids modf(Term x, Term /*same*/) {
  const Term whole = x.apply(Op::Trunc);
  return {select(equal(x, whole), combine(Op::Copysign, 0, x), x - whole), whole};
}

// Reducing by 2y first tells whether the quotient is even, which decides a tie.
constexpr Ids remainder(Term x, Term y) {
  const Term size = y.to(x.type()).apply(Op::Abs);
  const Term rest = combine(Op::Fmod, x.apply(Op::Abs), size + size);
  const Term less = rest - size;
  const Term nearest =
      select(rest + rest > size, select(less + less >= size, less - size, less), rest);
  return {nearest * combine(Op::Copysign, 1, x)};
}

}  // namespace weft::detail::float_parts
