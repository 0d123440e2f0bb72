#pragma once

#include <weft/lang/operands.hpp>

// The user's lambdas as nodes. There are three ways to hold one:
//   inside a function, it is called on Values there and then;
//   in a live expression, if it captures nothing, only its type is kept, and it is called on Values
//     when the expression is compiled;
//   otherwise it is called at once on placeholders, which turns its captures into leaves.
namespace weft::detail {

template <class F, class... Parameters>
struct Invocation {
  // Not std::invoke_result, whose six layers would show in every error inside the lambda.
  template <class G>
  static auto outcome(const G* f) -> As<decltype((*f)(std::declval<Parameters>()...))>;
  static As<Absent> outcome(...);
  template <class R>
  static std::remove_cvref_t<R> result(As<R>);

  using Result = decltype(result(decltype(outcome(std::declval<const F*>())){}));
  static constexpr bool callable = !std::is_same_v<Result, Absent>;
  static constexpr bool returns = !std::is_void_v<Result>;
  static auto check() {
    static_assert(callable,
                  "weft: this function cannot take these operands; give it one parameter for each, "
                  "declared `auto` or weft::Value<T, Rank>");
    static_assert(returns, "weft: this function returns nothing; return its result");
  }
  using Checked = decltype(check());

  static constexpr bool valid = callable && returns;
  using Node = NodeOf<std::conditional_t<valid, Result, Refused<Value<float>>>>;
};

/// The form of what `F` gives for operands of these forms.
template <class F, class... Forms>
using Returned = typename Invocation<F, Shown<Forms>...>::Node::Form;

template <class... Forms, class F>
constexpr Ids call_on_values(const F& f, Tape& tape, const Ids& ids) {
  if constexpr (Invocation<F, Shown<Forms>...>::valid) {
    [[maybe_unused]] const Id* next = ids.begin();
    std::tuple<Shown<Forms>...> parameters{FormTraits<Forms>::from_ids(tape, next)...};
    const Site site = tape.site;
    const auto result = node(std::apply(f, std::move(parameters)));
    tape.site = site;
    return decltype(result)::lower(&result, OuterScope{tape}, 0);
  } else {
    return {tape.unknown(Type::F32, 0)};
  }
}

template <class F>
constexpr F stateless() {
  if constexpr (std::is_default_constructible_v<F>)
    return F{};
  else
    return __builtin_bit_cast(F, char{});  // A [&] that captures nothing.
}

template <class F, class... Forms>
constexpr bool runs_at_compile_time() {
  Tape tape;
  Ids ids;
  (append_unknown<Forms>(tape, ids), ...);
  call_on_values<Forms...>(stateless<F>(), tape, ids);
  return true;
}

/// Captures nothing, and reads no global either.
template <class F, class... Forms>
concept Closed = std::is_empty_v<F> &&
                 requires { typename std::bool_constant<runs_at_compile_time<F, Forms...>()>; };

template <class F, class... Forms>
struct ClosedLambda : Leaf<void, holds::arrays> {
  template <class Scope>
  static constexpr auto lower(const ClosedLambda* /*self*/, const Scope& scope, int /*word*/) {
    return ir::Calls([&tape = scope.tape](const Ids& ids) {
      return call_on_values<Forms...>(stateless<F>(), tape, ids);
    });
  }
};

template <class F, class... Forms>
struct DirectLambda : Leaf<void, holds::values | holds::arrays> {
  const F* function;

  template <class Scope>
  static constexpr auto lower(const DirectLambda* self, const Scope& scope, int /*word*/) {
    return ir::Calls([f = self->function, &tape = scope.tape](const Ids& ids) {
      return call_on_values<Forms...>(*f, tape, ids);
    });
  }
};

template <class Key, class Body>
struct OpenLambda : Leaf<void, Body::traits | holds::arrays, Body::words> {
  static constexpr int nodes = Body::nodes;
  template <class... Keys>
  static constexpr bool is_open = Body::template is_open<Key, Keys...>;

  Body body;

  void pack(Word* words) const { body.pack(words); }
  constexpr void offer_tape(Tape*& best) const { body.offer_tape(best); }

