#pragma once

#include <weft/ir/graph.hpp>

namespace weft::ir {

/// The first rule that a graph breaks, and where.
struct Violation {
  const char* rule = nullptr;
  Id node = none;
};

namespace verification {

// The region in which argument k of a node is read: knots and outputs reach into a region's end.
constexpr Id reading_region(const Graph& g, Id id, int k) {
  switch (g.op(id)) {
    case Op::Root:
    case Op::Lambda: return id;
    case Op::Loop: return k == 1 ? id : g[id].region;
    case Op::Collect:
    case Op::Each: return k > 0 ? g.arg(id) : g[id].region;
    case Op::Merge: return k > 1 ? g.arg(id, k - 2) : g[id].region;
    case Op::Total:
    case Op::Final: return g.source(id);
    default: return g[id].region;
  }
}

constexpr bool is_knot(const Graph& g, Id id, int k) {
  const Op op = g.op(id);
  return op == Op::Root || op == Op::Lambda || ((op == Op::Loop || op == Op::State) && k == 1);
}

constexpr const char* scalar_rule(const Graph& g, Id id) {
  const Op op = g.op(id);
  if (g.arity(id) != info(op).operands) return "has the wrong number of operands";
  for (const Id input : g.inputs(id))
    if (g.rank(input) != 0) return "takes an array as a scalar";
  if (is_conversion(op)) return nullptr;
  if (op == Op::Select && g.type(g.arg(id)) != Type::Bool) return "needs a Boolean condition";
  const Type shared = g.type(g.arg(id, g.arity(id) - 1));
  for (const Id input : g.args(id, op == Op::Select ? 1 : 0))
    if (g.type(input) != shared) return "mixes types";
  return g.type(id) == (is_comparison(op) ? Type::Bool : shared) ? nullptr : "has the wrong type";
}

constexpr const char* structural_rule(const Graph& g, Id id) {
  const auto alike = [&](int k, int extra_axes) {
    return g.type(g.arg(id, k)) == g.type(id) && g.rank(g.arg(id, k)) + extra_axes == g.rank(id);
  };
  const Op holder = g.op(g[id].region);
  switch (g.op(id)) {
    case Op::For:
    case Op::Loop: return g.type(g.arg(id)) == Type::I64 ? nullptr : "needs an i64 count";
    case Op::When: return g.type(g.arg(id)) == Type::Bool ? nullptr : "needs a Boolean condition";
    case Op::Index: return alike(0, 1 - g.arity(id)) ? nullptr : "does not match its array";
    case Op::Collect: return alike(1, 1) ? nullptr : "does not match its rows";
    case Op::Merge: return alike(2, 0) && alike(3, 0) ? nullptr : "does not match its sides";
    case Op::State:
      return holder == Op::Loop && alike(0, 0) && alike(1, 0) ? nullptr : "is not a loop's state";
    case Op::Param: return holder == Op::Lambda ? nullptr : "is outside a lambda";
    case Op::Fold:
      for (int k = 0; k < 2 * g.fields(id); ++k)
        if (g.type(g.arg(id, 1 + k)) != g.type(g.arg(g.arg(id), k % g.fields(id))))
          return "does not match its operator";
      return holder == Op::For ? nullptr : "is outside a parallel loop";
    default: return nullptr;
  }
}

}  // namespace verification

/// Checks that a compact graph is well scoped and well typed.
constexpr Violation verify(const Graph& g) {
  using namespace verification;
  for (Id id = 0; id < g.size; ++id) {
    const bool names_regions = info(g.op(id)).placement == Placement::Output;
    for (int k = -g.rank(id); k < g.arity(id); ++k) {
      const Id input = g.arg(id, k);
      if (k < 0 && g.type(input) != Type::I64) return {"has an extent that is no i64", id};
      if (input == none) {
        if (k == 0 && (g.op(id) == Op::Open || g.op(id) == Op::Update)) continue;
        return {"lacks an operand", id};
      }
      if (input >= id && !(k >= 0 && is_knot(g, id, k))) return {"uses a later node", id};
      const Id home = names_regions && k == 0 ? g[input].region : g.scope(input);
      if (!g.within(k < 0 ? g[id].region : reading_region(g, id, k), home))
        return {"uses a node that is out of scope", id};
    }
    if (const char* rule = is_scalar_op(g.op(id)) ? scalar_rule(g, id) : structural_rule(g, id))
      return {rule, id};
  }
  return {};
}

}  // namespace weft::ir
