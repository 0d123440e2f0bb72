#pragma once

#include <weft/gpu/analysis/nest.hpp>

namespace weft::gpu {

/// A map over rows, of a map over columns, of a reduction, some of whose operands do not depend on
/// the column and some not on the row. A matrix product is one, whatever its arithmetic; so is a
/// table of distances. A tile of results can share those operands.
struct Product {
  Id rows;
  Id columns;
  Id inner;
  ir::Ids row_loads;     ///< Loads in `inner` that are the same for every column...
  ir::Ids column_loads;  ///< ...and for every row.

  static std::optional<Product> find(const Graph& g, const Nest& nest) {
    const int depth = nest.perfect.size();
    if (depth < 2 || nest.fallible || !nest.accumulators.empty()) return {};
    for (int k = 1; k < depth; ++k)
      if (g[nest.perfect[k]].region != nest.perfect[k - 1]) return {};
    Product found{nest.perfect[depth - 2],
                  nest.perfect[depth - 1],
                  Nest::first_effort(g, nest.perfect[depth - 1]),
                  {},
                  {}};
    const Id inner = found.inner;
    if (g.op(inner) != Op::For || g.arg(inner) > nest.loop || Nest::first_effort(g, inner) ||
        ir::scans(g, inner) || ir::holds(g, nest.loop, Op::Alloc) ||
        ir::holds(g, nest.loop, Op::Lambda))
      return {};
    for (Id id = g[inner].child; id; id = g[id].next) {
      if (g.op(id) != Op::Load) continue;
      if (follows_indices(g, nest.loop, g.arg(id, 1), found.columns))
        found.row_loads.push(id);
      else if (follows_indices(g, nest.loop, g.arg(id, 1), found.rows))
        found.column_loads.push(id);
    }
    if (found.row_loads.empty() || found.column_loads.empty()) return {};
    return found;
  }

 private:
  // Whether `id` is arithmetic on the nest's indices, other than `unused`.
  static bool follows_indices(const Graph& g, Id nest, Id id, Id unused) {
    if (id < nest || g.op(id) == Op::For) return id != unused;
    const ir::Ids operands = g.args(id);
    return ir::is_scalar_op(g.op(id)) &&
           std::all_of(operands.begin(), operands.end(),
                       [&](Id each) { return follows_indices(g, nest, each, unused); });
  }
};

}  // namespace weft::gpu
