#pragma once

#include <weft/ir/histograms.hpp>
#include <weft/lang/lambdas.hpp>

// The five combinators, and those whose result has a size that depends on the data.
namespace weft {
namespace detail {

/// Operand k + 1 of the operation is Segments if bit k of `jagged` is set.
class Mapping {
 public:
  constexpr Mapping(const Operands& in, unsigned jagged) : in_(in), jagged_(jagged) {
    Ids arrays;
    for (int k = 1; k < in.size(); ++k)
      if (is_jagged(k))
        arrays.push(ir::blank(in.b, Type::Bool, {ir::segment_count(in.b, in.one(k))}));
      else
        arrays.append(in[k]);
    length = ir::common_length(in.b, arrays);
  }

  /// What the function gives for row `i` of the operands.
  constexpr Ids operator()(const Ids& i) const {
    Ids rows;
    for (int k = 1; k < in_.size(); ++k)
      if (is_jagged(k))
        rows.append(ir::segment(in_.b, in_.one(k), in_[k].drop(1), i[0]));
      else
        rows.append(ir::elements(in_.b, in_[k], i[0]));
    return in_.function(0)(rows);
  }

  Id length = ir::none;

 private:
  constexpr bool is_jagged(int k) const { return (jagged_ >> (k - 1) & 1U) != 0; }

  const Operands& in_;
  unsigned jagged_;
};

template <unsigned Jagged, bool Join>
struct Map {
  static constexpr Ids record(const Operands& in) {
    const Mapping mapping(in, Jagged);
    if constexpr (Join)
      return ir::join_rows(in.b, mapping.length, ir::Calls(mapping));
    else
      return ir::tabulate_rows(in.b, mapping.length, ir::Calls(mapping));
  }
};

template <class... Forms>
constexpr unsigned jagged_bits() {
  unsigned bits = 0;
  unsigned bit = 1;
  ((bits |= is_segments<Forms> ? bit : 0, bit <<= 1), ...);
  return bits;
}

template <bool Join, class F, class... X>
constexpr auto map_rows(Site site, const F& f, X&&... xs) {
  static_assert((0 + ... + rank_of<FormOf<X>>) > 0, "weft: map needs an array among its operands");
  using Each = Returned<F, Row<FormOf<X>>...>;
  static_assert(!Join || rank_of<Each> > 0, "weft: the function of flat_map must give an array");
  return call_with<Map<jagged_bits<FormOf<X>...>(), Join>, Stacked<Each, Join ? 0 : 1>>(
      site, taking<Row<FormOf<X>>...>(f), WEFT_FORWARD(xs)...);
}

template <class F>
struct Commutative {
  [[no_unique_address]] F op;

