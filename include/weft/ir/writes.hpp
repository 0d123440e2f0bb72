#pragma once

#include <weft/ir/operators.hpp>
#include <weft/ir/views.hpp>

// Recording indexed writes. An accumulator is opened on its destinations, a bag of writes is built
// as a value, and closing the accumulator applies the bag in order.
namespace weft::ir {

constexpr Id write(Builder& b, Id open, const Ids& values, const Ids& at) {
  return b.make({Op::Write}, Ids{open} + values + at);
}

/// All the writes of `bags`, some of which may be `none`.
constexpr Id join(Builder& b, const Ids& bags) {
  Ids parts;
  for (const Id bag : bags)
    if (bag) parts.push(bag);
  return parts.size() > 1 ? b.make({Op::Join}, parts) : parts.empty() ? none : parts[0];
}

/// The writes that `body` makes in a new For, Loop or When over `operand`.
template <class F>
constexpr Id each(Builder& b, Op op, Id operand, const F& body) {
  const Id region = b.open(op, {operand});
  const Id bag = body(region);
  b.close();
  return b.make({Op::Each}, {region, bag});
}

/// Writes blocks of `shape`, or scalars that fill it, after the indices `at`. Along the axes that
/// `starts` covers, the block begins there.
constexpr Id write_block(Builder& b, Id open, const Ids& values, const Ids& at, const Ids& shape,
                         const Ids& starts = {}) {
  if (shape.empty()) return write(b, open, values, at);
  return each(b, Op::For, shape[0], [&](Id j) {
    const Id cell = starts.empty() ? j : binary(b, Op::Add, starts[0], j);
    return write_block(b, open, elements(b, values, j), at + Ids{cell}, shape.drop(1),
                       starts.drop(starts.empty() ? 0 : 1));
  });
}

constexpr Ids closed(Builder& b, Id open, Id bag) {
  Ids arrays = b.args(open, 1);
  for (int k = 0; k < arrays.size(); ++k)
    arrays[k] = shaped(b, Op::Closed, b.type(arrays[k]), b.shape(arrays[k]), {open, bag}, k);
  return arrays;
}

/// `dests` after the writes that `body(open, i)` makes for each `i` below `n`. With no operator, a
/// write replaces its cell.
template <class F>
constexpr Ids accumulate(Builder& b, Id op, const Ids& dests, int flags, Id n, const F& body) {
  const Builder::Level open = b.make_loose({Op::Open, Type::None, 0, flags}, Ids{op} + dests);
  const Id loop = b.open(Op::For, {n});
  const Id bag = body(open.region, loop);
  Builder::Level done = b.detach();
  done.fallible |= op && b.has(op, flag::fallible);
  settle(b, done, &open);
  return closed(b, open.region, b.make({Op::Each}, {loop, bag}));
}

/// The shape of the blocks that `values` holds after `skip` axes, which must equal `wanted`.
constexpr Ids block_shape(Builder& b, Ids wanted, const Ids& values, int skip) {
  for (const Id value : values)
    if (b.rank(value) > 0) wanted = same_shape(b, wanted, b.shape(value).drop(skip));
  return wanted;
}

constexpr Id all_within(Builder& b, const Ids& at, Id array) {
  Term inside(b, b.truth(true));
  for (int k = 0; k < at.size(); ++k)
    inside = inside & within(Term(b, at[k]), Term(b, b.extent(array, k)));
  return inside;
}

constexpr Ids as_indices(Builder& b, Ids integers) {
  for (Id& i : integers) i = cast(b, Type::I64, i);
  return integers;
}

constexpr Id blank(Builder& b, Type type, const Ids& shape) {
  return shaped(b, Op::Blank, type, shape, {});
}

/// Whether these values may get derivatives. Then their accumulators must add, or have writes that
/// never meet: any other is recorded another way.
constexpr bool is_differentiated(const Builder& b, const Ids& values) {
  for (const Id x : values)
    if (b.open_derivatives > 0 && is_float(b.type(x))) return true;
  return false;
}

/// Scatters into destinations of one shape, dropping the indices that are out of range.
constexpr Ids scatter(Builder& b, Id op, Ids dests, const Ids& indices, const Ids& values,
                      int flags = 0) {
  const Ids shape = common_shape(b, dests);
  dests[0] = with_shape(b, dests[0], shape);
  const Id n = common_length(b, indices + values);
  const Ids block = block_shape(b, shape.drop(indices.size()), values, 1);
  const auto for_each_target = [&](Id combine, const Ids& arrays, int facts, const auto& body) {
    return accumulate(b, combine, arrays, facts, n, [&](Id open, Id i) {
      const Ids at = as_indices(b, elements(b, indices, i));
      return each(b, Op::When, all_within(b, at, dests[0]), [&](Id) { return body(open, i, at); });
    });
  };
  const auto write_values = [&](Id open, Id i, const Ids& at) {
    return write_block(b, open, elements(b, values, i), at, block);
  };
  if (op || (flags & flag::unique) || !is_differentiated(b, dests))
    return for_each_target(op, dests, flags, write_values);

  // A value that is overwritten must get no derivative, so only the last write to a cell is made.
  const Id last =
      for_each_target(none, {blank(b, Type::I64, shape.slice(0, indices.size()))}, 0,
                      [&](Id open, Id i, const Ids& at) { return write(b, open, {i}, at); })[0];
  return for_each_target(none, dests, flag::unique, [&](Id open, Id i, const Ids& at) {
    return each(b, Op::When, binary(b, Op::Eq, element(b, last, at), i),
                [&](Id) { return write_values(open, i, at); });
  });
}

/// `xs` with the element or row at `at`, which is not checked, replaced.
constexpr Id overwrite(Builder& b, Id xs, const Ids& at, Id value) {
  const Ids block = block_shape(b, b.shape(xs).drop(at.size()), {value}, 0);
  const Id open = b.make({Op::Open, Type::None, 0, flag::unique}, {none, xs});
  return closed(b, open, write_block(b, open, {value}, at, block))[0];
}

constexpr Id update(Builder& b, Id xs, Ids at, Id value) {
  for (int k = 0; k < at.size(); ++k) at[k] = check_index(b, at[k], b.extent(xs, k));
  return overwrite(b, xs, at, value);
}

constexpr Id update_slice(Builder& b, Id xs, const Ids& starts, Id block) {
  Ids shape = b.shape(block);
  const Ids shown = shown_shapes(b, b.shape(xs), shape);
  for (int k = 0; k < shape.size(); ++k) {
    const Term n(b, b.extent(xs, k));
    const Term length(b, shape[k]);
    if (k >= starts.size()) {
      shape[k] = same_size(b, n, length, shown);
    } else {
      const Term start(b, starts[k]);
      shape[k] = check_size(b, (start >= 0) & (start <= n - length), length, Fault::Slice,
                            {start, start + length, n});
    }
  }
  const Id open = b.make({Op::Open, Type::None, 0, flag::unique}, {none, xs});
  return closed(b, open, write_block(b, open, {block}, {}, shape, starts))[0];
}

/// The rows of `arrays` whose flag is true.
constexpr Ids filter(Builder& b, Ids arrays, Id flags) {
  const Id count = b.make({Op::Count, Type::I64, 0, flag::size}, {flags});
  for (Id& xs : arrays)
    xs = shaped(b, Op::Filter, b.type(xs), Ids{count} + b.shape(xs).drop(1), {xs, flags});
  return arrays;
}

/// The arrays that `rows` gives for the indices below `n`, end to end.
constexpr Ids join_rows(Builder& b, Id n, const Callback& rows) {
  Ids sample;
  List<Ids> inner;
  const Id lengths = tabulate_rows(b, n, Calls([&](const Ids& i) {
                                     sample = rows(i);
                                     inner = {};
                                     for (const Id row : sample) {
                                       inner.push(b.shape(row).drop(1));
                                       for (Id& extent : inner.back())
                                         if (!(extent = known_outside(b, extent)))
                                           b.reject(Mistake::RaggedRows);
                                     }
                                     return Ids{common_length(b, sample)};
                                   }))[0];
  const Calls length([&](const Ids& i) { return Ids{element(b, lengths, i[0])}; });
  const Id add = monoid(b, Op::Add, Type::I64);
  const Id starts = fold(b, n, add, {b.index(0)}, length, Op::Before)[0];
  // Summed as floats too, so that a total which wraps around is still refused.
  const Term estimate(b, sum_over(b, n, Type::F64, [&](Id i) {
                        return cast(b, Type::F64, element(b, lengths, i));
                      }));
  const Id total = check_size(b, estimate <= largest_size, fold(b, n, add, {b.index(0)}, length)[0],
                              Fault::Size, {estimate.to(Type::I64)});
  Ids joined;
  for (int k = 0; k < sample.size(); ++k) {
    const Id dest = blank(b, b.type(sample[k]), Ids{total} + inner[k]);
    joined.push(accumulate(b, none, {dest}, flag::unique, n, [&](Id open, Id i) {
      const Id row = rows({i})[k];
      return write_block(b, open, {row}, {}, b.shape(row), {element(b, starts, i)});
    })[0]);
  }
  return joined;
}

}  // namespace weft::ir
