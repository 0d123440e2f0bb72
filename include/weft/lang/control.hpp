#pragma once

#include <weft/lang/builders.hpp>
#include <weft/lang/parallel.hpp>

// Branches, sequential loops and updates.
namespace weft {
namespace detail {

struct Cond {
  static constexpr Ids record(const Operands& in) {
    return ir::branch(in.b, in.truth(0), in.conforming(1), in.conforming(2));
  }
};

template <int Levels>
struct Loop {
  static constexpr Ids record(const Operands& in) {
    const Id count = ir::valid_size(in.b, in.index(0));
    return ir::iterate_in_levels(in.b, ir::index_term(in.b, 0), {in.b, count}, checked_start(in, 1),
                                 in.conforming(2), in.b.open_derivatives > 0 ? Levels : 1);
  }
};

// The test runs at the end of each step, so that whether to go on is a field of the state.
struct LoopWhile {
  static constexpr Ids record(const Operands& in) {
    const auto with_test = [&](const Ids& state) {
      return Ids{ir::cast(in.b, Type::Bool, in.function(1)(state)[0])} + state;
    };
    const ir::Calls step([&](const Ids& now) { return with_test(in.conforming(2)(now.drop(2))); });
    return ir::iterate(in.b, in.b.index(ir::largest_size), with_test(checked_start(in, 0)), step,
                       true)
        .drop(1);
  }
};

template <class F, class Init, class... Before>
struct Stepping {
  template <class State>
  using Step = Returned<F, Before..., State>;
  using type = decltype(unwrap(widened<Strong<Init>, Step>()));
};

template <int Levels, class N, class Init, class F>
constexpr auto loop(Site site, N&& n, Init&& init, const F& body) {
  using State = typename Stepping<F, FormOf<Init>, Size>::type;
  return call_with<Loop<Levels>, State>(site, WEFT_FORWARD(n), WEFT_FORWARD(init),
                                        taking<Size, State>(body));
}

template <bool Block>
struct Update {
  static constexpr Ids record(const Operands& in) {
    const Ids at = ir::as_indices(in.b, in[1]);
    const Ids values = in.conform(in[2]);
    Ids arrays = in.conform(in[0]);
    for (int k = 0; k < arrays.size(); ++k)
      arrays[k] = Block ? ir::update_slice(in.b, arrays[k], at, values[k])
                        : ir::update(in.b, arrays[k], at, values[k]);
    return arrays;
  }
};

template <class X, class I>
constexpr void check_position() {
  static_assert(rank_of<I> == 0 && holds_only_integers<I>(),
                "weft: the index must be an integer or a tuple of them");
  static_assert(leaf_count<I> <= rank_of<X>,
                "weft: there are more indices than the array has axes");
}

// An array passes through a check on its length, so that using it in any way raises the error.
struct Require {
  static constexpr Ids record(const Operands& in) {
    ir::Builder& b = in.b;
    const Id ok = in.truth(0);
    const auto checked = [&](Id x, int flags) {
      return remake(b, {ir::Op::Check, b.type(x), b[in.one(1)].imm, flags}, {ok, x, in[1][1]});
    };
    return in.each(2, [&](Id x) {
      if (b.rank(x) == 0) return checked(x, 0);
      return ir::reindex(b, x, 0, checked(b.extent(x, 0), ir::flag::size), [](Id i) { return i; });
    });
  }
};

struct InPlace {
  static constexpr Ids record(const Operands& in) {
    return in.each(0, [&](Id xs) {
      return ir::shaped(in.b, ir::Op::InPlace, in.b.type(xs), in.b.shape(xs), {xs});
    });
  }
};

struct InvokeOnHost {
  static constexpr Ids record(const Operands& in) {
    const int outer = in.b.loop_flags;
    in.b.loop_flags |= ir::flag::on_host;
    Ids results = in.function(0)(in.rest(1));
    in.b.loop_flags = outer;
    return results;
  }
};

template <class F>
struct CpuFunction {
  [[no_unique_address]] F function;