  constexpr auto operator()(const auto& a, const auto& b) const { return op(a, b); }
};
template <class F>
inline constexpr int operator_flags = 0;
template <class F>
inline constexpr int operator_flags<Commutative<F>> = ir::flag::commutative;

/// The form that holds `State` and all that `step` makes of it.
template <class State, template <class> class Step>
constexpr auto widened() {
  using Next = Step<State>;
  static_assert(same_ranks<State, Next>,
                "weft: this function changes the rank or the fields of its accumulator or state");
  using Wider = Strong<Common<State, Next>>;
  if constexpr (std::is_same_v<Wider, State>)
    return As<State>{};
  else
    return widened<Wider, Step>();
}
template <class F>
F unwrap(As<F>);

template <class F, class Start>
struct Accumulating {
  template <class A>
  using Step = Returned<F, A, A>;
  using type = decltype(unwrap(widened<Strong<Start>, Step>()));
};

/// A start value in the accumulator's types, each of which must be able to hold it.
constexpr Ids checked_start(const Operands& in, int operand) {
  ir::Builder& b = in.b;
  Ids starts = in.conform(in[operand]);
  for (int k = 0; k < starts.size(); ++k) {
    const ir::Term given(b, in[operand][k]);
    const ir::Term held(b, starts[k]);
    if (b.rank(given) > 0 || ir::rules::holds_every(held.type(), given.type()) ||
        given.id == held.id)
      continue;
    const ir::Term fits =
        ir::is_float(given.type())
            ? (held.apply(ir::Op::Abs) < std::numeric_limits<float>::infinity()) |
                  !(given.apply(ir::Op::Abs) < std::numeric_limits<double>::infinity())
            : equal(held.to(given.type()), given) & equal(held < 0, given < 0);
    if (b.is_const(fits, 0)) b.reject(ir::Mistake::InitDoesNotFit);
    starts[k] = ir::check(b, fits, held, ir::Fault::Init, {given});
  }
  return starts;
}

template <ir::Op delivery, int Flags>
struct Combine {
  static constexpr Ids record(const Operands& in) {
    return ir::combine_rows(in.b, in.conforming(0), Flags, checked_start(in, 1), in.conform(in[2]),
                            delivery);
  }
};

template <ir::Op delivery, class F, class Init, class X>
constexpr auto combine(Site site, const F& op, Init&& init, X&& xs) {
  static_assert(rank_of<FormOf<X>> > 0 && !is_segments<FormOf<X>>,
                "weft: reduce and scan need an array");
  using A = typename Accumulating<F, Common<FormOf<Init>, Row<FormOf<X>>>>::type;
  return call_with<Combine<delivery, operator_flags<F>>,
                   Stacked<A, delivery == ir::Op::Total ? 0 : 1>>(
      site, taking<A, A>(op), WEFT_FORWARD(init), WEFT_FORWARD(xs));
}

/// What values of form `V` bring to a destination of form `D`. A plain integer fits any integer.
template <class D, class V>
struct WrittenOf {
  using type = Retyped<
      D, ElementOf<Common<Value<ElementOf<D>>,
                          Retyped<std::conditional_t<is_number<V>, V, Value<int>>, ElementOf<V>>>>>;
};
template <class D, std::integral P>
  requires Simple<ElementOf<D>> && (!std::is_same_v<ElementOf<D>, bool>)
struct WrittenOf<D, Number<P>> {
  using type = D;
};
template <class... D, class... V>
  requires(sizeof...(D) == sizeof...(V))
struct WrittenOf<std::tuple<D...>, std::tuple<V...>> {
  using type = std::tuple<typename WrittenOf<D, V>::type...>;
};
template <class D, class V>
using Written = typename WrittenOf<D, V>::type;

/// Whether values are scalars, or have `Extra` more axes than the cells of the destination.
template <class Cell, class V, int Extra>
inline constexpr bool fills = rank_of<V> == 0 || rank_of<V> == rank_of<Cell> + Extra;
template <class... Cell, class... V, int Extra>
  requires(sizeof...(Cell) == sizeof...(V))
inline constexpr bool fills<std::tuple<Cell...>, std::tuple<V...>, Extra> =
    (fills<Cell, V, Extra> && ...);

template <class D, class I, class V>
struct Scattering {
  static constexpr int axes = leaf_count<I>;
  static auto check() {
    static_assert(rank_of<I> == 1 && holds_only_integers<I>(),
                  "weft: the indices must be an array of integers, or of tuples of them");
    static_assert(axes <= rank_of<D>, "weft: the destination has fewer axes than each index");
    static_assert(fills<Row<D, axes>, V, 1>,
                  "weft: the values must be a scalar, or an array of the destination's elements");
  }
  using Checked = decltype(check());
  using Cell = Row<Written<D, V>, axes>;
};

template <int Flags>
struct Scatter {
  static constexpr Ids record(const Operands& in) {
    const Ids values = in.conform(in[2]);
    Ids dests = in.conform(in[0]);
    for (int k = 0; k < dests.size(); ++k)
      dests[k] = ir::scatter(in.b, ir::none, {dests[k]}, in[1], {values[k]}, Flags)[0];
    return dests;
  }
};

template <int Flags, class D, class I, class V>
constexpr auto scatter(Site site, D&& dest, I&& indices, V&& values) {
  using Rule = Scattering<FormOf<D>, FormOf<I>, FormOf<V>>;
  return call<Scatter<Flags>, Stacked<typename Rule::Cell, Rule::axes>>(
      site, WEFT_FORWARD(dest), WEFT_FORWARD(indices), WEFT_FORWARD(values));
}

template <int Flags>
struct ReduceByIndex {
  static constexpr Ids record(const Operands& in) {
    return ir::reduce_by_index(in.b, in.conforming(1), Flags, in.conform(in[0]), in[2],
                               in.conform(in[3]));
  }
};

template <bool KeepRest>
struct Filter {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Mapping test(in, 0);
    const Id flags =
        ir::convert_all(b, Type::Bool, ir::tabulate_rows(b, test.length, ir::Calls(test))[0]);
    Ids results = ir::filter(b, in[1], flags);
    if constexpr (KeepRest)
      results.append(ir::filter(b, in[1], ir::tabulate(b, b.shape(flags), [&](const Ids& i) {
                                  return ir::unary(b, ir::Op::Not, ir::element(b, flags, i));
                                })));
    return results;
  }
};

template <bool KeepRest, class P, class X>
constexpr auto filter(Site site, const P& keep, X&& xs) {
  using Form = FormOf<X>;
  static_assert(rank_of<Returned<P, Row<Form>>> == 0 && leaf_count<Returned<P, Row<Form>>> == 1,
                "weft: the predicate must give one bool for each element");
  return call_with<Filter<KeepRest>, std::conditional_t<KeepRest, std::tuple<Form, Form>, Form>>(
      site, taking<Row<Form>>(keep), WEFT_FORWARD(xs));
}

}  // namespace detail

