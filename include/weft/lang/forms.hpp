#pragma once

#include <weft/lang/encodings.hpp>
#include <weft/lang/value.hpp>

// Type rules. The form of an operand is the symbolic type that stands for it: a Value, a Number,
// Segments, or a tuple of forms.
namespace weft {

/// Rows of different lengths, cut from an array by offsets. See `segments`.
template <class Offsets, class Rows>
struct Segments : detail::Indexable<Segments<Offsets, Rows>> {
  Offsets offsets;
  Rows rows;
};

/// A symbolic array of tuples. It is a std::tuple of arrays that can also be indexed.
template <class... Arrays>
struct Zipped : std::tuple<Arrays...>, detail::Indexable<Zipped<Arrays...>> {
  using std::tuple<Arrays...>::tuple;
  constexpr Zipped(const std::tuple<Arrays...>& arrays)  // NOLINT(google-explicit-constructor)
      : std::tuple<Arrays...>(arrays) {}
};

}  // namespace weft

template <class... Arrays>
struct std::tuple_size<weft::Zipped<Arrays...>> : std::tuple_size<std::tuple<Arrays...>> {};
template <std::size_t K, class... Arrays>
struct std::tuple_element<K, weft::Zipped<Arrays...>>
    : std::tuple_element<K, std::tuple<Arrays...>> {};

namespace weft {
namespace detail {

template <class... Arrays>
inline constexpr bool is_tuple<Zipped<Arrays...>> = true;

/// The form of a plain number, which gives way to a symbolic float beside it.
template <class T>
struct Number {};

template <class T, int Rank>
struct SymbolicOf {
  using type = Value<T, Rank>;
};
template <class... T, int Rank>
struct SymbolicOf<std::tuple<T...>, Rank> {
  using type = std::tuple<typename SymbolicOf<T, Rank>::type...>;
};
template <class A, class B, int Rank>
struct SymbolicOf<std::pair<A, B>, Rank> : SymbolicOf<std::tuple<A, B>, Rank> {};

/// The form of an array of elements `T`: one array per field of a tuple.
template <class T, int Rank>
using Symbolic = typename SymbolicOf<T, Rank>::type;

template <class Form>
struct FormTraits;

template <class T, int Rank>
struct FormTraits<Value<T, Rank>> {
  using Element = T;
  using Strong = Value<T, Rank>;
  using Shown = Strong;
  static constexpr int leaves = scalar_count<T>;
  static constexpr int rank = Rank;
  template <int Axes>
  using Stacked = Value<T, (Rank + Axes > 0 ? Rank + Axes : 0)>;

  static constexpr Strong from_ids(Tape& tape, const Id*& ids) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      const Id* const first = ids;
      ids += leaves;
      return Strong(Handle(tape, first[K])...);
    }(std::make_index_sequence<leaves>{});
  }
};

template <class T>
struct FormTraits<Number<T>> : FormTraits<Value<T>> {};

template <class... F>
struct FormTraits<std::tuple<F...>> {
  using Element = std::tuple<typename FormTraits<F>::Element...>;
  using Strong = std::tuple<typename FormTraits<F>::Strong...>;
  static constexpr int leaves = (0 + ... + FormTraits<F>::leaves);
  /// The least rank among the arrays, if there are any.
  static constexpr int rank = [] {
    int least = 0;
    for (const int r : {0, FormTraits<F>::rank...})
      least = r > 0 && (least == 0 || r < least) ? r : least;
    return least;
  }();
  template <int Axes>
  using Stacked = std::tuple<typename FormTraits<F>::template Stacked<Axes>...>;

  using Shown = std::conditional_t<(sizeof...(F) > 0) && ((FormTraits<F>::rank > 0) && ...),
                                   Zipped<typename FormTraits<F>::Shown...>,
                                   std::tuple<typename FormTraits<F>::Shown...>>;

  static constexpr Shown from_ids(Tape& tape, const Id*& ids) {
    return std::tuple<typename FormTraits<F>::Shown...>{FormTraits<F>::from_ids(tape, ids)...};
  }
};

template <class Offsets, class Rows>
struct FormTraits<Segments<Offsets, Rows>> {
  using Element = typename FormTraits<Rows>::Element;
  using Strong = Segments<Offsets, Rows>;
  using Shown = Strong;
  static constexpr int leaves = 1 + FormTraits<Rows>::leaves;
  static constexpr int rank = 1 + FormTraits<Rows>::rank;
  template <int Axes>
  using Stacked = typename FormTraits<Rows>::template Stacked<Axes + 1>;

  static constexpr Strong from_ids(Tape& tape, const Id*& ids) {
    return {{}, FormTraits<Offsets>::from_ids(tape, ids), FormTraits<Rows>::from_ids(tape, ids)};
  }
};

