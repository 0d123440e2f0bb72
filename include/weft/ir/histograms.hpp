#pragma once

#include <weft/ir/reductions.hpp>

// reduce_by_index. Inside a derivative, an operator other than plus is recorded in terms of sums
// and reads, or else runs one value after another.
namespace weft::ir {

/// Scatters with Min or Max, as a read of the first value that equals each cell's result.
constexpr Id scatter_extremes(Builder& b, Id op, Id dest, const Ids& indices, Id values) {
  const Id scattered = scatter(b, op, {dest}, indices, {values})[0];
  const Ids shape = b.shape(scattered);
  const Id best = shaped(b, Op::Stop, b.type(dest), shape, {scattered});
  const auto wins = [&](Id value, const Ids& cell) {
    const Term x(b, value);
    return equal(x, Term(b, element(b, best, cell))) | unequal(x, x);
  };
  const Term n(b, common_length(b, indices + Ids{values}));
  const Id unbeaten = tabulate(b, shape, [&](const Ids& cell) {
    return select(wins(element(b, dest, cell), cell), -1, n).id;
  });
  const Id winners =
      accumulate(b, monoid(b, Op::Min, Type::I64), {unbeaten}, 0, n, [&](Id open, Id i) {
        const Ids at = as_indices(b, elements(b, indices, i));
        return each(b, Op::When, all_within(b, at, best), [&](Id) {
          const Ids block = shape.drop(at.size());
          return write_block(
              b, open,
              {tabulate(
                  b, block,
                  [&](const Ids& j) {
                    return select(wins(element(b, values, Ids{i} + j), at + j), Term(b, i), n).id;
                  })},
              at, block);
        });
      })[0];
  return tabulate(b, shape, [&](const Ids& cell) {
    const Term winner(b, element(b, winners, cell));
    return either(
        b, within(winner, n),
        [&] { return element(b, values, Ids{winner} + cell.drop(indices.size())); },
        [&] { return element(b, dest, cell); });
  });
}

constexpr Ids reduce_by_index_in_order(Builder& b, const Callback& op, const Ids& dests,
                                       const Ids& indices, const Ids& values) {
  const List<Ids> shapes = row_shapes(b, dests, indices.size());
  return iterate(b, common_length(b, indices + values), dests, Calls([&](const Ids& in) {
                   const Ids at = as_indices(b, elements(b, indices, in[0]));
                   const Ids bins = in.drop(1);
                   Term inside(b, b.truth(true));
                   for (const Id bin : bins) inside = inside & Term(b, all_within(b, at, bin));
                   return branch(
                       b, inside, Calls([&](const Ids&) {
                         Ids operands;
                         for (const Id bin : bins) operands.push(element(b, bin, at));
                         for (int k = 0; k < bins.size(); ++k)
                           operands.push(as_row(b, element(b, values[k], in[0]), shapes[k]));
                         Ids next = op(operands);
                         for (int k = 0; k < bins.size(); ++k)
                           next[k] = overwrite(b, bins[k], at, next[k]);
                         return next;
                       }),
                       Calls([&](const Ids&) { return bins; }));
                 }));
}

/// Scatters with Mul, as the product times exp(Σ log(x / x)). With the divisors held constant, that
/// has the product's derivatives of every order, unless a product is zero or not finite.
constexpr Id scatter_products(Builder& b, Id op, Id dest, const Ids& indices, Id values) {
  const auto constant = [&](Id x) { return shaped(b, Op::Stop, b.type(x), b.shape(x), {x}); };
  const auto map = [&](const Ids& arrays, const auto& f) {
    return pointwise(b, arrays, Calls([&](const Ids& x) {
                       return Ids{f(Term(b, x[0]), Term(b, x.back()))};
                     }))[0];
  };
  const Id products = constant(scatter(b, op, {dest}, indices, {values})[0]);
  const double least = b.type(dest) == Type::F32 ? 1e-30 : 1e-290;
  const Id ordinary = map({products}, [&](Term x, Term) {
    return (x.apply(Op::Abs) > least) & (x.apply(Op::Abs) < 1 / least);
  });
  const auto by_logarithms = [&] {
    const auto logarithms = [&](Id xs) {
      return map({xs, constant(xs)}, [](Term x, Term same) { return (x / same).apply(Op::Log); });
    };
    const Id sums = scatter(b, monoid(b, Op::Add, b.type(dest)), {logarithms(dest)}, indices,
                            {logarithms(values)})[0];
    return map({products, sums},
               [](Term product, Term sum) { return product * sum.apply(Op::Exp); });
  };
  const Calls times([&](const Ids& x) {
    return Ids{map(x, [](Term left, Term right) { return left * right; })};
  });
  return either(b, reduce_all(b, Op::And, Type::Bool, b.truth(true), ordinary), by_logarithms,
                [&] { return reduce_by_index_in_order(b, times, {dest}, indices, {values})[0]; });
}

constexpr Ids reduce_by_index(Builder& b, const Callback& op, int flags, const Ids& dests,
                              const Ids& indices, const Ids& values) {
  const Id function = scalar_operator(b, op, dests, row_shapes(b, dests, indices.size()), flags);
  if (!function || (is_differentiated(b, dests) && !is_monoid_operator(b, function)))
    return reduce_by_index_in_order(b, op, dests, indices, values);
  return by_field(b, function, [&](Id part, int first, int count) {
    if (!is_differentiated(b, {dests[first]}) || is_sum(b, part))
      return scatter(b, part, dests.slice(first, count), indices, values.slice(first, count));
    const auto rule = is_single(b, part, Op::Mul) ? scatter_products : scatter_extremes;
    return Ids{rule(b, part, dests[first], indices, values[first])};
  });
}

}  // namespace weft::ir
