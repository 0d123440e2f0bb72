#pragma once

#include <weft/ir/graph.hpp>

// What can be seen about the operator of a Fold or an accumulator. Its Lambda takes the left
// operand's fields, then the right one's.
namespace weft::ir {

constexpr bool is_param(const Graph& g, Id id, Id lambda, int position) {
  return g.op(id) == Op::Param && g[id].region == lambda && g[id].imm == position;
}

/// Whether field `k` of the operator is one of the scalar monoids, applied to that field alone.
constexpr bool is_monoid_field(const Graph& g, Id lambda, int k) {
  const Id result = g.arg(lambda, k);
  if (!is_monoid(g.op(result))) return false;
  const int right = g.arity(lambda) + k;
  const Id x = g.arg(result);
  const Id y = g.arg(result, 1);
  return (is_param(g, x, lambda, k) && is_param(g, y, lambda, right)) ||
         (is_param(g, x, lambda, right) && is_param(g, y, lambda, k));
}

/// Whether every field is, so that the operator commutes and has a known neutral element.
constexpr bool is_monoid_operator(const Graph& g, Id lambda) {
  if (!lambda) return false;
  for (int k = 0; k < g.arity(lambda); ++k)
    if (!is_monoid_field(g, lambda, k)) return false;
  return true;
}

/// The scalar operation of a field for which `is_monoid_field` holds.
constexpr Op monoid_of(const Graph& g, Id lambda, int k = 0) { return g.op(g.arg(lambda, k)); }

/// Whether the operator has one field, which it combines with `op`.
constexpr bool is_single(const Graph& g, Id lambda, Op op) {
  return is_monoid_operator(g, lambda) && g.arity(lambda) == 1 && monoid_of(g, lambda) == op;
}
constexpr bool is_sum(const Graph& g, Id lambda) { return is_single(g, lambda, Op::Add); }

/// Whether `y` is `x` with the operator's operands exchanged.
constexpr bool mirrors(const Graph& g, Id lambda, Id x, Id y, int& fuel) {
  if (g[x].region != lambda || g[y].region != lambda) return x == y;
  const Op op = g.op(x);
  if (--fuel < 0 || op != g.op(y) || g.type(x) != g.type(y)) return false;
  if (op == Op::Param) return (g[x].imm + g.arity(lambda)) % (2 * g.arity(lambda)) == g[y].imm;
  if (!is_scalar_op(op)) return false;
  const auto pair = [&](int i, int j) {
    return mirrors(g, lambda, g.arg(x, i), g.arg(y, j), fuel);
  };
  if ((is_monoid(op) || op == Op::Eq || op == Op::Ne) && pair(0, 1) && pair(1, 0)) return true;
  for (int k = 0; k < g.arity(x); ++k)
    if (!pair(k, k)) return false;
  return true;
}

/// Whether the operator is seen or promised to commute.
constexpr bool commutes(const Graph& g, Id lambda) {
  if (!lambda) return false;
  if (g.has(lambda, flag::commutative)) return true;
  int fuel = 200;
  for (int k = 0; k < g.arity(lambda); ++k)
    if (!mirrors(g, lambda, g.arg(lambda, k), g.arg(lambda, k), fuel)) return false;
  return true;
}

}  // namespace weft::ir
