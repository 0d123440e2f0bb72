#pragma once

#include <weft/ir/regions.hpp>

// Views and element-wise operations. Each is a loop that reads its operand at a computed index;
// inlining removes the loop, which is why views are free.
namespace weft::ir {

constexpr Id replicate(Builder& b, const Ids& shape, Id value) {
  return tabulate(b, shape, [&](const Ids&) { return value; });
}

/// Applies `f` to the elements of arrays of one shape. A scalar stands for any array.
constexpr Ids pointwise(Builder& b, const Ids& operands, const Callback& f) {
  const Ids shape = common_shape(b, operands);
  if (shape.empty()) return f(operands);
  return {tabulate(b, shape, [&](const Ids& at) {
    Ids scalars = operands;
    for (Id& x : scalars) x = element(b, x, at);
    return f(scalars)[0];
  })};
}

constexpr Id convert_all(Builder& b, Type type, Id x) {
  if (b.rank(x) == 0 || b.type(x) == type) return b.rank(x) ? x : cast(b, type, x);
  return pointwise(b, {x}, Calls([&](const Ids& e) { return Ids{cast(b, type, e[0])}; }))[0];
}

/// `xs` with `axis` resized to `length`, and read at `source(i)` along it.
template <class F>
constexpr Id reindex(Builder& b, Id xs, int axis, Id length, const F& source) {
  return tabulate(b, b.shape(xs).slice(0, axis) + Ids{length}, [&](Ids at) {
    at.back() = source(Term(b, at.back()));
    return element(b, xs, at);
  });
}

constexpr Id reverse(Builder& b, Id xs, int axis) {
  const Term n(b, b.extent(xs, axis));
  return reindex(b, xs, axis, n, [&](Term i) { return n - 1 - i; });
}

constexpr Id rotate(Builder& b, Id xs, int axis, Id amount) {
  const Term n(b, b.extent(xs, axis));
  const Term rest = Term(b, amount) % n;
  const Term shift = select(rest < 0, rest + n, rest);
  return reindex(b, xs, axis, n, [&](Term i) {
    const Term moved = i + shift;
    const Term wrapped = select(moved < n, moved, moved - n);
    if (b.op(amount) != Op::Const || b[amount].imm < -64 || b[amount].imm > 64) return wrapped;
    // In this form a back end can see that all but a few elements are in order.
    const Term near = i + Term(b, amount);
    return select(within(near, n), near, wrapped);
  });
}

constexpr Id slice(Builder& b, Id xs, int axis, Term start, Term stop, Term step) {
  const Term n(b, b.extent(xs, axis));
  const Ids shown{start, stop, n};
  Id length = none;
  if (b.is_const(step, 1)) {
    const Term ok = (start >= 0) & (start <= stop) & (stop <= n);
    length = check_size(b, ok, stop - start, Fault::Slice, shown);
  } else {
    const Term forward = step > 0;
    const Term ok = select(forward, (start >= 0) & (start <= stop) & (stop <= n),
                           (stop >= -1) & (stop <= start) & (start < n));
    const Term span = stop - start;
    const Term count =
        select(equal(span, 0), 0, (span - select(forward, span.like(1), -1)) / step + 1);
    length = check_size(b, ok | equal(step, 0), count, Fault::Slice, shown);
    length = check_size(b, unequal(step, 0), length, Fault::ZeroStep, {});
  }
  return reindex(b, xs, axis, length, [&](Term i) { return start + i * step; });
}

/// Axis k of the result is axis `axes[k]` of `xs`.
constexpr Id permute(Builder& b, Id xs, const List<int>& axes) {
  Ids shape;
  for (const int axis : axes) shape.push(b.extent(xs, axis));
  return tabulate(b, shape, [&](const Ids& at) {
    Ids source(at.size());
    for (int k = 0; k < at.size(); ++k) source[axes[k]] = at[k];
    return element(b, xs, source);
  });
}

/// The row-major position of `at` in an array of `shape`.
constexpr Term linearise(Builder& b, const Ids& at, const Ids& shape) {
  Term position = index_term(b, 0);
  for (int k = 0; k < at.size(); ++k) position = position * Term(b, shape[k]) + Term(b, at[k]);
  return position;
}

constexpr Id at_position(Builder& b, Id xs, Term position) {
  Ids at(b.rank(xs));
  for (int axis = b.rank(xs) - 1; axis > 0; --axis) {
    const Term extent(b, bare(b, b.extent(xs, axis)));
    at[axis] = position % extent;
    position = position / extent;
  }
  at[0] = position;
  return element(b, xs, at);
}

constexpr Id flatten(Builder& b, Id xs) {
  if (b.rank(xs) == 1) return xs;
  return tabulate(b, {element_count(b, b.shape(xs))},
                  [&](const Ids& i) { return at_position(b, xs, Term(b, i[0])); });
}

constexpr Id reshape(Builder& b, Id xs, Ids shape) {
  for (Id& extent : shape) extent = valid_size(b, extent);
  const Term had(b, element_count(b, b.shape(xs)));
  const Term wanted(b, element_count(b, shape));
  if (b.op(had) == Op::Const && b.op(wanted) == Op::Const && had.id != wanted.id)
    b.reject(Mistake::SizeConflict);
  shape[0] = check_size(b, equal(had, wanted), shape[0], Fault::Reshape, Ids{had} + shape);
  return tabulate(b, shape,
                  [&](const Ids& at) { return at_position(b, xs, linearise(b, at, shape)); });
}

constexpr Id concat(Builder& b, Id xs, Id ys, int axis) {
  Ids shape = b.shape(xs);
  const Ids shown = shown_shapes(b, shape, b.shape(ys));
  for (int k = 0; k < shape.size(); ++k)
    if (k != axis) shape[k] = same_size(b, shape[k], b.extent(ys, k), shown);
  const Term split(b, shape[axis]);
  shape[axis] = valid_size(b, split + Term(b, b.extent(ys, axis)));
  return tabulate(b, shape, [&](Ids at) {
    const Term i(b, at[axis]);
    return either(
        b, i < split, [&] { return element(b, xs, at); },
        [&] {
          Ids shifted = at;
          shifted[axis] = i - split;
          return element(b, ys, shifted);
        });
  });
}

/// The array whose rows or elements are `items`.
constexpr Id stack(Builder& b, const Ids& items) {
  const Id n = b.index(items.size());
  if (b.rank(items[0]) == 0) return shaped(b, Op::Table, b.type(items[0]), {n}, items);
  const Ids shape = common_shape(b, items);
  return tabulate(b, Ids{n} + shape, [&](const Ids& at) {
    const auto from = [&](const auto& self, int k) -> Id {
      const auto read = [&] { return element(b, items[k], at.drop(1)); };
      if (k + 1 == items.size()) return read();
      return either(b, equal(Term(b, at[0]), k), read, [&] { return self(self, k + 1); });
    };
    return from(from, 0);
  });
}

/// The element or row at `indices`, each checked against its axis.
constexpr Id checked_element(Builder& b, Id xs, const Ids& indices) {
  for (const Id i : indices) xs = element(b, xs, check_index(b, i, b.extent(xs, 0)));
  return xs;
}

/// Row `i` of those that `offsets` cuts from `xs`. The row's number is not checked.
constexpr Ids segment(Builder& b, Id offsets, Ids xs, Id i) {
  const Term start = Term(b, element(b, offsets, i)).to(Type::I64);
  const Term stop = Term(b, element(b, offsets, Term(b, i) + 1)).to(Type::I64);
  const Term n(b, common_length(b, xs));
  const Term ok = within(start, stop + 1) & within(stop, n + 1);
  const Id length = check_size(b, ok, stop - start, Fault::Offsets, {start, stop, n});
  for (Id& x : xs) x = reindex(b, x, 0, length, [&](Term j) { return start + j; });
  return xs;
}

constexpr Id segment_count(Builder& b, Id offsets) {
  const Term rows = Term(b, b.extent(offsets, 0)) - 1;
  return check_size(b, rows >= 0, rows, Fault::Offsets, {});
}

}  // namespace weft::ir
