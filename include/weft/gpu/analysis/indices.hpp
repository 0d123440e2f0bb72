#pragma once

#include <weft/gpu/analysis/facts.hpp>

namespace weft::gpu {

/// The arithmetic behind a nest's offsets and loops, as far as it follows from the loops' indices
/// and the host's scalars alone. Its ranges can be known before the nest runs.
class Indices {
 public:
  Indices(const Facts& facts, Id loop) {
    const Graph& g = facts.g;
    std::vector<bool> follows(g[loop].end);
    for (Id id = 1; id < g[loop].end; ++id) {
      if (id < loop) {
        follows[id] = g.type(id) == Type::I64 && !facts[id].resident;
      } else if (ir::is_loop(g.op(id))) {
        follows[id] = g.arity(id) == 1 && (g.arg(id) < loop || follows[g.arg(id)]);
      } else if (const ir::Ids from = sources(g, id); g.type(id) == Type::I64 && !from.empty()) {
        follows[id] = std::all_of(from.begin(), from.end(), [&](Id each) { return follows[each]; });
      }
    }
    std::vector<bool> wanted(follows.size());
    for (Id id = g[loop].end - 1; id >= loop; --id) {
      const Op op = g.op(id);
      if (op == Op::Load || op == Op::Store || op == Op::Update) wanted[g.arg(id, 1)] = true;
      if (ir::is_loop(op) && follows[id]) wanted[id] = wanted[g.arg(id)] = true;
      if (wanted[id] && follows[id])
        for (const Id each : sources(g, id)) wanted[each] = true;
    }
    for (Id id = 1; id < g[loop].end; ++id)
      if (wanted[id] && follows[id]) nodes.push(id);
  }

  /// The operands that bound a node's value, if any do.
  static ir::Ids sources(const Graph& g, Id id) {
    switch (g.op(id)) {
      case Op::Add:
      case Op::Sub:
      case Op::Mul:
      case Op::Div:
      case Op::Rem:
      case Op::Min:
      case Op::Max: return g.args(id);
      case Op::Select: return g.args(id, 1);
      case Op::Check: return {g.arg(id, 1)};
      default: return {};
    }
  }

  ir::Ids nodes;  ///< In order: the host's scalars come first.
};

}  // namespace weft::gpu
