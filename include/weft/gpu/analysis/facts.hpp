#pragma once

#include <algorithm>
#include <vector>
#include <weft/ir/operators.hpp>
#include <weft/ir/uses.hpp>
#include <weft/run/call.hpp>

namespace weft::gpu {

using ir::Graph;
using ir::Id;
using ir::Op;
using ir::Type;
using ir::Word;

/// Each call has a status record on the device, of words. One download fetches all of it.
namespace status {
inline constexpr int failed_launch = 0;  ///< The number of the launch that failed first, or 0.
inline constexpr int failed_node = 1;    ///< A check, or an Alloc that found the heap full.
inline constexpr int shown = 2;          ///< What the failure shows. The totals of folds follow.
}  // namespace status

/// The flag of an inner For whose length is the same in nearly every row.
inline constexpr int even_rows = 1 << 20;

constexpr bool is_buffer(Op op) { return op == Op::Array || op == Op::Alloc; }
constexpr bool is_check(Op op) { return op == Op::Check || op == Op::Assert; }

/// The values that a Check or an Assert shows.
constexpr ir::Ids shown_by(const Graph& g, Id check) {
  return g.args(check, g.op(check) == Op::Check ? 2 : 1);
}

/// The buffers that a node changes.
constexpr ir::Ids written_by(const Graph& g, Id id) {
  if (g.op(id) == Op::Store) return {g.arg(id)};
  if (g.op(id) == Op::Update) return g.args(id, 2).slice(0, g.fields(id));
  if (g.op(id) == Op::Swap) return g.args(id);
  if (g.op(id) == Op::Sort) return {g.arg(id, 1)};
  return {};
}

constexpr ir::Ids folds_of(const Graph& g, Id loop) {
  ir::Ids folds;
  for (Id id = g[loop].child; id; id = g[id].next)
    if (g.op(id) == Op::Fold) folds.push(id);
  return folds;
}

constexpr ir::Ids totals_of(const Graph& g, Id loop) {
  ir::Ids totals;
  for (Id id = g[loop].next; id; id = g[id].next)
    if (g.op(id) == Op::Total && g.source(id) == loop) totals.push(id);
  return totals;
}

/// How deeply the loops of a plan nest.
constexpr int loop_depth(const Graph& g, Id region = ir::root) {
  int deepest = 0;
  for (Id id = g[region].child; id; id = g[id].next)
    if (ir::is_region(g.op(id)))
      deepest = std::max(deepest, loop_depth(g, id) + (ir::is_loop(g.op(id)) ? 1 : 0));
  return deepest;
}

/// Whether some node in a region, or in an operator that it applies, passes `test`.
template <class F>
constexpr bool reaches(const Graph& g, Id region, const F& test) {
  for (Id id = region + 1; id < g[region].end; ++id) {
    if (test(id)) return true;
    const bool applies = g.op(id) == Op::Fold || (g.op(id) == Op::Update && g.arg(id));
    if (applies && !g.within(g.arg(id), region) && reaches(g, g.arg(id), test)) return true;
  }
  return false;
}

constexpr bool is_sequential(const Graph& g, Id id) {
  return g.op(id) == Op::Loop && !ir::holds(g, id, Op::For) && !ir::holds(g, id, Op::Sort);
}

/// Whether a For calls a C++ function, which only the host can do.
constexpr bool calls_host(const Graph& g, Id loop) {
  return g.op(loop) == Op::For && reaches(g, loop, [&](Id id) { return g.op(id) == Op::HostCall; });
}

/// Whether a For makes arrays from nothing, as `iota` and `replicate` do, for a sequential loop to
/// use next.
constexpr bool feeds_sequential(const Graph& g, Id loop) {
  if (g.op(loop) != Op::For || ir::holds(g, loop, Op::Load) || ir::holds(g, loop, Op::Fold) ||
      ir::holds(g, loop, Op::Update))
    return false;
  ir::Ids made;
  for (Id id = loop; id < g[loop].end; ++id) made.append(written_by(g, id));
  for (Id step = g[loop].next; step; step = g[step].next)
    if (ir::is_region(g.op(step)))
      for (const Id used : ir::captures(g, step))
        if (made.contains(used)) return is_sequential(g, step);
  return false;
}

/// How far apart the elements of an argument lie, if it is one field of structs in host memory.
/// The device gets them side by side, so that its reads coalesce.
constexpr Word interleaving(const Graph& g, Id buffer) {
  if (g.op(buffer) != Op::Array || g.has(buffer, run::on_device)) return 1;
  const ir::Node& stride = g[g.arg(buffer, g.rank(buffer) - 1)];
  return stride.op == Op::Const ? stride.imm : 1;
}

/// What holds for a whole plan, whatever its sizes.
struct Facts {
  struct Of {
    int slot = 0;           ///< Where a Total is in the status record.
    bool resident = false;  ///< It is a Total, or arithmetic on one, so it can stay on the device.
    bool scanned = false;   ///< A Fold whose prefixes are used.
    bool swapped = false;
    Id last_use = ir::none;
  };

  Graph g;
  std::vector<Of> nodes;
  int status_words = status::shown + 1;
  bool can_fail = false;
  bool uses_heap = false;

  explicit Facts(const Graph& graph) : g(graph), nodes(graph.size) {
    for (Id id = 1; id < g.size; ++id) note(id);
    for (Id id = 1; id < g.size; ++id) {
      if (g.op(id) == Op::Total) nodes[id].slot = status_words++;
      if (g.op(id) != Op::For) continue;
      can_fail |= fallible(id);
      uses_heap |= reaches(g, id, [&](Id inner) { return on_heap(inner); });
    }
  }

  const Of& operator[](Id id) const { return nodes[id]; }

  /// The number of elements in an Alloc that is small enough for a thread's registers, else 0.
  Word fixed_size(Id alloc) const {
    constexpr Word most = 64;
    Word count = 1;
    for (const Id extent : g.shape(alloc)) {
      if (g.op(extent) != Op::Const || g[extent].imm > most) return 0;
      count *= g[extent].imm;
    }
    return count <= most && !nodes[alloc].swapped ? count : 0;
  }
  bool on_heap(Id id) const { return g.op(id) == Op::Alloc && fixed_size(id) == 0; }

  bool fallible(Id region) const {
    return reaches(g, region, [&](Id id) { return is_check(g.op(id)) || on_heap(id); });
  }

 private:
  void note(Id id) {
    const Op op = g.op(id);
    if (is_check(op)) status_words = std::max(status_words, status::shown + g.arity(id));
    if (op == Op::Running || op == Op::Before) nodes[g.arg(id)].scanned = true;
    nodes[id].resident = op == Op::Total;
    // Results outlive the plan, and an operator runs long after the place where it stands.
    Id step = id;
    while (g[step].region != ir::root && g.op(step) != Op::Lambda) step = g[step].region;
    if (op == Op::Result || g.op(step) == Op::Lambda) step = g.size;
    for (const Id input : g.args(id)) {
      nodes[input].swapped |= op == Op::Swap;
      nodes[input].last_use = std::max(nodes[input].last_use, step);
      nodes[id].resident |= ir::is_scalar_op(op) && nodes[input].resident;
    }
  }
};

}  // namespace weft::gpu
