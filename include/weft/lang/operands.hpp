#pragma once

#include <weft/lang/leaves.hpp>

// From whatever the user passes to a node of a tree, and from a tree to an operation's result.
namespace weft {
namespace detail {

struct Concatenate {
  static constexpr Ids record(const Operands& in) { return in.rest(0); }
};
struct Stack {
  static constexpr Ids record(const Operands& in) {
    List<Ids> fields(in[0].size());
    for (int item = 0; item < in.size(); ++item) {
      const Ids leaves = in.conform(in[item]);
      for (int k = 0; k < leaves.size(); ++k) fields[k].push(leaves[k]);
    }
    Ids arrays;
    for (const Ids& items : fields) arrays.push(ir::stack(in.b, items));
    return arrays;
  }
};

template <class F>
constexpr void append_unknown(Tape& tape, Ids& ids) {
  if constexpr (is_tuple<F>)
    for_each_field<F>([&](auto k) { append_unknown<Field<k, F>>(tape, ids); });
  else
    for (const Type type : leaf_types<F>()) ids.push(tape.unknown(type, rank_of<F>));
}

template <class F>
struct Unknown {
  static constexpr Ids record(const Operands& in) {
    Ids ids;
    append_unknown<F>(static_cast<Tape&>(in.b), ids);
    return ids;
  }
};

template <class F>
inline constexpr int own_traits<Unknown<F>> = holds::arrays | holds::mistake;

/// Stands for a result after a mistake has been reported, so that no further errors follow from it.
template <class F = Value<float, 1>>
using Refused = Expr<Unknown<F>, Strong<F>>;

/// How to pass an operand. The arguments of a call outlive it and are never plain numbers; the
/// operands of an expression may be both temporary and plain.
enum class Passing { InExpression, AsArgument };

/// Specialised for each kind of operand, with `node<passing>(x)`. Other headers may add kinds.
template <class X>
struct Adapter;

template <class X>
concept Adapted = requires { sizeof(Adapter<std::remove_cvref_t<X>>); };

template <Passing passing = Passing::InExpression, class X>
constexpr auto node(X&& x) {
  static_assert(Adapted<X>,
                "weft: this is not an operand; pass a number, an Array, a View, a contiguous range "
                "or a tuple of these, and adapt structs with BOOST_HANA_ADAPT_STRUCT");
  if constexpr (Adapted<X>)
    return Adapter<std::remove_cvref_t<X>>::template node<passing>(std::forward<X>(x));
  else
    return Refused<>{};
}

template <class X>
using NodeOf = decltype(node(std::declval<X>()));
template <class X>
using FormOf = typename NodeOf<X>::Form;

template <class X>
struct IsOperand : std::false_type {
  static constexpr bool closed = false;
};
template <Adapted X>
struct IsOperand<X> : std::true_type {
  /// Whether it converts to a Value: a placeholder does not.
  static constexpr bool closed = !is_tuple<X> && !NodeOf<const X&>::template is_open<>;
};

template <class Op, class Result, class... Nodes>
constexpr Expr<Op, Result, Nodes...> tree(Nodes... nodes) {
  return {boost::hana::basic_tuple<Nodes...>(std::move(nodes)...)};
}

template <class T>
  requires Simple<T> || (Record<T> && Element<T>)
struct Adapter<T> {
  template <Passing passing>
  static constexpr auto node(const T& x) {
    constexpr bool plain = passing == Passing::InExpression && ir::Scalar<T>;
    return ScalarLeaf<T, std::conditional_t<plain, Number<T>, Value<T>>>{{}, x};
  }
};

template <class T, int Rank>
struct Adapter<Value<T, Rank>> {
  template <Passing>
  static constexpr ValueLeaf<T, Rank> node(const Value<T, Rank>& x) {
    return {{}, x};
  }
};

template <>
struct Adapter<Subscript> {
  template <Passing>
  static constexpr SubscriptLeaf node(const Subscript& i) {
    return {{}, i};
  }
};

template <class Op, class Result, class... Nodes>
struct Adapter<Expr<Op, Result, Nodes...>> {
  template <Passing>
  static constexpr Expr<Op, Result, Nodes...> node(Expr<Op, Result, Nodes...> x) {
    return x;
  }
};

template <class... Nodes>
constexpr auto tuple_of(Nodes... nodes) {
  return tree<Concatenate, std::tuple<typename Nodes::Form...>>(std::move(nodes)...);
}

template <class... T>
  requires(Adapted<T> && ...)
struct Adapter<std::tuple<T...>> {
  template <Passing passing, class X>
  static constexpr auto node(X&& x) {
    return std::apply(
        []<class... F>(F&&... f) { return tuple_of(detail::node<passing>(std::forward<F>(f))...); },
        std::forward<X>(x));
  }
};
template <class... T>
struct Adapter<Zipped<T...>> : Adapter<std::tuple<T...>> {};
template <Adapted A, Adapted B>
struct Adapter<std::pair<A, B>> : Adapter<std::tuple<A, B>> {};

template <class Offsets, class Rows>
struct Adapter<Segments<Offsets, Rows>> {
  template <Passing>
  static constexpr auto node(const Segments<Offsets, Rows>& x) {
    return tree<Concatenate, Segments<Offsets, Rows>>(detail::node(x.offsets),
                                                      detail::node(x.rows));
  }
};

template <class T, int Rank>
  requires Element<std::remove_const_t<T>>
struct Adapter<View<T, Rank>> {
  template <Passing>
  static constexpr ArrayLeaf<std::remove_const_t<T>, LayoutFor<false, Rank>> node(
      const View<T, Rank>& x) {
    return {{}, x};
  }
};

/// What a container's type fixes.
template <class Container>
struct Fixed {
  static constexpr bool row_major = true;
  static constexpr bool owns = !std::ranges::enable_borrowed_range<Container>;

