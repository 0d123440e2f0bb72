#pragma once

#include <weft/ir/graph.hpp>

namespace weft::ir {

/// For each node of a compact graph, the nodes that take it as an argument, in order. Extents do
/// not count.
class Users {
 public:
  struct Range {
    const Id* first;
    const Id* last;
    constexpr const Id* begin() const { return first; }
    constexpr const Id* end() const { return last; }
    constexpr int size() const { return static_cast<int>(last - first); }
  };

  constexpr explicit Users(const Graph& g) : starts_(g.size + 2) {
    int* const starts = starts_.begin();
    for (Id id = 0; id < g.size; ++id) {
      const Node& n = g.nodes[id];
      for (int k = n.rank; k < n.count; ++k) ++starts[g.operands[n.first + k] + 2];
    }
    for (Id id = 0; id < g.size; ++id) starts[id + 2] += starts[id + 1];
    users_ = Ids(starts[g.size + 1] + 1);
    Id* const users = users_.begin();
    for (Id id = 0; id < g.size; ++id) {
      const Node& n = g.nodes[id];
      for (int k = n.rank; k < n.count; ++k) users[starts[g.operands[n.first + k] + 1]++] = id;
    }
  }

  constexpr Range of(Id id) const {
    return {users_.begin() + starts_[id], users_.begin() + starts_[id + 1]};
  }

 private:
  List<int> starts_;
  Ids users_;
};

/// For each region of a compact graph, the Output nodes that deliver its work. The two sides of a
/// branch share theirs.
class Outputs {
 public:
  constexpr explicit Outputs(const Graph& g) : first_(g.size), next_(g.size), partner_(g.size) {
    for (Id id = 1; id < g.size; ++id)
      if (g.nodes[id].op == Op::Merge) {
        partner_[g.arg(id)] = g.arg(id, 1);
        partner_[g.arg(id, 1)] = g.arg(id);
      }
    for (Id id = g.size - 1; id > 0; --id)
      if (op_table[static_cast<int>(g.nodes[id].op)].placement == Placement::Output) {
        const Id source = first_side(g.source(id));
        next_[id] = first_[source];
        first_[source] = id;
      }
  }

  constexpr Ids of(Id region) const {
    Ids found;
    for (Id id = first_[first_side(region)]; id; id = next_[id]) found.push(id);
    return found;
  }

  /// The sides of the branch that a When is part of. One that merges nothing has no second side.
  constexpr Id first_side(Id when) const {
    return partner_[when] && partner_[when] < when ? partner_[when] : when;
  }
  constexpr Id second_side(Id when) const { return partner_[first_side(when)]; }

 private:
  Ids first_;
  Ids next_;
  Ids partner_;
};

/// The nodes outside a region that it uses. Constants are left out.
constexpr Ids captures(const Graph& g, Id region) {
  Ids found;
  const Id end = g[region].end;
  for (Id id = region; id < end; ++id) {
    const Node& n = g.nodes[id];
    for (int k = 0; k < n.count; ++k) {
      const Id input = g.operands[n.first + k];
      if (input && input < region && g.nodes[input].op != Op::Const) found.push_new(input);
    }
  }
  return found;
}

/// The nodes of kind `op` that stand directly in a region.
constexpr Ids members(const Graph& g, Id region, Op op) {
  Ids found;
  for (Id id = g[region].child; id; id = g.nodes[id].next)
    if (g.nodes[id].op == op) found.push(id);
  return found;
}

constexpr bool has_shape_of_argument(const Graph& g, Id array) {
  for (const Id argument : members(g, root, Op::Array))
    if (g.shape(argument) == g.shape(array)) return true;
  return false;
}

/// Whether a region of a compact graph holds a node of kind `op`, at any depth.
constexpr bool holds(const Graph& g, Id region, Op op) {
  for (Id id = region + 1, end = g[region].end; id < end; ++id)
    if (g.nodes[id].op == op) return true;
  return false;
}

constexpr bool holds_loop(const Graph& g, Id region) {
  return holds(g, region, Op::For) || holds(g, region, Op::Loop);
}

/// Whether a For delivers the prefixes of a Fold.
constexpr bool scans(const Graph& g, Id loop) {
  for (Id id = g[loop].child; id; id = g.nodes[id].next)
    if (g.nodes[id].op == Op::Running || g.nodes[id].op == Op::Before) return true;
  return false;
}

/// The outermost parallel loop that is or holds `id`, or `none`.
constexpr Id outermost_for(const Graph& g, Id id) {
  Id found = none;
  for (; id != root; id = g[id].region)
    if (g.op(id) == Op::For) found = id;
  return found;
}

/// The innermost loop that holds `id`, or the root.
constexpr Id enclosing_loop(const Graph& g, Id id) {
  do id = g[id].region;
  while (id != root && !is_loop(g.op(id)));
  return id;
}

}  // namespace weft::ir
