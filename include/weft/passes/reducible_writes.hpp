#pragma once

#include <weft/passes/collect_writes.hpp>

namespace weft::passes {

/// A Write that many iterations of its nest aim at one cell, and the order of loops that makes it a
/// sum and one write: first those that choose the cell, then the rest.
struct ReducibleWrite {
  Id write = none;
  Ids nest;   ///< Outermost first, as written.
  Ids order;  ///< As wanted.
  int choosing = 0;
  Ids costly;  ///< What the Write needs from outer levels of the nest, too dear to compute again.
  bool fallible = false;

  constexpr Id top() const { return nest[0]; }

  /// The loops of the nest that hold `id`.
  constexpr Ids loops_around(const Graph& g, Id id) const {
    return nest.slice(0, nest.find(g[id].region) + 1);
  }

  /// How many loops of `order` are open when `id` must be stored: the next is not one of its own.
  constexpr int stored_at(const Graph& g, Id id) const {
    const Ids own = loops_around(g, id);
    int depth = 0;
    while (own.contains(order[depth])) ++depth;
    return depth;
  }

  /// The rank of the array that stores `id`.
  constexpr int stored_rank(const Graph& g, Id id) const {
    return loops_around(g, id).size() - stored_at(g, id) + g.rank(id);
  }
};

/// Finds the Writes that are worth making into sums.
class ReducibleWrites {
 public:
  constexpr explicit ReducibleWrites(const Graph& graph) : g_(graph), seen_(graph.size) {}

  /// Of two nests one inside the other, only the inner: the outer is judged by what that leaves.
  constexpr List<ReducibleWrite> innermost() {
    List<ReducibleWrite> all;
    for (Id id = 1; id < g_.size; ++id)
      if (ReducibleWrite found; is_adjoint_write(g_, id) && examine(id, found)) all.push(found);
    List<ReducibleWrite> chosen;
    for (const ReducibleWrite& outer : all) {
      bool waits = false;
      for (const ReducibleWrite& inner : all)
        waits |= inner.top() != outer.top() && g_.within(inner.top(), outer.top());
      if (!waits) chosen.push(outer);
    }
    return chosen;
  }

 private:
  static constexpr int recompute_limit = 12;  // About what adding to a cell in memory costs.
  static constexpr int rank_limit = 2;        // Of what is stored, so memory follows the inputs.

  // The rectangular nest of parallel loops directly around a Write.
  constexpr Ids nest_of(Id write) const {
    Ids nest;
    for (Id r = g_[write].region; g_.op(r) == Op::For && !g_.within(g_.arg(write), r);
         r = g_[r].region) {
      for (const Id inner : nest)
        if (g_.within(g_.arg(inner), r)) return nest;
      if (!members(g_, r, Op::Assert).empty() || scans(g_, r)) return nest;
      nest = Ids{r} + nest;
    }
    return nest;
  }

  // The nodes in `nest` that `roots` need. Its loops count as their indices alone.
  constexpr Ids cone(Ids roots, const Ids& nest) {
    Ids found;
    ++visit_;
    while (!roots.empty()) {
      const Id id = roots.pop();
      if (id < nest[0] || seen_[id] == visit_) continue;
      seen_[id] = visit_;
      found.push(id);
      if (!nest.contains(id)) roots.append(g_.inputs(id));
    }
    return found;
  }

  constexpr bool is_costly(Id id) const {
    const Op op = g_.op(id);
    if (is_scalar_op(op)) return is_float(g_.type(id)) && info(op).cost > 1;
    return info(op).placement == Placement::Output && op != Op::Each && !is_zeros(g_, id);
  }

  constexpr bool examine(Id write, ReducibleWrite& plan) {
    plan.write = write;
    plan.nest = nest_of(write);
    if (plan.nest.empty()) return false;
    Ids choosers;
    for (const Id id : cone(cell_of(g_, write), plan.nest)) {
      choosers.push(id);
      if (is_costly(id)) choosers.append(plan.loops_around(g_, id));
      plan.fallible |= g_.op(id) == Op::Check;
    }
    Ids summed;
    for (const Id loop : plan.nest) (choosers.contains(loop) ? plan.order : summed).push(loop);
    plan.choosing = plan.order.size();
    plan.order.append(summed);
    return !summed.empty() && is_affordable(plan);
  }

  constexpr bool is_affordable(ReducibleWrite& plan) {
    const Id innermost = plan.nest.back();
    int cost = 0;
    for (const Id id : cone(g_.args(plan.write, 1), plan.nest)) {
      if (id > innermost && g_.within(id, innermost)) {
        if (is_loop(g_.op(id))) return false;
        if (is_float(g_.type(id))) cost += info(g_.op(id)).cost;
      } else if (is_costly(id) && plan.nest.contains(g_[id].region)) {
        for (const Id extent : g_.shape(id))
          if (extent >= plan.top()) return false;
        if (plan.stored_rank(g_, id) > rank_limit) return false;
        plan.costly.push(id);
      }
    }
    return cost <= recompute_limit;
  }

  const Graph& g_;
  List<int> seen_;
  int visit_ = 0;
};

}  // namespace weft::passes