  using Inner =
      memory::Nesting<std::remove_cvref_t<decltype(*std::data(std::declval<Container&>()))>>;
  static constexpr std::int64_t extent(int axis) {
    return axis == 0 ? memory::Nesting<Container>::extent(0) : Inner::extent(axis - 1);
  }
};

template <memory::ForeignArray X>
struct Fixed<X> : memory::Foreign<X> {};

template <class Container>
using ViewOf = decltype(weft::view(std::declval<const Container&>()));

template <class X>
inline constexpr bool is_array = false;
template <class T, int Rank>
inline constexpr bool is_array<Array<T, Rank>> = true;

template <class X>
concept HostContainer =
    is_array<X> || (memory::ForeignArray<X> && Element<typename ViewOf<X>::value_type>) ||
    (memory::Contiguous<X> && Element<std::remove_const_t<typename Fixed<X>::Inner::Element>>);

template <HostContainer Container>
struct Adapter<Container> {
  using Whole = ViewOf<Container>;
  template <int Traits>
  using Borrowed =
      ArrayLeaf<typename Whole::value_type,
                LayoutFor<Fixed<Container>::row_major, Whole::rank, Fixed<Container>>, Traits>;

  template <Passing passing, class X>
  static constexpr auto node(X&& x) {
    if constexpr (passing == Passing::AsArgument || !Fixed<Container>::owns) {
      return Borrowed<0>{{}, weft::view(std::as_const(x))};
    } else if constexpr (std::is_lvalue_reference_v<X>) {
      return Borrowed<holds::containers>{{}, weft::view(std::as_const(x))};
    } else {
      const Shared<Container> owner(std::forward<X>(x));
      return Owning<Borrowed<0>, Container>{{{}, weft::view(*owner)}, owner};
    }
  }
};

/// A std::array of symbolic values is an array too.
template <class X, std::size_t N>
  requires(is_value<X> || is_expr<X>)
struct Adapter<std::array<X, N>> {
  template <Passing>
  static constexpr auto node(const std::array<X, N>& items) {
    return std::apply(
        [](const auto&... item) { return tree<Stack, Stacked<FormOf<X>>>(detail::node(item)...); },
        items);
  }
};

/// Records a tree that has no free placeholders, on the best tape that it can reach.
template <class Tree>
constexpr Shown<typename Tree::Form> record(Site site, const Tree& whole) {
  Tape* found = nullptr;
  whole.offer_tape(found);
  for (TapeRef chosen(found ? found : scratch_tape());;) {
    Tape& tape = *chosen.get();
    const Site outer = tape.site;
    if (site.file) tape.site = site;
    const Ids ids = Tree::lower(&whole, OuterScope{tape}, 0);
    tape.site = outer;
    if (tape.scratch && tape.depth() == 0) {
      const TapeRef met = tape.met;
      tape.met = {};
      if (met.get() && met.get()->precedence() > 0) {
        chosen = met;
        continue;
      }
    }
    return from_ids<typename Tree::Form>(tape, ids);
  }
}

/// An operation on nodes: recorded at once inside a function, and otherwise an expression.
template <class Op, class Result, class... Nodes>
constexpr auto operate(Site site, Nodes... nodes) {
  using Tree = Expr<Op, Result, Nodes...>;
  constexpr bool too_large = Tree::nodes > 1000;
  static_assert(!too_large || (Tree::traits & holds::mistake) != 0,
                "weft: this expression is too large; a live expression repeats a subexpression at "
                "each use, so move it into a weft::fn, which shares it");
  if constexpr (too_large)
    return Refused<Result>{};
  else if constexpr ((Tree::traits & holds::values) && !Tree::template is_open<>)
    return record(site, tree<Op, Result>(std::move(nodes)...));
  else
    return tree<Op, Result>(std::move(nodes)...);
}

/// The same on the user's operands.
template <class Op, class Result, class... X>
constexpr auto call(Site site, X&&... operands) {
  return operate<Op, Result>(site, node(std::forward<X>(operands))...);
}

struct Convert {
  static constexpr Ids record(const Operands& in) { return in.conform(in[0]); }
};

template <class X, class V>
constexpr V converted(const X& x, As<V> /*type*/) {
  static_assert(same_ranks<FormOf<const X&>, V>,
                "weft: a Value cannot take a value of another rank");
  static_assert(!stores_floats_in_integers<V, FormOf<const X&>>(),
                "weft: storing a float in an integer needs weft::cast<T>(x)");
  return record({}, tree<Convert, V>(node(x)));
}

template <int First>
struct PickLeaves {
  static constexpr Ids record(const Operands& in) {
    return in[0].slice(First, in.result_types().size());
  }
};

template <std::size_t K, class X>
constexpr auto pick(Pick<K> /*field*/, const X& whole) {
  using Whole = FormOf<const X&>;
  constexpr int first = []<std::size_t... J>(std::index_sequence<J...>) {
    return (0 + ... + leaf_count<std::tuple_element_t<J, Whole>>);
  }(std::make_index_sequence<K>{});
  return call<PickLeaves<first>, std::tuple_element_t<K, Whole>>({}, whole);
}

struct Absent {};

/// Calls `f` with the operands that are not Absent, which come last.
template <class F, class... X>
constexpr auto with_present(const F& f, X&&... operands) {
  return [&]<std::size_t... K>(std::tuple<X&&...> all, std::index_sequence<K...>) {
    return f(static_cast<std::tuple_element_t<K, decltype(all)>>(std::get<K>(all))...);
  }({std::forward<X>(operands)...}, std::make_index_sequence<(!std::is_same_v<X, Absent> + ...)>{});
}

}  // namespace detail

/// Anything that an operation takes: a number, an array, a symbolic value, an expression or a
/// tuple.
template <class X>
concept Operand = detail::Adapted<X>;

template <class X>
concept ArrayOperand = Operand<X> && detail::rank_of<detail::FormOf<X>> > 0;

template <class X>
concept IntegerOperand = Operand<X> && detail::rank_of<detail::FormOf<X>> == 0 &&
                         std::integral<detail::ElementOf<detail::FormOf<X>>>;

template <Operand X>
using element_t = detail::ElementOf<detail::FormOf<const std::remove_cvref_t<X>&>>;

template <Operand X>
inline constexpr int rank_v = detail::rank_of<detail::FormOf<const std::remove_cvref_t<X>&>>;

}  // namespace weft

