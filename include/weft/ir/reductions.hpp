#pragma once

#include <weft/ir/writes.hpp>

// reduce and scan, whose elements may be arrays. An operator that treats each cell
// of its operands alone runs in parallel as a scalar one. Any other runs row after row.
namespace weft::ir {

/// Rewrites an operator that was recorded on arrays as one on their cells, if it is that simple.
class CellwiseOperator {
 public:
  constexpr CellwiseOperator(Builder& b, const Ids& arrays, const Ids& cells)
      : b_(b), arrays_(arrays), cells_(cells) {}

  /// The cell of `value` at the loop variables `at`, or `none`.
  constexpr Id cell(Id value, const Ids& at) {
    if (--fuel_ < 0) return none;
    if (const int k = arrays_.find(value); k >= 0) return at == loops_ ? cells_[k] : none;
    if (b_.op(value) == Op::Index) return cell(b_.arg(value), Ids{b_.arg(value, 1)} + at);
    if (b_.op(value) == Op::Collect) return at == loops_ ? cell_of_map(value) : none;
    if (b_.rank(value) > 0) return none;
    if (b_.visible(value)) return value;
    if (!is_scalar_op(b_.op(value))) return none;
    Ids inputs = b_.inputs(value);
    for (Id& input : inputs)
      if (!(input = cell(input, {}))) return none;
    return remake(b_, kind_of(b_[value]), inputs);
  }

 private:
  constexpr Id cell_of_map(Id value) {
    const Ids outer = loops_;
    loops_ = {};
    for (; b_.op(value) == Op::Collect; value = b_.arg(value, 1)) loops_.push(b_.arg(value));
    const Id found = b_.rank(value) == 0 ? cell(value, {}) : none;
    loops_ = outer;
    return found;
  }

