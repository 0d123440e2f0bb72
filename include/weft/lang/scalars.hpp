#pragma once

#include <weft/ad/dual.hpp>
#include <weft/lang/operands.hpp>

// The C++ operators, conversions and `select`. All apply to arrays element by element.
namespace weft {
namespace detail {

template <class F>
concept ScalarForm = ir::Scalar<ElementOf<F>>;

template <class X>
inline constexpr bool is_view = false;
template <class T, int Rank>
inline constexpr bool is_view<View<T, Rank>> = true;

/// One of Weft's own types, so that Weft's operators and functions may claim it.
template <class X>
concept Lazy = Adapted<X> && (is_expr<std::remove_cvref_t<X>> || is_value<std::remove_cvref_t<X>> ||
                              requires(X& x) { x.lmad(); });

template <class T>
using Promoted = decltype(+T{});

constexpr Id shift_count(ir::Builder& b, Type type, Id count) {
  const Type own = b.type(count);
  if (ir::size_of(own) <= ir::size_of(type)) return ir::cast(b, type, count);
  return ir::min(ir::Term(b, count).to(Type::U64), 64).to(type);
}

// Signed and unsigned integers compare by value.
constexpr Id compare(ir::Builder& b, ir::Op op, Type type, Id x, Id y) {
  const bool x_signed = ir::is_signed(b.type(x));
  const Id plain = ir::binary(b, op, ir::cast(b, type, x), ir::cast(b, type, y));
  if (!ir::is_unsigned(type) || x_signed == ir::is_signed(b.type(y))) return plain;
  const bool if_negative = op == ir::Op::Ne || (op != ir::Op::Eq && x_signed);
  return ir::select(b, ir::Term(b, x_signed ? x : y) < 0, b.truth(if_negative), plain);
}

/// Records `op` on scalars, after converting them to `type`. Those that it does not take are
/// `none`.
constexpr Id scalar_operation(ir::Builder& b, ir::Op op, Type type, Id x, Id y, Id z) {
  using ir::Op;
  if (is_comparison(op)) return compare(b, op, type, x, y);
  if (const Type first = op == Op::Select ? Type::Bool : type; b.nodes[x].type != first)
    x = ir::cast(b, first, x);
  if (op == Op::Cast) return x;
  if (y && b.nodes[y].type != type)
    y = op == Op::Shl || op == Op::Shr ? shift_count(b, type, y) : ir::cast(b, type, y);
  if ((op == Op::Div || op == Op::Rem) && !ir::is_float(type))
    y = ir::check(b, unequal(ir::Term(b, y), 0), y, ir::Fault::Division, {x});
  return ir::scalar(b, op, type, x, y, z ? ir::cast(b, type, z) : ir::none);
}

constexpr Ids pointwise(ir::Builder& b, const Ids& operands, ir::Op op, Type type) {
  return ir::pointwise(
      b, operands, ir::Calls([&](const Ids& x) {
        return Ids{scalar_operation(b, op, type, x[0], x.size() > 1 ? x[1] : ir::none,
                                    x.size() > 2 ? x[2] : ir::none)};
      }));
}

// Most of a function is operations on symbolic scalars. These need no tree, which saves most of the
// C++ compiler's time and evaluation budget.

template <class X>
inline constexpr bool is_scalar_value = false;
template <ir::Scalar T>
inline constexpr bool is_scalar_value<Value<T>> = true;

template <class... X>
concept DirectOperands =
    (is_scalar_value<std::remove_cvref_t<X>> || ...) &&
    ((is_scalar_value<std::remove_cvref_t<X>> || ir::Scalar<std::remove_cvref_t<X>>) && ...);

struct Direct {
  Type type = Type::None;
  const Handle* handle = nullptr;
  Word literal = 0;

  constexpr Direct() = default;
  template <class T>
  constexpr explicit Direct(const Value<T>& x) : type(ir::type_of<T>), handle(&x.handles.first) {}
  template <ir::Scalar T>
  constexpr explicit Direct(T x) : type(ir::type_of<T>), literal(ir::to_word(x)) {}

