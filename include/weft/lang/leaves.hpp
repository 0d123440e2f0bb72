#pragma once

#include <weft/lang/expr.hpp>
#include <weft/memory/array.hpp>
#include <weft/run/call.hpp>
#include <weft/support/shared.hpp>

// The leaves of expression trees: the data of a live expression, and the Values of a function.
namespace weft::detail {

/// A plain scalar or struct. `F` says whether it gives way to a symbolic float.
template <class T, class F>
struct ScalarLeaf : Leaf<F, ir::Scalar<T> ? 0 : holds::arrays, scalar_count<T>> {
  T value;

  constexpr T plain() const { return value; }
  constexpr void pack(Word* words) const {
    for_each_scalar(value, [&]<class S>(S x) { *words++ = ir::to_word<Computed<S>>(x); });
  }

  template <class Scope>
  static constexpr Ids lower(const ScalarLeaf* self, const Scope& scope, int word) {
    Word known[scalar_count<T>]{};
    if (self) self->pack(known);
    Ids ids;
    for (const Type type : scalar_types<T>())
      ids.push(self ? scope.tape.constant(type, known[ids.size()])
                    : scope.tape.make({ir::Op::Input, type, word + ids.size()}, {}));
    return ids;
  }
};

template <class T, int Rank>
struct ValueLeaf : Leaf<Value<T, Rank>, holds::values | holds::arrays> {
  Value<T, Rank> value;

  constexpr void offer_tape(Tape*& best) const {
    for (int k = 0; k < scalar_count<T>; ++k) value.handles[k].offer_tape(best);
  }

  template <class Scope>
  static constexpr Ids lower(const ValueLeaf* self, const Scope& scope, int /*word*/) {
    if constexpr (ir::Scalar<T>) {
      return {self->value.handles[0].on(scope.tape, ir::type_of<T>, Rank)};
    } else {
      Ids ids;
      for (const Type type : scalar_types<T>())
        ids.push(self->value.handles[ids.size()].on(scope.tape, type, Rank));
      return ids;
    }
  }
};

struct SubscriptLeaf : Leaf<Value<std::int64_t>, holds::values | holds::arrays> {
  Subscript index;

  constexpr void offer_tape(Tape*& best) const { index.handle.offer_tape(best); }

  template <class Scope>
  static constexpr Ids lower(const SubscriptLeaf* self, const Scope& scope, int /*word*/) {
    return {
        ir::cast(scope.tape, Type::I64, self->index.handle.on(scope.tape, self->index.type, 0))};
  }
};

/// The text of a `require`. A live expression passes its address at run time.
struct MessageLeaf : Leaf<Value<std::int64_t>, holds::arrays, 1> {
  const char* text;

  void pack(Word* words) const { *words = reinterpret_cast<Word>(text); }

