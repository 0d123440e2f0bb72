#pragma once

#include <bit>
#include <weft/ir/callback.hpp>
#include <weft/ir/checks.hpp>
#include <weft/ir/term.hpp>

// Recording loops and branches in functional form.
namespace weft::ir {

/// An array-valued node, or a scalar one if `shape` is empty.
constexpr Id shaped(Builder& b, Op op, Type type, const Ids& shape, const Ids& args, Word imm = 0) {
  return remake(b, {op, type, imm, 0, shape.size()}, shape + args);
}

/// Row or element `i` of `array`, unchecked. A scalar stands for any array.
constexpr Id element(Builder& b, Id array, Id i) {
  if (b.rank(array) == 0) return array;
  // `settle` may have emptied the array because it is not reached. Then its reader must not run.
  const Id n = b.extent(array, 0);
  if (b.moves_regions && b.op(n) == Op::Select && !(is_loop(b.op(i)) && b.arg(i) == n))
    b.level(b.depth()).fallible = true;
  return shaped(b, Op::Index, b.type(array), b.shape(array).drop(1), {array, i});
}
constexpr Id element(Builder& b, Id array, const Ids& indices) {
  for (const Id i : indices) array = element(b, array, i);
  return array;
}
constexpr Ids elements(Builder& b, Ids arrays, Id i) {
  for (Id& array : arrays) array = element(b, array, i);
  return arrays;
}

/// Places a finished loop, after `before`, outside every loop that it does not depend on. That is
/// what runs `sum(xs)` once when it is written inside a `map`. A loop that may fail or never end
/// runs there only if it would have been reached.
constexpr void settle(Builder& b, const Builder::Level& loop,
                      const Builder::Level* before = nullptr) {
  const Id count = b.arg(loop.region);
  const bool risky = loop.fallible || b.arity(loop.region) > 1 || is_conditional_check(b, count);
  const std::uint64_t uses = loop.uses | (before ? before->uses : 0) | 1;
  const int needed = b.moves_regions ? static_cast<int>(std::bit_width(uses)) - 1 : b.depth();
  int depth = b.depth();
  if (risky) {
    const Exit exit = exit_from_loops(b, needed);
    depth = exit.depth;
    b.set_arg(loop.region, 0, as_size(b, select(b, exit.reached, count, b.index(0))));
  } else {
    for (int d = depth; d > needed; --d)
      if (b.op(b.level(d).region) != Op::When) depth = d - 1;
  }
  if (before) b.place(*before, depth);
  b.place(loop, depth);
}

/// An extent made inside the innermost region, as it is known outside, or `none`.
constexpr Id known_outside(Builder& b, Id extent) {
  if (b.depth_of(extent) < b.depth()) return extent;
  const Term size(b, bare(b, extent));
  if (b.depth_of(size) >= b.depth()) return none;
  return is_size(b, size) ? size.id : as_size(b, min(max(size, 0), largest_size));
}

constexpr Ids collect(Builder& b, Id loop, const Ids& values, const Ids& row_extents) {
  Ids arrays;
  int used = 0;
  for (const Id value : values) {
    const Ids shape = Ids{b.arg(loop)} + row_extents.slice(used, b.rank(value));
    used += b.rank(value);
    arrays.push(shaped(b, Op::Collect, b.type(value), shape, {loop, value}));
  }
  return arrays;
}

/// Runs one of two callbacks, without parameters. Their arrays may differ in size.
constexpr Ids branch(Builder& b, Id condition, const Callback& yes, const Callback& no) {
  if (b.op(condition) == Op::Const) return (b[condition].imm ? yes : no)({});
  const Id opposite = unary(b, Op::Not, condition);
  const Id first = b.open(Op::When, {condition});
  const Ids xs = yes({});
  const Builder::Level taken = b.detach(xs);
  const Id second = b.open(Op::When, {opposite});
  const Ids ys = no({});
  const Builder::Level other = b.detach(ys);

  int depth = b.depth();
  if (b.moves_regions && !taken.fallible && !other.fallible)
    while ((taken.uses | other.uses) >> depth == 0 && b.op(b.level(depth).region) == Op::For)
      --depth;
  b.place(taken, depth);
  b.place(other, depth);

  Ids merged;
  for (int k = 0; k < xs.size(); ++k) {
    Ids shape;
    for (int axis = 0; axis < b.rank(xs[k]); ++axis) {
      const Id x = b.extent(xs[k], axis);
      const Id y = b.extent(ys[k], axis);
      const Id common = bare(b, x);
      shape.push(common == bare(b, y) && b.visible(common) && is_size(b, common)
                     ? common
                     : remake(b, {Op::Merge, Type::I64, 0, flag::size}, {first, second, x, y}));
    }
    merged.push(shaped(b, Op::Merge, b.type(xs[k]), shape, {first, second, xs[k], ys[k]}));
  }
  return merged;
}

template <class Yes, class No>
constexpr Id either(Builder& b, Id condition, Yes yes, No no) {
  return branch(b, condition, Calls([&](const Ids&) { return Ids{yes()}; }),
                Calls([&](const Ids&) { return Ids{no()}; }))[0];
}

constexpr Ids tabulate_rows(Builder& b, Id n, const Callback& body);

/// The array of `shape` whose element at each list of indices is what `f` records.
template <class F>
constexpr Id tabulate(Builder& b, const Ids& shape, const F& f, const Ids& outer = {}) {
  if (outer.size() == shape.size()) return f(outer);
  return tabulate_rows(b, shape[outer.size()], Calls([&](const Ids& i) {
                         return Ids{tabulate(b, shape, f, outer + i)};
                       }))[0];
}

/// `array`, seen with a shape that has been checked to equal its own.
constexpr Id with_shape(Builder& b, Id array, const Ids& shape) {
  if (b.shape(array) == shape) return array;
  return tabulate(b, shape, [&](const Ids& at) { return element(b, array, at); });
}

// Rows whose length depends on the index: the first one sets the length, and the rest are checked.
constexpr Ids tabulate_checked_rows(Builder& b, Id n, const Callback& body, int extents) {
  const Ids lengths = branch(b, Term(b, n) > 0, Calls([&](const Ids&) {
                               Ids found;
                               // A loop of one iteration keeps the row's reads inside the branch.
                               const Id once = b.open(Op::Loop, {b.index(1)});
                               for (const Id value : body({once})) found.append(b.shape(value));
                               for (Id& length : found)
                                 length = b.make({Op::State, Type::I64}, {b.index(0), length});
                               b.close();
                               for (Id& length : found)
                                 length = b.make({Op::Final, Type::I64, 0, flag::size}, {length});
                               return found;
                             }),
                             Calls([&](const Ids&) {
                               Ids zeros(extents);
                               for (Id& zero : zeros) zero = b.index(0);
                               return zeros;
                             }));
  const Id loop = b.open(Op::For, {n});
  Ids values = body({loop});
  int used = 0;
  for (Id& value : values) {
    Ids shape = b.shape(value);
    for (Id& extent : shape) {
      const Term first(b, lengths[used++]);
      extent =
          check_size(b, equal(first, Term(b, extent)), first, Fault::UnequalRows, {first, extent});
    }
    value = with_shape(b, value, shape);
  }
  b.close();
  return collect(b, loop, values, lengths);
}

/// One array of `n` rows for each value that `body` gives for an index.
constexpr Ids tabulate_rows(Builder& b, Id n, const Callback& body) {
  const Id loop = b.open(Op::For, {n});
  const Ids values = body({loop});
  Ids extents;
  for (const Id value : values)
    for (const Id extent : b.shape(value)) extents.push(known_outside(b, extent));
  settle(b, b.detach(values + extents));
  if (extents.contains(none)) return tabulate_checked_rows(b, n, body, extents.size());
  return collect(b, loop, values, extents);
}

/// Threads `inits` through `count` steps. `body` takes the step and the state. If `conditional`,
/// the first field says whether to go on.
constexpr Ids iterate(Builder& b, Id count, const Ids& inits, const Callback& body,
                      bool conditional = false) {
  // Assume that arrays keep their shapes, and record the body again if some do not.
  for (List<bool> resized(inits.size());;) {
    const Id loop = b.open(Op::Loop, Ids{count, none}.slice(0, conditional ? 2 : 1));
    Ids states;
    for (int k = 0; k < inits.size(); ++k) {
      Ids shape = b.shape(inits[k]);
      if (resized[k])
        for (Id& extent : shape)
          extent = b.make({Op::State, Type::I64, 0, flag::size}, {extent, none});
      states.push(shaped(b, Op::State, b.type(inits[k]), shape, {inits[k], none}));
    }
    const Ids nexts = body(Ids{loop} + states);
    bool settled = true;
    for (int k = 0; k < inits.size(); ++k) {
      b.set_arg(states[k], 1, nexts[k]);
      const bool varies = resized[k];
      for (int axis = 0; axis < b.rank(states[k]); ++axis) {
        const Id now = b.extent(states[k], axis);
        const Id then = b.extent(nexts[k], axis);
        if (varies) b.set_arg(now, 1, then);
        // The check on a later axis may have been skipped, if there are no rows.
        else if (axis > 0 ? bare(b, now) != bare(b, then) : !is_checked_as(b, then, now))
          resized[k] = !(settled = false);
      }
    }
    if (conditional) b.set_arg(loop, 1, states[0]);
    settle(b, b.detach(nexts));
    if (!settled) continue;

    Ids finals;
    for (int k = 0; k < inits.size(); ++k) {
      Ids shape = b.shape(states[k]);
      if (resized[k])
        for (Id& extent : shape) extent = b.make({Op::Final, Type::I64, 0, flag::size}, {extent});
      finals.push(shaped(b, Op::Final, b.type(inits[k]), shape, {states[k]}));
    }
    return finals;
  }
}

/// The same steps as a nest of `levels` loops of about equal length. Reverse mode then keeps only
/// the states of the one loop that is running at each level.
constexpr Ids iterate_in_levels(Builder& b, Term start, Term count, const Ids& inits,
                                const Callback& body, int levels) {
  if (levels <= 1)
    return iterate(b, count, inits, Calls([&](const Ids& in) {
                     return body(Ids{start + Term(b, in[0])} + in.drop(1));
                   }));
  const Term length = count.to(Type::F64);
  const Term strip = max(combine(Op::Pow, length, 1 - 1.0 / levels).to(Type::I64), 1);
  return iterate(b, as_size(b, divide_up(count, strip)), inits, Calls([&](const Ids& in) {
                   const Term done = Term(b, in[0]) * strip;
                   return iterate_in_levels(b, start + done,
                                            Term(b, as_size(b, min(strip, count - done))),
                                            in.drop(1), body, levels - 1);
                 }));
}

/// A function of scalars, as a node.
constexpr Id lambda(Builder& b, const List<Type>& parameters, const Callback& body, int flags = 0) {
  const Id function = b.open(Op::Lambda, {}, flags);
  Ids params;
  for (const Type type : parameters) params.push(b.make({Op::Param, type, params.size()}, {}));
  const Ids results = body(params);
  const Builder::Level done = b.detach(results);
  b.set_args(function, results);
  if (done.fallible) b.add_flag(function, flag::fallible);
  // It runs only when it is called, so it may stand as far out as its captures allow.
  b.place(done, static_cast<int>(std::bit_width(done.uses | 1)) - 1);
  return function;
}

constexpr Id monoid(Builder& b, Op op, Type type) {
  return lambda(b, {type, type},
                Calls([&](const Ids& x) { return Ids{binary(b, op, x[0], x[1])}; }),
                flag::promised);
}

/// Combines what `body` gives for each index below `n`. Gives the totals if `delivery` is Total,
/// and arrays of the prefixes if it is Running or Before.
constexpr Ids fold(Builder& b, Id n, Id op, const Ids& inits, const Callback& body,
                   Op delivery = Op::Total) {
  const Id loop = b.open(Op::For, {n});
  const Id node = b.make({Op::Fold}, Ids{op} + inits + body({loop}));
  const auto fields = [&] {
    Ids found;
    for (const Id init : inits) found.push(b.make({delivery, b.type(init), found.size()}, {node}));
    return found;
  };
  Ids prefixes;
  if (delivery != Op::Total) prefixes = fields();
  Builder::Level done = b.detach();
  done.fallible |= b.has(op, flag::fallible);
  settle(b, done);
  if (delivery == Op::Total) return fields();
  return collect(b, loop, prefixes, {});
}

/// The sum over the indices below `n` of the scalar that `term` records.
template <class F>
constexpr Id sum_over(Builder& b, Id n, Type type, const F& term) {
  return fold(b, n, monoid(b, Op::Add, type), {b.constant(type, 0)},
              Calls([&](const Ids& i) { return Ids{term(i[0])}; }))[0];
}

}  // namespace weft::ir