  template <Operand... X>
  constexpr auto operator()(X&&... arguments) const {
    return call_with<InvokeOnHost, Strong<Returned<F, Strong<FormOf<X>>...>>>(
        {}, taking<FormOf<X>...>(function), WEFT_FORWARD(arguments)...);
  }
};

template <int Levels>
struct StripMine {};

}  // namespace detail

/// Runs one of two functions without parameters, and spends no time on the other.
template <Operand C, class Yes, class No>
constexpr auto cond(C&& condition, const Yes& yes, const No& no, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_v<C> == 0,
                "weft: the condition of cond must be a scalar; weft::select takes an array");
  static_assert(same_ranks<Returned<Yes>, Returned<No>>, "weft: the sides of cond differ in rank");
  return call_with<Cond, Strong<Common<Returned<Yes>, Returned<No>>>>(site, WEFT_FORWARD(condition),
                                                                      taking<>(yes), taking<>(no));
}

/// The state after `state = body(i, state)` for each i below `n`.
template <IntegerOperand N, Operand Init, class F>
constexpr auto loop(N&& n, Init&& init, const F& body, Site site = Site::here()) {
  return detail::loop<0>(site, WEFT_FORWARD(n), WEFT_FORWARD(init), body);
}

/// Asks reverse mode to checkpoint a loop in K levels, keeping about K n^(1/K) states.
template <int K>
  requires(K >= 1)
inline constexpr detail::StripMine<K> strip_mine;

template <int K, IntegerOperand N, Operand Init, class F>
constexpr auto loop(detail::StripMine<K> /*hint*/, N&& n, Init&& init, const F& body,
                    Site site = Site::here()) {
  return detail::loop<K>(site, WEFT_FORWARD(n), WEFT_FORWARD(init), body);
}

/// The state after `state = body(state)` for as long as `go_on(state)`.
template <Operand Init, class P, class F>
constexpr auto loop_while(Init&& init, const P& go_on, const F& body, Site site = Site::here()) {
  using namespace detail;
  using State = typename Stepping<F, FormOf<Init>>::type;
  static_assert(rank_of<Returned<P, State>> == 0,
                "weft: the test of loop_while must give a scalar");
  return call_with<LoopWhile, State>(site, WEFT_FORWARD(init), taking<State>(go_on),
                                     taking<State>(body));
}

/// `xs` with the element or row at `index` replaced. It costs only the write if `xs` is not used
/// again.
template <ArrayOperand X, Operand I, Operand V>
constexpr auto update(X&& xs, I&& index, V&& value, Site site = Site::here()) {
  using namespace detail;
  check_position<FormOf<X>, FormOf<I>>();
  static_assert(fills<Row<FormOf<X>, leaf_count<FormOf<I>>>, FormOf<V>, 0>,
                "weft: the value must be a scalar, or have the rank of what it replaces");
  return call<Update<false>, Written<FormOf<X>, FormOf<V>>>(
      site, WEFT_FORWARD(xs), WEFT_FORWARD(index), WEFT_FORWARD(value));
}

/// `xs` with `block` written from `starts` on.
template <ArrayOperand X, Operand I, ArrayOperand B>
constexpr auto update_slice(X&& xs, I&& starts, B&& block, Site site = Site::here()) {
  using namespace detail;
  check_position<FormOf<X>, FormOf<I>>();
  return call<Update<true>, Common<FormOf<X>, FormOf<B>>>(
      site, WEFT_FORWARD(xs), WEFT_FORWARD(starts), WEFT_FORWARD(block));
}

/// `x`, or an Error with `message` if `condition` is false. The text must outlive the evaluation.
template <Operand C, Operand X>
constexpr auto require(C&& condition, const char* message, X&& x, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_v<C> == 0, "weft: the condition of require must be a scalar; use weft::all");
  return operate<Require, Strong<FormOf<X>>>(site, node(WEFT_FORWARD(condition)),
                                             MessageLeaf{{}, message}, node(WEFT_FORWARD(x)));
}

/// The function `f`, whose loops run on the host whatever the target is.
template <class F>
constexpr detail::CpuFunction<F> cpu_function(F f) {
  return {f};
}

/// `xs`, as the destination of a write that fails to compile if it would need a copy.
template <ArrayOperand X>
constexpr auto in_place(X&& xs, Site site = Site::here()) {
  return detail::call<detail::InPlace, detail::FormOf<X>>(site, WEFT_FORWARD(xs));
}

}  // namespace weft