  constexpr Id on(Tape& tape) const {
    return handle ? handle->on(tape, type, 0) : tape.constant(type, literal);
  }
};

constexpr Handle record_directly(Site site, ir::Op op, Type type, const Direct& x,
                                 const Direct& y = {}, const Direct& z = {}) {
  Tape* found = nullptr;
  if (x.handle) x.handle->offer_tape(found);
  if (y.handle) y.handle->offer_tape(found);
  if (z.handle) z.handle->offer_tape(found);
  Tape& tape = found ? *found : *scratch_tape();
  const Site outer = tape.site;
  if (site.file) tape.site = site;
  const Id in[] = {x.on(tape), y.type != Type::None ? y.on(tape) : ir::none,
                   z.type != Type::None ? z.on(tape) : ir::none};
  const Id made = scalar_operation(tape, op, type, in[0], in[1], in[2]);
  tape.site = outer;
  return {tape, made};
}

template <ir::Op op, class T>
struct Pointwise {
  using Plain = T;

  static constexpr Ids record(const Operands& in) {
    return pointwise(in.b, in.rest(0), op, ir::type_of<T>);
  }
  template <class... X>
  static constexpr auto compute(X... x) {
    if constexpr (op == ir::Op::Cast)
      return ir::convert<T>(x...);
    else
      return ir::operation<op, T>(ir::convert<T, Computed<X>>(x)...);
  }
};

template <class... X>
struct Meeting {
  using Form = typename CommonOfAll<FormOf<X>...>::type;
  using Scalar = Computed<ElementOf<Form>>;
  static_assert(
      ir::Scalar<Scalar>,
      "weft: arithmetic needs scalars or arrays of scalars; take a tuple or struct apart first");
};

/// `op` on operands converted to `T`, giving `Result`s.
template <ir::Op op, class T, class Result = T, class... X>
constexpr auto elementwise(Site site, X&&... x) {
  using Form = typename Meeting<X...>::Form;
  if constexpr (DirectOperands<X...>)
    return Value<Result>(record_directly(site, op, ir::type_of<T>, Direct(x)...));
  else if constexpr (((rank_of<FormOf<X>> == 0 || rank_of<FormOf<X>> == rank_of<Form>) && ...))
    return call<Pointwise<op, T>, Retyped<Form, Result>>(site, std::forward<X>(x)...);
  else
    return Refused<Retyped<Form, Result>>{};
}

struct Select {
  static constexpr Ids record(const Operands& in) {
    const List<Type> types = in.result_types();
    Ids chosen;
    for (int k = 0; k < types.size(); ++k)
      chosen.append(pointwise(in.b, {in.one(0), in[1][k], in[2][k]}, ir::Op::Select, types[k]));
    return chosen;
  }
};

template <class Condition, class F>
struct Selected {
  static auto check() {
    static_assert(rank_of<Condition> == 0 || rank_of<F> == 0 || rank_of<Condition> == rank_of<F>,
                  "weft: the condition and the sides of select have different ranks");
  }
  using Checked = decltype(check());
  using type =
      std::conditional_t<rank_of<Condition> == 0, F, Value<ElementOf<F>, rank_of<Condition>>>;
};
template <class Condition, class... F>
struct Selected<Condition, std::tuple<F...>> {
  using type = std::tuple<typename Selected<Condition, F>::type...>;
};

template <class X>
concept PlainOperand = Element<std::remove_cvref_t<X>>;

}  // namespace detail

/// `a` where `condition` holds, else `b`. What only the other side uses raises no error.
template <Operand C, Operand A, Operand B>
constexpr auto select(C&& condition, A&& a, B&& b, Site site = Site::here()) {
  using namespace detail;
  if constexpr (PlainOperand<C> && PlainOperand<A> && PlainOperand<B>) {
    using Both =
        std::common_type_t<Computed<std::remove_cvref_t<A>>, Computed<std::remove_cvref_t<B>>>;
    return condition ? Both(a) : Both(b);
  } else if constexpr (DirectOperands<C, A, B>) {
    using T = typename Meeting<A, B>::Scalar;
    return Value<T>(record_directly(site, ir::Op::Select, ir::type_of<T>, Direct(condition),
                                    Direct(a), Direct(b)));
  } else {
    using Result = typename Selected<FormOf<C>, Common<FormOf<A>, FormOf<B>>>::type;
    return call<Select, Strong<Result>>(site, WEFT_FORWARD(condition), WEFT_FORWARD(a),
                                        WEFT_FORWARD(b));
  }
}

/// Converts as C++ does, except that floats saturate and NaN gives 0.
template <ir::Scalar T, Operand X>
constexpr auto cast(X&& x) {
  using namespace detail;
  if constexpr (PlainOperand<X>)
    return ir::convert<T, Computed<std::remove_cvref_t<X>>>(x);
  else if constexpr (DirectOperands<X>)
    return Value<T>(record_directly({}, ir::Op::Cast, ir::type_of<T>, Direct(x)));
  else
    return call<Pointwise<ir::Op::Cast, T>, Value<T, rank_of<typename Meeting<X>::Form>>>(
        {}, WEFT_FORWARD(x));
}

namespace detail {

template <Encoding encoding>
struct Round {
  static constexpr Ids record(const Operands& in) {
    return {recode(in.b, rounded, in.conform(in[0])[0], encoding)};
  }
};

struct BitCast {
  static constexpr Ids record(const Operands& in) {
    return ir::pointwise(
        in.b, in[0], ir::Calls([&](const Ids& x) {
          return Ids{ir::scalar(in.b, ir::Op::Bitcast, in.result_types()[0], x[0])};
        }));
  }
};

constexpr ir::Op op_of(Symbol symbol) {
  using enum ir::Op;
  constexpr ir::Op ops[] = {Add, Sub, Mul, Div, Rem, And, Or, Xor,
                            Shl, Shr, Eq,  Ne,  Lt,  Le,  Lt, Le};
  return ops[static_cast<int>(symbol)];
}

template <Symbol symbol, class A, class B>
constexpr auto apply(Operator<symbol> /*which*/, Site site, A&& a, B&& b) {
  if constexpr (symbol == Symbol::Both) {
    return weft::select(WEFT_FORWARD(a), weft::cast<bool>(WEFT_FORWARD(b)), false, site);
  } else if constexpr (symbol == Symbol::Either) {
    return weft::select(WEFT_FORWARD(a), true, weft::cast<bool>(WEFT_FORWARD(b)), site);
  } else {
    constexpr ir::Op op = op_of(symbol);
    using T = Promoted<typename Meeting<A, B>::Scalar>;
    static_assert(std::is_integral_v<T> || symbol < Symbol::Rem || symbol > Symbol::Shr,
                  "weft: %, &, |, ^, << and >> need integers; use weft::fmod or weft::bit_cast");
    if constexpr (symbol == Symbol::Shl || symbol == Symbol::Shr)
      return elementwise<op, Promoted<ElementOf<FormOf<A>>>>(site, WEFT_FORWARD(a),
                                                             WEFT_FORWARD(b));
    else if constexpr (symbol == Symbol::Gt || symbol == Symbol::Ge)
      return elementwise<op, T, bool>(site, WEFT_FORWARD(b), WEFT_FORWARD(a));
    else
      return elementwise<op, T, std::conditional_t<is_comparison(op), bool, T>>(
          site, WEFT_FORWARD(a), WEFT_FORWARD(b));
  }
}

/// Values have their own operators, which know their line.
template <class A, class B>
concept LiveOperands = (Lazy<A> || Lazy<B>) && Adapted<A> && Adapted<B> &&
                       !is_value<std::remove_cvref_t<A>> && !is_value<std::remove_cvref_t<B>>;

/// The comparisons that Value's own `==` and `!=` leave.
template <class A, class B>
concept ComparedWithoutLine =
    (Lazy<A> || Lazy<B>) && Adapted<A> && Adapted<B> && !tells_line<A, B> && !tells_line<B, A> &&
    !(is_value<A> && std::is_same_v<A, B>);

}  // namespace detail

/// Rounds to float, and then to half or bfloat16.
template <memory::Narrow T, Operand X>
constexpr auto cast(X&& x) {
  using namespace detail;
  if constexpr (PlainOperand<X>)
    return T(weft::cast<float>(x));
  else
    return call<Round<T::encoding>, Value<T, rank_of<typename Meeting<X>::Form>>>({},
                                                                                  WEFT_FORWARD(x));
}

template <ir::Scalar T, Operand X>
constexpr auto bit_cast(X&& x) {
  using namespace detail;
  static_assert(sizeof(T) == sizeof(typename Meeting<X>::Scalar) && !std::is_same_v<T, bool>,
                "weft: bit_cast needs a type of the same size, other than bool");
  static_assert(!memory::Narrow<element_t<X>>,
                "weft: bit_cast cannot take half or bfloat16; cast it to float first");
  if constexpr (PlainOperand<X>)
    return __builtin_bit_cast(T, x);
  else
    return call<BitCast, Value<T, rank_v<X>>>({}, WEFT_FORWARD(x));
}

#define WEFT_OPERATOR(symbol, Name)                                                 \
  template <class A, class B>                                                       \
    requires detail::LiveOperands<A, B>                                             \
  constexpr auto operator symbol(A&& a, B&& b) {                                    \
    return apply(detail::Operator<detail::Symbol::Name>{}, Site{}, WEFT_FORWARD(a), \
                 WEFT_FORWARD(b));                                                  \
  }
WEFT_BINARY_OPERATORS(WEFT_OPERATOR)
#undef WEFT_OPERATOR

template <class A, class B>
  requires detail::ComparedWithoutLine<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
constexpr auto operator==(A&& a, B&& b) {
  return apply(detail::Operator<detail::Symbol::Eq>{}, Site{}, WEFT_FORWARD(a), WEFT_FORWARD(b));
}
template <class A, class B>
  requires detail::ComparedWithoutLine<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
constexpr auto operator!=(A&& a, B&& b) {
  return apply(detail::Operator<detail::Symbol::Ne>{}, Site{}, WEFT_FORWARD(a), WEFT_FORWARD(b));
}

// Mistakes. A lambda that is given placeholders has been given Values too, which have reported it.
#define WEFT_OPERATOR(symbol, Name)                                                              \
  template <ir::Scalar N, class T, int Rank>                                                     \
  constexpr auto operator symbol##=(N& number, const Value<T, Rank>&) {                          \
    static_assert(detail::always_false<N>,                                                       \
                  "weft: a plain number cannot take a symbolic value; return the new value, or " \
                  "use reduce or loop");                                                         \
    return number;                                                                               \
  }                                                                                              \
  template <ir::Scalar N, class Op, class F, class... E>                                         \
    requires(Expr<Op, F, E...>::template is_open<>)                                              \
  [[gnu::error("weft: a plain number cannot take a symbolic value")]] N operator symbol##=(      \
      N&, const Expr<Op, F, E...>&);