  Builder& b_;
  const Ids& arrays_;
  const Ids& cells_;
  Ids loops_;
  int fuel_ = 400;
};

/// `op` as a Lambda on scalars, or `none`. Its operands have the types of `fields` and these
/// shapes.
constexpr Id scalar_operator(Builder& b, const Callback& op, const Ids& fields,
                             const List<Ids>& shapes, int flags) {
  List<Type> types;
  bool flat = true;
  for (int k = 0; k < 2 * fields.size(); ++k) {
    types.push(b.type(fields[k % fields.size()]));
    flat = flat && shapes[k % fields.size()].empty();
  }
  if (flat) return lambda(b, types, op, flags);

  b.open(Op::Lambda);
  Ids arrays;
  for (int k = 0; k < types.size(); ++k)
    arrays.push(shaped(b, Op::Param, types[k], shapes[k % fields.size()], {}, k));
  const Ids results = op(arrays);
  b.close();
  bool cellwise = true;
  const Id function = lambda(
      b, types, Calls([&](const Ids& cells) {
        Ids found = results;
        for (int k = 0; k < found.size(); ++k) {
          for (int axis = 0; axis < shapes[k].size(); ++axis)
            cellwise &= bare(b, b.extent(results[k], axis)) == bare(b, shapes[k][axis]);
          cellwise &= (found[k] = CellwiseOperator(b, arrays, cells).cell(results[k], {})) != none;
        }
        return found;
      }),
      flags);
  if (!cellwise) return none;
  for (const Ids& shape : shapes)
    if (!(shape == shapes[0]) && !is_monoid_operator(b, function)) return none;
  return function;
}

/// Calls `run(operator, first, count)` on the fields together, or on each alone if they are
/// independent, and joins what it gives.
template <class F>
constexpr Ids by_field(Builder& b, Id op, const F& run) {
  if (!is_monoid_operator(b, op)) return run(op, 0, b.arity(op));
  Ids results;
  for (int k = 0; k < b.arity(op); ++k)
    results.append(run(monoid(b, monoid_of(b, op, k), b.type(b.arg(op, k))), k, 1));
  return results;
}

constexpr bool only_adds(const Graph& g, Id op) {
  for (int k = 0; k < g.arity(op); ++k)
    if (!is_monoid_field(g, op, k) || monoid_of(g, op, k) != Op::Add) return false;
  return true;
}

constexpr List<Ids> row_shapes(Builder& b, const Ids& arrays, int skip) {
  List<Ids> shapes;
  for (const Id xs : arrays) shapes.push(b.shape(xs).drop(skip));
  return shapes;
}

/// Gives a scalar the shape of the rows beside it, and checks an array against them.
constexpr Id as_row(Builder& b, Id value, const Ids& shape) {
  if (b.rank(value) == 0) return replicate(b, shape, value);
  return with_shape(b, value, same_shape(b, shape, b.shape(value)));
}

constexpr Ids scan_row_after_row(Builder& b, const Callback& op, const Ids& inits, const Ids& xs,
                                 Id n, bool inclusive) {
  const int fields = xs.size();
  Ids state = inits;
  for (const Id x : xs) state.push(blank(b, b.type(x), Ids{n} + b.shape(x).drop(1)));
  return iterate(b, n, state, Calls([&](const Ids& in) {
                   const Ids before = in.slice(1, fields);
                   Ids next = op(before + elements(b, xs, in[0]));
                   for (int k = 0; k < fields; ++k)
                     next.push(overwrite(b, in[1 + fields + k], {in[0]},
                                         inclusive ? next[k] : before[k]));
                   return next;
                 }))
      .drop(fields);
}

/// `delivery` is Total for reduce, Running for scan and Before for exclusive_scan.
constexpr Ids combine_rows(Builder& b, const Callback& op, int flags, Ids inits, const Ids& xs,
                           Op delivery) {
  const Id n = common_length(b, xs);
  const List<Ids> shapes = row_shapes(b, xs, 1);
  bool flat = true;
  for (int k = 0; k < xs.size(); ++k) {
    inits[k] = as_row(b, inits[k], shapes[k]);
    flat = flat && shapes[k].empty();
  }
  if (!flat && delivery != Op::Total)
    return scan_row_after_row(b, op, inits, xs, n, delivery == Op::Running);
  const Id function = scalar_operator(b, op, inits, shapes, flags);
  if (!function || (!flat && is_differentiated(b, inits) && !only_adds(b, function)))
    return iterate(b, n, inits,
                   Calls([&](const Ids& in) { return op(in.drop(1) + elements(b, xs, in[0])); }));
  return by_field(b, function, [&](Id part, int first, int count) {
    const Calls row([&](const Ids& i) { return elements(b, xs.slice(first, count), i[0]); });
    if (shapes[first].empty()) return fold(b, n, part, inits.slice(first, count), row, delivery);
    return accumulate(b, part, inits.slice(first, count), 0, n, [&](Id open, Id i) {
      return write_block(b, open, row({i}), {}, b.shape(inits[first]));
    });
  });
}

/// Whether 32 bits hold the sum of any elements of `xs`, as they do for a few bytes.
constexpr bool has_small_sum(const Graph& g, Id xs) {
  SmallRange range = SmallRanges(g).of(xs);
  for (const Id extent : g.shape(xs))
    range = SmallRanges::combined(Op::Mul, range, SmallRanges(g).of(extent));
  return range.known();
}

/// Reduces every element of `xs` with a monoid, in `type`, starting from `init`.
constexpr Id reduce_all(Builder& b, Op op, Type type, Id init, Id xs) {
  if (b.rank(xs) == 0) return cast(b, type, xs);
  if (op == Op::Add && is_integer(type) && size_of(type) == 8 && b.is_const(init, 0) &&
      has_small_sum(b, xs))
    return cast(b, type, reduce_all(b, op, Type::I32, b.constant(Type::I32, 0), xs));
  return fold(b, b.extent(xs, 0), monoid(b, op, type), {init}, Calls([&](const Ids& i) {
                return Ids{reduce_all(b, op, type, init, element(b, xs, i[0]))};
              }))[0];
}

/// The same along one axis.
constexpr Id reduce_axis(Builder& b, Op op, Type type, Id init, Id xs, int axis) {
  return tabulate(b, b.shape(xs).slice(0, axis), [&](const Ids& at) {
    const Id rows = element(b, xs, at);
    if (b.rank(rows) == 1) return reduce_all(b, op, type, init, rows);
    const Ids shape = b.shape(rows).drop(1);
    if (op != Op::Add && is_differentiated(b, {init}))
      return tabulate(b, shape, [&](const Ids& cell) {
        return reduce_all(b, op, type, init, tabulate(b, {b.extent(rows, 0)}, [&](const Ids& i) {
                            return element(b, rows, i + cell);
                          }));
      });
    return accumulate(b, monoid(b, op, type), {replicate(b, shape, init)}, 0, b.extent(rows, 0),
                      [&](Id open, Id i) {
                        return write_block(b, open, {convert_all(b, type, element(b, rows, i))}, {},
                                           shape);
                      })[0];
  });
}

}  // namespace weft::ir
