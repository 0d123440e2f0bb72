#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <weft/ir/views.hpp>
#include <weft/lang/forms.hpp>

// Expression templates. Every node of a tree has:
//   Form, traits, words, nodes   what it gives, what it holds, its share of the frame, its size
//   is_open<Keys...>             whether it uses a placeholder that those lambdas do not bind
//   lower(self, scope, word)     records it. With no `self`, leaves are read from the frame at
//   `word` pack(words), offer_tape(best)
namespace weft {

template <class Op, class Result, class... Nodes>
struct Expr;

namespace detail {

namespace holds {
inline constexpr int values = 1;  ///< So it belongs to a function being recorded.
inline constexpr int placeholders = 2;
inline constexpr int containers = 4;  ///< Borrowed ones, which a closure may own.
inline constexpr int arrays = 8;      ///< Or anything else that plain C++ cannot evaluate.
inline constexpr int device_data = 16;
inline constexpr int mistake = 32;  ///< One that has been reported.
inline constexpr int distributed = 64;
}  // namespace holds

template <class F, int Traits, int Words = 0>
struct Leaf {
  using Form = F;
  static constexpr int traits = Traits;
  static constexpr int words = Words;
  static constexpr int nodes = 1;
  template <class...>
  static constexpr bool is_open = false;

  constexpr void pack(Word* /*words*/) const {}
  constexpr void offer_tape(Tape*& /*best*/) const {}
};

struct OuterScope {
  Tape& tape;
};

/// What the placeholders of the lambda `Key` stand for.
template <class Key, class Outer>
struct Scope {
  Tape& tape;
  const Outer& outer;
  const Ids& parameters;
};

template <class Key, class Bound, class Outer>
constexpr const Ids& parameters_of(const Scope<Bound, Outer>& scope) {
  if constexpr (std::is_same_v<Key, Bound>)
    return scope.parameters;
  else
    return parameters_of<Key>(scope.outer);
}

/// A recorded operand: its scalars and arrays, or a function.
struct Recorded {
  Ids ids;
  const ir::Callback* function = nullptr;

  constexpr explicit Recorded(Ids leaves) : ids(static_cast<Ids&&>(leaves)) {}
  constexpr explicit Recorded(const ir::Callback& callback) : function(&callback) {}
};

/// What an operation records from. Operations know nothing of C++ types, so each compiles once.
struct Operands {
  ir::Builder& b;
  List<Type> (*result_types)();
  std::initializer_list<Recorded> items;

  constexpr int size() const { return static_cast<int>(items.size()); }
  constexpr const Ids& operator[](int k) const { return items.begin()[k].ids; }
  constexpr Id one(int k) const { return items.begin()[k].ids[0]; }
  constexpr const ir::Callback& function(int k) const { return *items.begin()[k].function; }
  constexpr ir::Term index(int k) const { return {b, ir::cast(b, Type::I64, one(k))}; }
  constexpr Id truth(int k) const { return ir::convert_all(b, Type::Bool, one(k)); }

  /// The leaves of the operands from `first` on.
  constexpr Ids rest(int first) const {
    Ids all;
    for (int k = first; k < size(); ++k) all.append((*this)[k]);
    return all;
  }

  /// `leaves`, converted to the result's types.
  constexpr Ids conform(Ids leaves) const {
    const List<Type> types = result_types();
    for (int k = 0; k < types.size(); ++k) leaves[k] = ir::convert_all(b, types[k], leaves[k]);
    return leaves;
  }
  constexpr auto conforming(int k) const {
    return ir::Calls([this, k](const Ids& parameters) { return conform(function(k)(parameters)); });
  }

  /// Records `f` on each leaf of operand `k`.
  template <class F>
  constexpr Ids each(int k, const F& f) const {
    Ids leaves = (*this)[k];
    for (Id& leaf : leaves) leaf = f(leaf);
    return leaves;
  }
};

template <class Key, int First>
struct Placeholder {};
template <class Op>
inline constexpr bool is_placeholder = false;
template <class Key, int First>
inline constexpr bool is_placeholder<Placeholder<Key, First>> = true;

template <class X>
inline constexpr bool is_expr = false;
template <class Op, class Result, class... Nodes>
inline constexpr bool is_expr<Expr<Op, Result, Nodes...>> = true;

template <class Op>
inline constexpr int own_traits = requires { typename Op::Plain; } ? 0 : holds::arrays;
template <class Key, int First>
inline constexpr int own_traits<Placeholder<Key, First>> = holds::placeholders;

template <class Op, class... Keys>
inline constexpr bool is_unbound = false;
template <class Key, int First, class... Keys>
inline constexpr bool is_unbound<Placeholder<Key, First>, Keys...> =
    (!std::is_same_v<Key, Keys> && ...);

template <class Key, int First, class S>
constexpr Ids bound_to(Placeholder<Key, First> /*which*/, const S& scope, int count) {
  return parameters_of<Key>(scope).slice(First, count);
}

template <std::size_t K>
struct Pick {};

}  // namespace detail

/// An operation that has not run. It holds copies of its scalars, owns its rvalue operands and
/// borrows its lvalue arrays. `weft::eval` and `weft::assign` run it.
template <class Op, class Result, class... Nodes>
struct [[nodiscard]] Expr {
  using Form = Result;
  static constexpr int traits = (detail::own_traits<Op> | ... | Nodes::traits);
  static constexpr int words = (0 + ... + Nodes::words);
  static constexpr int nodes = (1 + ... + Nodes::nodes);