WEFT_ASSIGNING_OPERATORS(WEFT_OPERATOR)
#undef WEFT_OPERATOR

template <detail::Lazy X>
constexpr auto operator+(X&& x) {
  return cast<detail::Promoted<element_t<X>>>(WEFT_FORWARD(x));
}
template <detail::Lazy X>
constexpr auto operator-(X&& x) {
  return detail::elementwise<ir::Op::Neg, detail::Promoted<element_t<X>>>({}, WEFT_FORWARD(x));
}
template <detail::Lazy X>
  requires std::integral<element_t<X>>
constexpr auto operator~(X&& x) {
  return detail::elementwise<ir::Op::Not, detail::Promoted<element_t<X>>>({}, WEFT_FORWARD(x));
}
template <detail::Lazy X>
constexpr auto operator!(X&& x) {
  return detail::elementwise<ir::Op::Not, bool>({}, WEFT_FORWARD(x));
}

namespace detail {

/// One of the four named operators, on scalars, arrays, or tuples field by field.
template <ir::Op op>
struct NamedOperator {
  template <Operand A, Operand B>
  constexpr auto operator()(A&& a, B&& b, Site site = Site::here()) const {
    using Form = Common<FormOf<A>, FormOf<B>>;
    if constexpr (is_tuple<Form>) {
      return [&]<std::size_t... K>(std::index_sequence<K...>) {
        return std::tuple{(*this)(part<K>(a), part<K>(b), site)...};
      }(std::make_index_sequence<field_count<Form>>{});
    } else {
      using T = std::conditional_t<op >= ir::Op::Min, Computed<ElementOf<Form>>,
                                   Promoted<ElementOf<Form>>>;
      if constexpr (PlainOperand<A> && PlainOperand<B>)
        return Pointwise<op, T>::compute(a, b);
      else
        return elementwise<op, T>(site, WEFT_FORWARD(a), WEFT_FORWARD(b));
    }
  }

  template <class A, class B, class D = ad::DualOf<A, B>>
  constexpr D operator()(const A& a, const B& b) const {
    return D::template apply<op>(D(a), D(b));
  }

 private:
  template <std::size_t K, class X>
  static constexpr decltype(auto) part(const X& whole) {
    if constexpr (is_tuple<X>)
      return std::get<K>(whole);
    else
      return pick(Pick<K>{}, whole);
  }
};

}  // namespace detail

inline constexpr detail::NamedOperator<ir::Op::Add> plus;
inline constexpr detail::NamedOperator<ir::Op::Mul> multiplies;
/// These pass NaN on, and give the first operand at a tie.
inline constexpr detail::NamedOperator<ir::Op::Min> min;
inline constexpr detail::NamedOperator<ir::Op::Max> max;

}  // namespace weft
