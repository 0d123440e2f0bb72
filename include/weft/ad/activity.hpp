#pragma once

#include <weft/ad/rules.hpp>
#include <weft/ir/operators.hpp>
#include <weft/ir/uses.hpp>

namespace weft::ad {

/// The parameters of a Traced function, and its results.
constexpr Ids seeds_of(const Graph& g, Id traced) {
  return g.args(traced).slice(0, static_cast<int>(g[traced].imm));
}
constexpr Ids results_of(const Graph& g, Id traced) {
  return g.args(traced, static_cast<int>(g[traced].imm));
}

/// The nodes of a Traced function, outermost regions only, in order.
constexpr Ids steps_of(const Graph& g, Id traced) {
  Id first = traced;
  for (const Id seed : seeds_of(g, traced))
    if (is_float(g.type(seed)) && seed < first) first = seed;
  Ids steps;
  // The guard pass may have moved the function's tail into a branch.
  for (Id id = first; id < traced; id = g.within(traced, id) ? id + 1 : g.nodes[id].end)
    if (!g.within(traced, id)) steps.push(id);
  return steps;
}

/// Which nodes of a Traced function have a derivative that matters: they vary with its parameters,
/// and its results vary with them. A region is active if it holds or delivers such a node.
class Activity {
 public:
  constexpr Activity(const Graph& graph, const Users& users, const Outputs& outputs, Id traced)
      : g_(graph), results_(results_of(graph, traced)), active_(graph.size) {
    const List<bool> varied = varying(users, seeds_of(g_, traced));
    for (Ids work = results_; !work.empty();) {
      const Id id = work.pop();
      if (!varied[id] || active_[id]) continue;
      active_[id] = true;
      work.append(g_.args(id));
      for (Id r = is_output(id) ? g_.source(id) : g_[id].region; r; r = g_[r].region) {
        if (is_loop(g_.op(r)) || g_.op(r) == Op::When) active_[r] = true;
        if (const Id second = outputs.second_side(r))
          active_[outputs.first_side(r)] = active_[second] = true;
      }
    }
  }

  constexpr bool operator[](Id id) const { return active_[id]; }

  /// Whether `id` is an active scalar or array.
  constexpr bool has_derivative(Id id) const { return active_[id] && is_float(g_.nodes[id].type); }

  /// The nodes that the results' derivatives reach whichever way the selects and branches go.
  constexpr List<bool> always_pulled() const {
    List<bool> used(g_.size);
    for (Ids work = results_; !work.empty();) {
      const Id id = work.pop();
      if (used[id] || !active_[id]) continue;
      used[id] = true;
      if (g_.op(id) != Op::Select) work.append(arguments_on_its_side(id));
    }
    return used;
  }

 private:
  constexpr bool is_output(Id id) const { return info(g_.op(id)).placement == Placement::Output; }

  // Leaves out what a branch takes from outside, which is computed even if it is not chosen.
  constexpr Ids arguments_on_its_side(Id id) const {
    Id branch = g_.op(id) == Op::Merge ? g_.arg(id) : g_[id].region;
    while (branch != root && g_.op(branch) != Op::When) branch = g_[branch].region;
    Ids found;
    for (int k = 0; k < g_.arity(id); ++k) {
      if (g_.op(id) == Op::Merge && k == 3) branch = g_.arg(id, 1);
      if (g_.within(g_.arg(id, k), g_.within(results_[0], branch) ? root : branch))
        found.push(g_.arg(id, k));
    }
    return found;
  }

  constexpr bool passes_on(Id input, Id user) const {
    const Op op = g_.nodes[user].op;
    if (g_.nodes[user].type == Type::None)
      return op != Op::Root && op != Op::Assert && op != Op::Jvp && op != Op::Vjp;
    if (!is_float(g_.nodes[user].type) || op == Op::Stop) return false;
    if (op == Op::Check) return g_.arg(user, 1) == input;
    return !is_flat(op, g_.arg(user) == input ? 0 : 1);
  }

  constexpr List<bool> varying(const Users& users, const Ids& seeds) const {
    List<bool> varied(g_.size);
    Ids work;
    const auto mark = [&](Id id) {
      if (!varied[id]) work.push(id);
      varied[id] = true;
    };
    for (const Id seed : seeds)
      if (is_float(g_.type(seed))) mark(seed);
    while (!work.empty()) {
      const Id id = work.pop();
      // A monoid captures nothing, so the reductions that share one are unrelated.
      for (const Id user : users.of(id))
        if (passes_on(id, user) && !(g_.op(id) == Op::Lambda && is_monoid_operator(g_, id)))
          mark(user);
      if (g_.op(id) == Op::Write) mark(g_.arg(id));
      if (g_.op(id) == Op::Fold)
        for (const Id param : members(g_, g_.arg(id), Op::Param))
          if (is_float(g_.type(param))) mark(param);
    }
    return varied;
  }

  const Graph& g_;
  Ids results_;
  List<bool> active_;
};

}  // namespace weft::ad