  template <class... Keys>
  static constexpr bool is_open = [] {
    if constexpr (!(traits & detail::holds::placeholders))
      return false;
    else
      return (detail::is_unbound<Op, Keys...> || ... || Nodes::template is_open<Keys...>);
  }();

  boost::hana::basic_tuple<Nodes...> operands;

  template <class Scope>
  static constexpr ir::Ids lower(const Expr* self, const Scope& scope, int word) {
    if constexpr (detail::is_placeholder<Op>)
      return detail::bound_to(Op{}, scope, detail::leaf_count<Result>);
    else
      return lower_operands(self, scope, word, std::index_sequence_for<Nodes...>{});
  }

  void pack(ir::Word* out) const {
    boost::hana::unpack(
        operands, [&](const Nodes&... node) { ((node.pack(out), out += Nodes::words), ...); });
  }
  constexpr void offer_tape(detail::Tape*& best) const {
    boost::hana::unpack(operands, [&](const Nodes&... node) { (node.offer_tape(best), ...); });
  }

  /// Scalar functions of plain numbers, such as `weft::exp(1.0)`, convert to their value.
  constexpr auto plain() const {
    return boost::hana::unpack(operands,
                               [](const Nodes&... node) { return Op::compute(node.plain()...); });
  }
  template <ir::Scalar T>
    requires(traits == 0)
  constexpr operator T() const {  // NOLINT(google-explicit-constructor)
    return ir::convert<T>(plain());
  }

  template <ir::Scalar T>
    requires(traits != 0 && !(traits & detail::holds::placeholders) &&
             detail::rank_of<Result> == 0 && !std::is_same_v<T, bool>)
  operator T() const {  // NOLINT(google-explicit-constructor)
    constexpr bool on_device = (traits & detail::holds::device_data) != 0;
    static_assert(on_device, "weft: an expression is not yet a number; weft::eval it first");
    static_assert(!on_device,
                  "weft: host code cannot read device memory; use weft::eval or weft::to_host");
    return {};
  }

  explicit operator bool() const
    requires(traits != 0 && !(traits & detail::holds::placeholders))
  {
    static_assert(detail::always_false<Op>,
                  "weft: `if`, `while` and `?:` cannot test an expression; use weft::select or "
                  "weft::cond, or weft::eval it first");
    return false;
  }
  // The lambda has been given Values too, which have reported the mistake.
  [[gnu::error("weft: `if`, `while` and `?:` cannot test a symbolic value; use weft::select")]]
  explicit operator bool() const
    requires((traits & detail::holds::placeholders) != 0);

  template <class I>
  constexpr auto operator[](const I& i) const {
    return index_symbolically(*this, i);
  }
  template <class... I>
  constexpr auto operator()(const I&... at) const {
    return index_symbolically(*this, at...);
  }

  /// A field of a tuple, for structured bindings.
  template <std::size_t K>
  constexpr auto get() const {
    return pick(detail::Pick<K>{}, *this);
  }

 private:
  template <class Scope, std::size_t... K>
  static constexpr ir::Ids lower_operands([[maybe_unused]] const Expr* self, const Scope& scope,
                                          [[maybe_unused]] int word,
                                          std::index_sequence<K...> /*each*/) {
    return Op::record(
        {scope.tape,
         detail::leaf_types<Result>,
         {detail::Recorded(Nodes::lower(self ? &boost::hana::at_c<K>(self->operands) : nullptr,
                                        scope, (word += Nodes::words) - Nodes::words))...}});
  }
};

}  // namespace weft

template <class Op, class... F, class... Nodes>
struct std::tuple_size<weft::Expr<Op, std::tuple<F...>, Nodes...>>
    : std::integral_constant<std::size_t, sizeof...(F)> {};

template <std::size_t K, class Op, class... F, class... Nodes>
struct std::tuple_element<K, weft::Expr<Op, std::tuple<F...>, Nodes...>> {
  using type =
      decltype(std::declval<weft::Expr<Op, std::tuple<F...>, Nodes...>>().template get<K>());
};
