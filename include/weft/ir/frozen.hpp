#pragma once

#include <weft/ir/builder.hpp>

// Turning a builder into a compact graph, and keeping one beyond a constant expression.
namespace weft::ir {

/// Whether a node must stay for as long as its region does.
constexpr bool has_effect(const Node& n) {
  return op_table[static_cast<int>(n.op)].placement == Placement::Statement ||
         (n.flags & flag::effects) != 0;
}

/// Which nodes the results need: their operands, their regions and those regions' statements.
constexpr List<bool> live_nodes(const Graph& g) {
  List<bool> live(g.size);
  bool* const marked = live.begin();
  Ids stack(g.size);
  Id* const pending = stack.begin();
  marked[root] = true;
  for (int top = 1; top > 0;) {
    const Node& n = g.nodes[pending[--top]];
    for (int k = -1; k < n.count; ++k) {
      const Id needed = k < 0 ? n.region : g.operands[n.first + k];
      if (!marked[needed]) marked[pending[top++] = needed] = true;
    }
    for (Id child = n.child; child; child = g.nodes[child].next)
      if (!marked[child] && has_effect(g.nodes[child])) marked[pending[top++] = child] = true;
  }
  return live;
}

/// Writes the live nodes of `g`, in order, into `out`, which has `nodes`, `operands` and counts of
/// each. Returns false if they do not fit.
template <class Out>
constexpr bool compact_into(const Graph& g, Out& out, int most_nodes, int most_operands) {
  const List<bool> live = live_nodes(g);

  // Number the nodes in execution order, without recursion.
  Ids order{root};
  Ids renamed(g.size);
  Ids ends(g.size);
  Ids path{root};
  for (Id id = g[root].child; !path.empty();) {
    if (!id) {
      const Id done = path.pop();
      ends[done] = order.size();
      id = g.nodes[done].next;
    } else if (!live[id]) {
      id = g.nodes[id].next;
    } else {
      renamed[id] = order.size();
      order.push(id);
      path.push(id);
      id = g.nodes[id].child;
    }
  }
  if (order.size() > most_nodes) return false;

  int used = 0;
  for (Id id = 0; id < order.size(); ++id) {
    Node n = g.nodes[order[id]];
    if (used + n.count > most_operands) return false;
    for (int k = 0; k < n.count; ++k) out.operands[used + k] = renamed[g.operands[n.first + k]];
    n.first = used;
    used += n.count;
    n.end = ends[order[id]];
    n.next = n.end < ends[n.region] ? n.end : none;
    n.child = n.end > id + 1 ? id + 1 : none;
    n.region = renamed[n.region];
    out.nodes[id] = n;
  }
  out.size = order.size();
  out.operand_count = used;
  return true;
}

/// A compact graph that can be a constant. Each stage of the compiler gives one, so each has the
/// compiler's whole evaluation budget to itself. The unused tail costs nothing.
template <int Nodes = 1 << 15, int Operands = 1 << 17>
struct Frozen {
  int size;
  int operand_count;
  Mistake mistake;
  Site mistake_site;
  Node nodes[Nodes];
  Id operands[Operands];

  constexpr Graph graph() const { return {nodes, operands, size}; }
};

constexpr void freeze(const Builder& b, Frozen<>& out) {
  out.mistake = b.mistake;
  out.mistake_site = b.mistake_site;
  if (b.mistake == Mistake::None && !compact_into(b, out, 1 << 15, 1 << 17))
    out.mistake = Mistake::TooLarge;
}

/// A copy of `big` with no room to spare. Only such a one may be a variable: GCC without
/// optimisation puts it in the object file, used or not.
template <int Nodes, int Operands>
consteval auto shrink(const Frozen<>& big) {
  Frozen<Nodes + 1, Operands + 1> exact{Nodes, Operands, big.mistake, big.mistake_site, {}, {}};
  for (int k = 0; k < Nodes; ++k) exact.nodes[k] = big.nodes[k];
  for (int k = 0; k < Operands; ++k) exact.operands[k] = big.operands[k];
  return exact;
}

/// A compact graph on the heap: what a pass gives at run time, or within one constant expression.
struct Compact {
  int size = 0;
  int operand_count = 0;
  List<Node> nodes;
  Ids operands;

  constexpr Compact() = default;
  constexpr explicit Compact(const Graph& g) : nodes(g.size) {
    int count = 0;
    for (Id id = 0; id < g.size; ++id) count += g[id].count;
    operands = Ids(count + 1);
    compact_into(g, *this, g.size, count);
  }

  constexpr Graph graph() const { return {nodes.begin(), operands.begin(), size}; }
};

}  // namespace weft::ir
