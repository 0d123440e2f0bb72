#pragma once

#include <weft/lang/operands.hpp>

// Fields of adapted structs. A member pointer is a run-time value to C++, so it becomes the
// position of the field's first scalar; inside a function that is a constant, and the choice folds
// away.
namespace weft {
namespace detail {

template <class P, class M>
constexpr int position_of(M P::* member) {
  union Storage {
    char nothing;
    P object;
    constexpr Storage() : nothing() {}
    constexpr ~Storage() {}
  } storage;
  int position = 0;
  int found = -1;
  for_each_field<P>([&](auto k) {
    if constexpr (std::is_same_v<Field<k, P>, M>)
      if (&field<k>(storage.object) == &(storage.object.*member)) found = position;
    position += scalar_count<Field<k, P>>;
  });
  if (found < 0) throw Error("this field is not listed in the struct's BOOST_HANA_ADAPT_STRUCT");
  return found;
}

template <class P, class M>
constexpr List<int> positions_of_type() {
  List<int> positions;
  int position = 0;
  for_each_field<P>([&](auto k) {
    if (std::is_same_v<Field<k, P>, M>) positions.push(position);
    position += scalar_count<Field<k, P>>;
  });
  return positions;
}

constexpr Id if_at(const Operands& in, int position, Id yes, Id no) {
  const ir::Term here = equal(in.index(1), position);
  if (in.b.op(here) == ir::Op::Const) return in.b[here].imm ? yes : no;
  return ir::pointwise(
      in.b, {yes, no}, ir::Calls([&](const Ids& x) {
        return Ids{ir::either(in.b, here, [&] { return x[0]; }, [&] { return x[1]; })};
      }))[0];
}

template <class P, class M>
struct GetField {
  static constexpr Ids record(const Operands& in) {
    Ids leaves(scalar_count<M>);
    for (const int position : positions_of_type<P, M>())
      for (int k = 0; k < leaves.size(); ++k)
        leaves[k] =
            leaves[k] ? if_at(in, position, in[0][position + k], leaves[k]) : in[0][position + k];
    return leaves;
  }
};

/// Gives every field the shape that the arrays among them share.
constexpr Ids as_one_shape(ir::Builder& b, Ids leaves) {
  const Ids shape = ir::common_shape(b, leaves);
  for (Id& x : leaves) x = b.rank(x) > 0 ? ir::with_shape(b, x, shape) : ir::replicate(b, shape, x);
  return leaves;
}

template <class P, class M>
struct SetField {
  static constexpr Ids record(const Operands& in) {
    Ids leaves = in[0];
    for (const int position : positions_of_type<P, M>())
      for (int k = 0; k < scalar_count<M>; ++k) {
        Id& old = leaves[position + k];
        old = if_at(in, position, ir::convert_all(in.b, in.b.type(old), in[2][k]), old);
      }
    return as_one_shape(in.b, leaves);
  }
};

struct MakeStruct {
  static constexpr Ids record(const Operands& in) {
    return as_one_shape(in.b, in.conform(in.rest(0)));
  }
};

template <class X, class P, class M>
constexpr auto get_field(const X& whole, M P::* member) {
  static_assert(std::is_same_v<element_t<X>, P>, "weft: this field belongs to another struct");
  return call<GetField<P, M>, Symbolic<M, rank_v<X>>>({}, whole, position_of(member));
}

}  // namespace detail

/// A struct, or an array of them, with one field replaced.
template <Operand X, class P, class M, Operand V>
  requires std::is_same_v<element_t<X>, P>
constexpr auto with(X&& whole, M P::* member, V&& value, Site site = Site::here()) {
  using namespace detail;
  static_assert(!stores_floats_in_integers<Symbolic<M, 0>, FormOf<V>>(),
                "weft: storing a float in an integer needs weft::cast<T>(x)");
  static_assert(rank_v<V> == 0 || rank_v<V> == rank_v<X>, "weft: the new field has the wrong rank");
  return call<SetField<P, M>, FormOf<X>>(site, WEFT_FORWARD(whole), position_of(member),
                                         WEFT_FORWARD(value));
}

/// A struct from its fields, in the order in which they were adapted; or an array of them from
/// arrays.
template <detail::Record P, Operand... F>
constexpr auto make(F&&... fields) {
  using namespace detail;
  using Given = std::tuple<FormOf<F>...>;
  static_assert(sizeof...(F) == field_count<P> && leaf_count<Given> == scalar_count<P>,
                "weft: make needs one value for each adapted field");
  static_assert(!stores_floats_in_integers<Value<P>, Given>(),
                "weft: storing a float in an integer needs weft::cast<T>(x)");
  return call<MakeStruct, Value<P, rank_of<Given>>>({}, WEFT_FORWARD(fields)...);
}

}  // namespace weft