  template <class Outer>
  static constexpr auto lower(const OpenLambda* self, const Outer& outer, int word) {
    return ir::Calls([self, &outer, word](const Ids& ids) {
      return Body::lower(self ? &self->body : nullptr, Scope<Key, Outer>{outer.tape, outer, ids},
                         word);
    });
  }
};

template <class Key, int First, class F>
constexpr auto placeholder() {
  if constexpr (is_tuple<F>)
    return []<std::size_t... K>(std::index_sequence<K...>) {
      [[maybe_unused]] constexpr int counts[] = {leaf_count<Field<K, F>>..., 0};
      [[maybe_unused]] constexpr auto before = [](std::size_t k, const int* sizes) {
        int sum = First;
        while (k > 0) sum += sizes[--k];
        return sum;
      };
      return std::tuple<decltype(placeholder<Key, before(K, counts), Field<K, F>>())...>{};
    }(std::make_index_sequence<field_count<F>>{});
  else
    return Expr<Placeholder<Key, First>, F>{};
}

template <class F, class Tuple>
inline constexpr bool takes_tuple_of = false;
template <class F, class... P>
inline constexpr bool takes_tuple_of<F, std::tuple<P...>> = std::is_invocable_v<const F&, P...>;

template <class... Forms, class F>
constexpr auto open_lambda(const F& f) {
  const auto on_placeholders = [](const F& function) {
    using Body = NodeOf<std::remove_cvref_t<decltype(std::apply(
        function, placeholder<F, 0, std::tuple<Forms...>>()))>>;
    return OpenLambda<F, Body>{
        {}, node(std::apply(function, placeholder<F, 0, std::tuple<Forms...>>()))};
  };
  using Open = decltype(on_placeholders(f));
  // A container that it reads may be one that it captured by value, which must outlive `f`.
  if constexpr ((Open::traits & holds::containers) && !(Open::traits & holds::values)) {
    const Shared<F> owner(f);
    return Owning<Open, F>{on_placeholders(*owner), owner};
  } else {
    return on_placeholders(f);
  }
}

/// A user's function, and the forms of its parameters.
template <class F, class... Forms>
struct Function {
  const F& function;

  using Outcome = typename Invocation<F, Shown<Forms>...>::Node;
  static constexpr bool valid = Invocation<F, Shown<Forms>...>::valid;
  static constexpr int traits = Outcome::template is_open<> ? holds::placeholders : 0;

  template <bool Now>
  constexpr auto to_node() const {
    using Holes = decltype(placeholder<F, 0, std::tuple<Forms...>>());
    if constexpr (Now)
      return DirectLambda<F, Forms...>{{}, &function};
    else if constexpr (Closed<F, Forms...>)
      return ClosedLambda<F, Forms...>{};
    else if constexpr (takes_tuple_of<F, Holes>)
      return open_lambda<Forms...>(function);
    else
      return DirectLambda<F, Forms...>{{}, &function};
  }
};

template <class... Forms, class F>
constexpr Function<F, Strong<Forms>...> taking(const F& f) {
  return {f};
}

template <class X>
concept IsFunction = requires { typename std::remove_cvref_t<X>::Outcome; };

template <class X>
inline constexpr bool is_valid = Adapted<X>;
template <IsFunction X>
inline constexpr bool is_valid<X> = std::remove_cvref_t<X>::valid;

template <class X>
constexpr int traits_of() {
  if constexpr (IsFunction<X>)
    return std::remove_cvref_t<X>::traits;
  else
    return NodeOf<X>::template is_open<> ? holds::placeholders : NodeOf<X>::traits & holds::values;
}

template <bool Now, class X>
constexpr auto node_or_function(X&& x) {
  if constexpr (IsFunction<X>)
    return x.template to_node<Now>();
  else
    return node(std::forward<X>(x));
}

/// An operation some of whose operands are functions, made by `taking`.
template <class Op, class Result, class... X>
constexpr auto call_with(Site site, X&&... operands) {
  constexpr bool now = (traits_of<X>() | ...) == holds::values;
  if constexpr ((is_valid<X> && ...))
    return operate<Op, Result>(site, node_or_function<now>(std::forward<X>(operands))...);
  else
    return Refused<Result>{};
}

}  // namespace weft::detail