// Defines `name` for each number of operands, as `implementation(site, operands...)`. A default
// argument cannot follow a pack, so only calls with at most twelve operands know their line.
#define WEFT_FORWARD(x) static_cast<decltype(x)&&>(x)
#define WEFT_WITH_SITE(name, implementation)                                                       \
  constexpr auto name(auto&& a, Site site = Site::here()) {                                        \
    return implementation(site, WEFT_FORWARD(a));                                                  \
  }                                                                                                \
  constexpr auto name(auto&& a, auto&& b, Site site = Site::here()) {                              \
    return implementation(site, WEFT_FORWARD(a), WEFT_FORWARD(b));                                 \
  }                                                                                                \
  constexpr auto name(auto&& a, auto&& b, auto&& c, Site site = Site::here()) {                    \
    return implementation(site, WEFT_FORWARD(a), WEFT_FORWARD(b), WEFT_FORWARD(c));                \
  }                                                                                                \
  constexpr auto name(auto&& a, auto&& b, auto&& c, auto&& d, Site site = Site::here()) {          \
    return implementation(site, WEFT_FORWARD(a), WEFT_FORWARD(b), WEFT_FORWARD(c),                 \
                          WEFT_FORWARD(d));                                                        \
  }                                                                                                \
  constexpr auto name(auto&& a, auto&& b, auto&& c, auto&& d, auto&& e,                            \
                      Site site = Site::here()) {                                                  \
    return implementation(site, WEFT_FORWARD(a), WEFT_FORWARD(b), WEFT_FORWARD(c),                 \
                          WEFT_FORWARD(d), WEFT_FORWARD(e));                                       \
  }                                                                                                \
  template <class G = detail::Absent, class H = detail::Absent, class I = detail::Absent,          \
            class J = detail::Absent, class K = detail::Absent, class L = detail::Absent>          \
  constexpr auto name(auto&& a, auto&& b, auto&& c, auto&& d, auto&& e, auto&& f, G&& g = {},      \
                      H&& h = {}, I&& i = {}, J&& j = {}, K&& k = {}, L&& l = {},                  \
                      Site site = Site::here()) {                                                  \
    return detail::with_present(                                                                   \
        [site](auto&&... x) { return implementation(site, WEFT_FORWARD(x)...); }, WEFT_FORWARD(a), \
        WEFT_FORWARD(b), WEFT_FORWARD(c), WEFT_FORWARD(d), WEFT_FORWARD(e), WEFT_FORWARD(f),       \
        WEFT_FORWARD(g), WEFT_FORWARD(h), WEFT_FORWARD(i), WEFT_FORWARD(j), WEFT_FORWARD(k),       \
        WEFT_FORWARD(l));                                                                          \
  }                                                                                                \
  constexpr auto name(auto&&... many)                                                              \
    requires(sizeof...(many) > 12)                                                                 \
  {                                                                                                \
    return implementation(Site{}, WEFT_FORWARD(many)...);                                          \
  }