  template <class Scope>
  static constexpr Ids lower(const MessageLeaf* self, const Scope& scope, int word) {
    Tape& tape = scope.tape;
    return {tape.index(ir::failure(tape, ir::Fault::Requirement, self ? self->text : nullptr)),
            self ? tape.index(0) : tape.make({ir::Op::Input, Type::I64, word}, {})};
  }
};

/// What is known of an array's layout at compile time: whether it is row-major, and its extents, -1
/// standing for any.
template <bool RowMajor, std::int64_t... Extents>
struct Layout {
  static constexpr int rank = sizeof...(Extents);
  static constexpr bool row_major = RowMajor;
  static constexpr std::int64_t extents[] = {Extents...};
};

template <bool RowMajor, class Fixed, class Axes>
struct LayoutOf;
template <bool RowMajor, class Fixed, int... Axis>
struct LayoutOf<RowMajor, Fixed, std::integer_sequence<int, Axis...>> {
  using type = Layout<RowMajor, Fixed::extent(Axis)...>;
};

template <bool RowMajor, int Rank, class Fixed = memory::Nesting<int>>
using LayoutFor = typename LayoutOf<RowMajor, Fixed, std::make_integer_sequence<int, Rank>>::type;

/// Declares an argument: one array for each scalar in its elements, which are `bytes` apart.
constexpr Ids declare_arrays(ir::Builder& b, const List<Type>& types, int bytes, bool row_major,
                             const List<std::int64_t>& fixed, int word, int flags = 0) {
  const int rank = fixed.size();
  const auto input = [&](int k, int facts) {
    return b.make({ir::Op::Input, Type::I64, k, facts}, {});
  };
  Ids shape;
  for (int k = 0; k < rank; ++k)
    shape.push(fixed[k] >= 0 ? b.index(fixed[k]) : input(word + 1 + k, ir::flag::size));
  Ids arrays;
  for (const Type type : types) {
    Ids strides;
    for (int k = 0; k < rank; ++k)
      strides.push(row_major ? ir::product(b, shape.drop(k + 1)) * (bytes / ir::size_of(type))
                             : input(word + 1 + rank + k, 0));
    arrays.push(b.make({ir::Op::Array, type, word, flags, rank}, shape + strides));
    word += run::array_words(rank);
  }
  return arrays;
}

/// Declares an argument with elements `T` and the layout `L`.
template <class T, class L>
constexpr Ids declare_argument(ir::Builder& b, int word, int flags = 0) {
  const List<Encoding> each = encodings<T>();
  const List<Type> types = stored_types<T>();
  Ids arrays =
      declare_arrays(b, types, sizeof(T), L::row_major, {L::extents, L::rank}, word, flags);
  for (int k = 0; k < types.size(); ++k) arrays[k] = recode(b, decoded, arrays[k], each[k]);
  return arrays;
}

/// Calls `f` with a view of each scalar in the elements.
template <class T, int Rank, class F>
WEFT_INLINE void for_each_scalar_view(const View<T, Rank>& whole, const F& f) {
  using Plain = std::remove_const_t<T>;
  if constexpr (Simple<Plain>)
    f(whole);
  else
    for_each_field<Plain>([&](auto k) {
      for_each_scalar_view(
          memory::view_of_part(
              whole, [](T& element) -> auto& { return field<decltype(k)::value>(element); }),
          f);
    });
}

template <int Rank>
WEFT_INLINE void pack_array(Word*& words, const void* address, const Lmad<Rank>& lmad) {
  *words++ = reinterpret_cast<Word>(address);
  for (const std::int64_t extent : lmad.extents) *words++ = extent;
  for (const std::int64_t stride : lmad.strides) *words++ = stride;
}

/// A borrowed array in host memory. Inside a function, a constant one becomes a table.
template <class T, class L, int Traits = 0>
struct ArrayLeaf : Leaf<Symbolic<T, L::rank>, holds::arrays | Traits,
                        scalar_count<T> * run::array_words(L::rank)> {
  View<const T, L::rank> elements;

  WEFT_INLINE void pack(Word* words) const {
    for_each_scalar_view(elements,
                         [&](const auto& part) { pack_array(words, part.data(), part.lmad()); });
  }

  template <class Scope>
  static constexpr Ids lower(const ArrayLeaf* self, const Scope& scope, int word) {
    if (self) return tables(scope.tape, self->elements);
    return declare_argument<T, L>(scope.tape, word);
  }

 private:
  template <int Rank>
  static constexpr Ids tables(Tape& tape, View<const T, Rank> rows) {
    List<Ids> fields(scalar_count<T>);
    for (std::int64_t i = 0; i < rows.extent(0); ++i) {
      Ids row;
      if constexpr (Rank > 1)
        row = tables(tape, rows[i]);
      else
        for_each_scalar(rows[i], [&]<class S>(S x) {
          row.push(tape.constant(ir::type_of<Computed<S>>, ir::to_word<Computed<S>>(x)));
        });
      for (int k = 0; k < row.size(); ++k) fields[k].push(row[k]);
    }
    Ids arrays;
    for (const Ids& items : fields) arrays.push(ir::stack(tape, items));
    return arrays;
  }
};

/// A node together with the object whose memory it borrows.
template <class Node, class Owner>
struct Owning : Node {
  Shared<Owner> owner;

  template <class Scope>
  static constexpr auto lower(const Owning* self, const Scope& scope, int word) {
    return Node::lower(self ? static_cast<const Node*>(self) : nullptr, scope, word);
  }
};

}  // namespace weft::detail
