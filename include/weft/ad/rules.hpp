#pragma once

#include <numbers>
#include <weft/ir/term.hpp>

// The derivative of every scalar operation. Both modes and Dual use this one table.
namespace weft::ad {

using namespace ir;

/// How the table computes with numbers of type `N`. A specialisation has:
///   call<op>(x...), number(like, value), choose(condition, a, b), equal(a, b)
template <class N>
struct Arithmetic;

template <>
struct Arithmetic<Term> {
  template <Op op>
  static constexpr Term call(Term x) {
    return x.apply(op);
  }
  template <Op op>
  static constexpr Term call(Term x, Term y) {
    return combine(op, x, y);
  }
  static constexpr Term number(Term like, double value) { return like.like(value); }
  static constexpr Term choose(Term condition, Term a, Term b) { return select(condition, a, b); }
  static constexpr Term equal(Term a, Term b) { return ir::equal(a, b); }
};

constexpr bool has_rule(Op op) { return op != Op::Tgamma && op != Op::Lgamma; }

/// Whether the result stays the same when operand `k` changes a little.
constexpr bool is_flat(Op op, int k) {
  if (op == Op::Copysign || op == Op::Nextafter) return k == 1;
  return op >= Op::Floor && op <= Op::Rint;
}

/// Whether the slopes are finite whatever the operands are.
constexpr bool has_finite_slope(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Neg || op == Op::Abs || op == Op::Min ||
         op == Op::Max || op == Op::Select || op == Op::Cast || op == Op::Copysign;
}

/// `d` times the slope of `r = op(x, y, ...)` in operand `k`, which must not be flat.
template <class N>
WEFT_INLINE constexpr N chain(Op op, int k, const N& x, const N& y, const N& r, const N& d) {
  using enum Op;
  using A = Arithmetic<N>;
  using std::numbers::ln10, std::numbers::ln2, std::numbers::inv_sqrtpi;
  const auto number = [&](double value) -> N { return A::number(d, value); };
  const auto first_if_not = [&](const auto& second) -> N {
    return k == 0 ? A::choose(second, number(0), d) : A::choose(second, d, number(0));
  };
  switch (op) {
    case Sub: return k == 0 ? d : -d;
    case Neg: return -d;
    case Mul:
    case Fma: return k == 2 ? d : d * (k == 0 ? y : x);
    case Div: return k == 0 ? d / y : -(d / y) * r;
    case Min: return first_if_not(y < x);
    case Max: return first_if_not(x < y);
    case Abs: return A::choose(number(0) < x, d, A::choose(x < number(0), -d, number(0)));
    case Copysign: return A::choose(A::equal(x, r), d, -d);
    case Fmod: return k == 0 ? d : -d * A::template call<Rint>((x - r) / y);
    case Sqrt: return d * (number(0.5) / r);
    case Rsqrt: return d * (number(-0.5) * r * r * r);
    case Cbrt: return d / (number(3) * r * r);
    case Hypot: return d * ((k == 0 ? x : y) / r);
    case Exp: return d * r;
    case Exp2: return d * (r * number(ln2));
    case Expm1: return d * A::template call<Exp>(x);
    case Log: return d / x;
    case Log2: return d / (x * number(ln2));
    case Log10: return d / (x * number(ln10));
    case Log1p: return d / (x + number(1));
    case Sin: return d * A::template call<Cos>(x);
    case Cos: return -d * A::template call<Sin>(x);
    case Tan: return d * (r * r + number(1));
    case Asin:
    case Acos:
      return (op == Asin ? d : -d) * A::template call<Rsqrt>((number(1) - x) * (number(1) + x));
    case Atan: return d / (x * x + number(1));
    case Atan2: return d * ((k == 0 ? y : -x) / (x * x + y * y));
    case Sinh: return d * A::template call<Cosh>(x);
    case Cosh: return d * A::template call<Sinh>(x);
    case Tanh: return d * (number(1) - r * r);
    case Asinh: return d / A::template call<Hypot>(x, number(1));
    case Acosh: return d * A::template call<Rsqrt>((x - number(1)) * (x + number(1)));
    case Atanh: return d / ((number(1) - x) * (number(1) + x));
    case Erf:
    case Erfc:
      return d * (number((op == Erf ? 2 : -2) * inv_sqrtpi) * A::template call<Exp>(-x * x));
    case Pow: {
      // At a base of zero, x^0 and 0^y are constant, though their formulas give 0 times infinity.
      const N safe_base = A::choose(A::equal(x, number(0)), number(1), x);
      if (k == 1) return d * (r * A::template call<Log>(safe_base));
      return d * (y * A::template call<Pow>(A::choose(A::equal(y, number(0)), safe_base, x),
                                            y - number(1)));
    }
    default: return d;
  }
}

/// The same for operand `k` of a scalar node of `g`, whose nodes are `image` in `b`. It takes a
/// tangent to the result's type, or an adjoint to the operand's, by giving a `type`.
constexpr Id chain(Builder& b, const Graph& g, const Ids& image, Id id, int k, Id d, Type type) {
  const Op op = g.op(id);
  const auto operand = [&](int j) { return Term(b, image[g.arg(id, j < g.arity(id) ? j : 0)]); };
  if (op == Op::Cast) return cast(b, type, d);
  if (op == Op::Select) {
    const Id zero = b.constant(type, 0);
    return select(b, operand(0), k == 1 ? d : zero, k == 1 ? zero : d);
  }
  if (!has_rule(op)) b.reject(Mistake::NoDerivative);
  return chain<Term>(op, k, operand(0), operand(1), Term(b, image[id]), Term(b, d));
}

}  // namespace weft::ad