/// map(f, xs...): `f` of each row of the operands. A scalar stands for any array.
WEFT_WITH_SITE(map, detail::map_rows<false>)

/// flat_map(f, xs...): the arrays that `f` gives, end to end.
WEFT_WITH_SITE(flat_map, detail::map_rows<true>)

/// Promises that an operator commutes, where the compiler cannot see it.
template <class F>
constexpr detail::Commutative<F> commutative(F op) {
  return {op};
}

/// init op xs[0] op xs[1] ..., grouped in any way. `op` must be associative.
template <class F, Operand Init, Operand X>
constexpr auto reduce(const F& op, Init&& init, X&& xs, Site site = Site::here()) {
  return detail::combine<ir::Op::Total>(site, op, WEFT_FORWARD(init), WEFT_FORWARD(xs));
}

/// Element i is the reduction of xs[0] to xs[i].
template <class F, Operand Init, Operand X>
constexpr auto scan(const F& op, Init&& init, X&& xs, Site site = Site::here()) {
  return detail::combine<ir::Op::Running>(site, op, WEFT_FORWARD(init), WEFT_FORWARD(xs));
}

/// Element i is the reduction of xs[0] to xs[i - 1].
template <class F, Operand Init, Operand X>
constexpr auto exclusive_scan(const F& op, Init&& init, X&& xs, Site site = Site::here()) {
  return detail::combine<ir::Op::Before>(site, op, WEFT_FORWARD(init), WEFT_FORWARD(xs));
}

/// `dest` with values[i] at indices[i]. Indices out of range are dropped, and the later write wins.
template <Operand D, Operand I, Operand V>
constexpr auto scatter(D&& dest, I&& indices, V&& values, Site site = Site::here()) {
  return detail::scatter<0>(site, WEFT_FORWARD(dest), WEFT_FORWARD(indices), WEFT_FORWARD(values));
}

/// The same, with the promise that no two indices in range are equal.
template <Operand D, Operand I, Operand V>
constexpr auto scatter_unique(D&& dest, I&& indices, V&& values, Site site = Site::here()) {
  return detail::scatter<ir::flag::unique>(site, WEFT_FORWARD(dest), WEFT_FORWARD(indices),
                                           WEFT_FORWARD(values));
}

/// `dest` with each cell combined with the values aimed at it. Indices out of range are dropped.
template <Operand D, class F, Operand I, Operand V>
constexpr auto reduce_by_index(D&& dest, const F& op, I&& indices, V&& values,
                               Site site = Site::here()) {
  using namespace detail;
  using Rule = Scattering<FormOf<D>, FormOf<I>, FormOf<V>>;
  using A = typename Accumulating<F, typename Rule::Cell>::type;
  return call_with<ReduceByIndex<operator_flags<F>>, Stacked<A, Rule::axes>>(
      site, WEFT_FORWARD(dest), taking<A, A>(op), WEFT_FORWARD(indices), WEFT_FORWARD(values));
}

/// The elements for which `keep` holds, in order.
template <class P, ArrayOperand X>
constexpr auto filter(const P& keep, X&& xs, Site site = Site::here()) {
  return detail::filter<false>(site, keep, WEFT_FORWARD(xs));
}

/// A tuple of the elements for which `keep` holds and of the rest, both in order.
template <class P, ArrayOperand X>
constexpr auto partition(const P& keep, X&& xs, Site site = Site::here()) {
  return detail::filter<true>(site, keep, WEFT_FORWARD(xs));
}

/// The n rows that n + 1 offsets cut from `xs`, to map over or index.
template <ArrayOperand O, ArrayOperand X>
constexpr auto segments(O&& offsets, X&& xs) {
  using namespace detail;
  static_assert(rank_v<O> == 1 && std::integral<element_t<O>>,
                "weft: the offsets must be an array of integers");
  return call<Concatenate, Segments<FormOf<O>, FormOf<X>>>({}, WEFT_FORWARD(offsets),
                                                           WEFT_FORWARD(xs));
}

}  // namespace weft
