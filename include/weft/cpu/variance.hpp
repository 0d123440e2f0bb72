#pragma once

#include <weft/cpu/interface.hpp>

namespace weft::cpu {

/// What differs between iterations when a loop's run side by side, one to a lane. `inner`, if
/// given, is a loop in it whose iterations do so too.
class Variance {
 public:
  constexpr Variance(const Graph& graph, Id loop, Id inner = none)
      : g_(graph), loop_(loop), varies_(graph[loop].end - loop) {
    varies_[0] = true;
    if (inner) varies_[inner - loop] = true;
    // Only a variable can be read before what makes it vary.
    for (bool again = true; again;) {
      again = false;
      for (Id id = loop + 1, end = g_[loop].end; id < end; ++id) {
        const Node& n = g_.nodes[id];
        if (n.op == Op::Set) {
          const Id variable = g_.arg(id);
          if (varies(variable) || !(varies(g_.arg(id, 1)) || diverges_since(id, variable)))
            continue;
          again = varies_[variable - loop] = true;
        } else if (n.op == Op::Alloc || n.op == Op::Fold || n.op == Op::Param) {
          varies_[id - loop] = true;
        } else if (!is_region(n.op)) {
          for (int k = 0; k < n.count; ++k)
            if (const Id input = g_.operands[n.first + k]; input >= loop && varies_[input - loop])
              varies_[id - loop] = true;
        }
      }
    }
  }

  constexpr bool varies(Id id) const { return id >= loop_ ? varies_[id - loop_] : in_operator(id); }

  /// Whether lanes may disagree on running a region's body.
  constexpr bool diverges(Id region) const {
    if (region == loop_ || g_.op(region) == Op::Lambda) return false;
    return varies(g_.arg(region)) || (g_.arity(region) > 1 && varies(g_.arg(region, 1)));
  }

  /// Whether fewer lanes may reach `id` than reach the earlier node `since`.
  constexpr bool diverges_since(Id id, Id since) const {
    for (Id r = g_[id].region; r > since && r != loop_; r = g_[r].region)
      if (diverges(r)) return true;
    return false;
  }

  /// Whether the loop can run this way at all.
  constexpr bool allows_lanes() const {
    Ids ordered;
    for (Id id = loop_ + 1; id < g_[loop_].end; ++id) {
      const Op op = g_.nodes[id].op;
      if (op == Op::Alloc)
        for (const Id extent : g_.shape(id))
          if (varies(extent)) return false;
      if (op == Op::Swap && (diverges_since(id, g_.arg(id)) || diverges_since(id, g_.arg(id, 1))))
        return false;
      // Combining across lanes also computes on lanes that hold nothing.
      if (op == Op::Fold && g_[id].region == loop_ && !is_formula(g_.arg(id))) return false;
      if ((op == Op::Fold || op == Op::Update) && g_.arg(id) && holds(g_, g_.arg(id), Op::Alloc))
        return false;
      if (op != Op::Update || g_.arg(id, 2) > loop_ || is_monoid_operator(g_, g_.arg(id))) continue;
      // Writes whose order matters keep it only if each iteration makes one.
      if (enclosing_loop(g_, id) != loop_ || ordered.contains(g_.arg(id, 2))) return false;
      if (g_.arg(id) && !is_consecutive(g_.arg(id, 1))) return false;
      ordered.push(g_.arg(id, 2));
    }
    return true;
  }

 private:
  constexpr bool in_operator(Id id) const {
    while (id != root && g_.op(id) != Op::Lambda) id = g_[id].region;
    return id != root;
  }

  constexpr bool is_formula(Id lambda) const {
    for (Id id = lambda + 1; id < g_[lambda].end; ++id)
      if (!is_scalar_op(g_.op(id)) && g_.op(id) != Op::Param) return false;
    return true;
  }

  constexpr bool is_consecutive(Id offset) const {
    if (g_.op(offset) != Op::Add) return offset == loop_;
    const Id x = g_.arg(offset);
    const Id y = g_.arg(offset, 1);
    return (!varies(x) && is_consecutive(y)) || (!varies(y) && is_consecutive(x));
  }

  const Graph& g_;
  Id loop_;
  List<bool> varies_;
};

}  // namespace weft::cpu