template <class F>
inline constexpr bool is_segments = false;
template <class Offsets, class Rows>
inline constexpr bool is_segments<Segments<Offsets, Rows>> = true;
template <class F>
inline constexpr bool is_number = false;
template <class T>
inline constexpr bool is_number<Number<T>> = true;

template <class F>
using ElementOf = typename FormTraits<F>::Element;
template <class F>
using Strong = typename FormTraits<F>::Strong;
/// The type that the user's code gets for a form.
template <class F>
using Shown = typename FormTraits<F>::Shown;
template <class F>
inline constexpr int rank_of = FormTraits<F>::rank;
template <class F>
inline constexpr int leaf_count = FormTraits<F>::leaves;

/// An array of `F`, with that many more axes.
template <class F, int Axes = 1>
using Stacked = typename FormTraits<F>::template Stacked<Axes>;
/// What indexing gives. A scalar stands for any array, so it stays as it is.
template <class F, int Axes = 1>
using Row = Stacked<F, -Axes>;

template <class F>
constexpr List<Type> leaf_types() {
  if constexpr (is_segments<F>)
    return List<Type>();
  else
    return scalar_types<ElementOf<F>>();
}

template <class F>
constexpr List<Encoding> leaf_encodings() {
  if constexpr (is_segments<F>)
    return List<Encoding>();
  else
    return encodings<ElementOf<F>>();
}

template <class F>
constexpr Shown<F> from_ids(Tape& tape, const Ids& ids) {
  const Id* next = ids.begin();
  return FormTraits<F>::from_ids(tape, next);
}

/// The scalar type in which a plain `Plain` meets a symbolic `T`.
template <class Plain, class T>
using BesidePlain =
    std::conditional_t<std::is_floating_point_v<T> ||
                           (ir::type_of<Plain> == Type::U64 && ir::type_of<T> == Type::I64),
                       T, std::common_type_t<Plain, T>>;

template <class A, class B>
struct CommonOf {
  static_assert(
      always_false<A>,
      "weft: these operands do not have the same fields; a tuple needs a tuple of the same "
      "size beside it");
  using type = A;
};
template <class T, int R, class U, int S>
struct CommonOf<Value<T, R>, Value<U, S>> {
  // In a function, because Clang discards a class whose own assertion fails, and errors cascade.
  static auto check() {
    static_assert(
        R == S || R == 0 || S == 0,
        "weft: these arrays have different ranks, and there is no implicit broadcast; use "
        "weft::map or weft::replicate");
  }
  using Checked = decltype(check());
  using type = Value<
      std::conditional_t<std::is_same_v<T, U>, T, std::common_type_t<Computed<T>, Computed<U>>>,
      (R > S ? R : S)>;
};
template <class P, class T, int R>
struct CommonOf<Number<P>, Value<T, R>> {
  using type = Value<BesidePlain<P, Computed<T>>, R>;
};
template <class T, int R, class P>
struct CommonOf<Value<T, R>, Number<P>> : CommonOf<Number<P>, Value<T, R>> {};
template <class P, class Q>
struct CommonOf<Number<P>, Number<Q>> {
  using type = Number<std::common_type_t<P, Q>>;
};
template <class... A, class... B>
  requires(sizeof...(A) == sizeof...(B))
struct CommonOf<std::tuple<A...>, std::tuple<B...>> {
  using type = std::tuple<typename CommonOf<A, B>::type...>;
};

/// The form that holds both, field by field.
template <class A, class B>
using Common = typename CommonOf<A, B>::type;

template <class A, class... Rest>
struct CommonOfAll {
  using type = A;
};
template <class A, class B, class... Rest>
struct CommonOfAll<A, B, Rest...> : CommonOfAll<Common<A, B>, Rest...> {};

/// The form with the rank and plainness of `F` and elements of type `T`.
template <class F, class T>
using Retyped = std::conditional_t<is_number<F>, Number<T>, Value<T, rank_of<F>>>;

/// Whether the two have the same rank in every field.
template <class A, class B>
inline constexpr bool same_ranks = rank_of<A> == rank_of<B>;
template <class... A, class... B>
  requires(sizeof...(A) == sizeof...(B))
inline constexpr bool same_ranks<std::tuple<A...>, std::tuple<B...>> = (same_ranks<A, B> && ...);

template <class A, class B>
constexpr bool same_leaf_types() {
  return leaf_types<A>() == leaf_types<B>() && leaf_encodings<A>() == leaf_encodings<B>();
}

template <class F>
constexpr bool holds_only_integers() {
  for (const Type type : leaf_types<F>())
    if (ir::is_float(type)) return false;
  return true;
}

template <class To, class From>
constexpr bool stores_floats_in_integers() {
  const List<Type> to = leaf_types<To>();
  const List<Type> from = leaf_types<From>();
  for (int k = 0; k < to.size() && k < from.size(); ++k)
    if (ir::is_float(from[k]) && !ir::is_float(to[k])) return true;
  return false;
}

}  // namespace detail
}  // namespace weft
