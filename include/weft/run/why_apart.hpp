#pragma once

#include <weft/run/kernel.hpp>

// Why two kernels of a plan are not one. It is read off the plan, so it costs a build nothing.
namespace weft::run {

/// Whether kernel `later` uses a scalar that comes from a total of `earlier`, or from its arrays.
inline bool uses_scalar_of(const ir::Graph& g, const KernelFacts& later,
                           const KernelFacts& earlier) {
  using enum ir::Op;
  ir::Ids needed = ir::captures(g, later.id);
  for (int k = 0; k < needed.size(); ++k) {
    const ir::Id id = needed[k];
    if (id < earlier.id) continue;
    if (g.op(id) == Total) {
      if (g.source(id) == earlier.id) return true;
      continue;
    }
    if (g.op(id) == Load && earlier.writes.contains(g.arg(id))) return true;
    for (const ir::Id input : g.inputs(id) + ir::captures(g, id)) needed.push_new(input);
    for (ir::Id set = id; g.op(id) == Variable && set < later.id; ++set)
      if (g.op(set) == Set && g.arg(set) == id) {
        needed.push_new(g.arg(set, 1));
        if (g[set].region != g[id].region) needed.push_new(g.arg(g[set].region));
      }
  }
  return false;
}

inline ir::Id first_shared(const ir::Ids& some, const ir::Ids& others) {
  for (const ir::Id id : some)
    if (others.contains(id)) return id;
  return ir::none;
}

inline bool waits_for(const ir::Graph& g, const KernelFacts& later, const KernelFacts& earlier) {
  return first_shared(later.reads + later.writes, earlier.writes) ||
         uses_scalar_of(g, later, earlier);
}

/// Whether `offset` lies in the row that is a kernel's own.
inline bool is_in_own_row(const ir::Graph& g, ir::Id offset, ir::Id kernel) {
  if (g.op(offset) == ir::Op::Mul)
    return g.arg(offset) == kernel || is_in_own_row(g, g.arg(offset), kernel);
  if (g.op(offset) == ir::Op::Add)
    return g.arg(offset) != kernel && g.arg(offset, 1) > kernel &&
           is_in_own_row(g, g.arg(offset), kernel);
  return offset == kernel;
}

inline bool reads_only_own_rows(const ir::Graph& g, ir::Id kernel, ir::Id buffer) {
  for (ir::Id id = kernel; id < g[kernel].end; ++id)
    if (g.op(id) == ir::Op::Load && g.arg(id) == buffer && !is_in_own_row(g, g.arg(id, 1), kernel))
      return false;
  return true;
}

/// The reason, with "it" for the later kernel. `name` names a buffer or a kernel.
template <class Name>
std::string why_apart(const ir::Graph& g, ir::Id first, ir::Id second, const Name& name) {
  const KernelFacts a(g, first);
  const KernelFacts b(g, second);
  if (g[first].region != g[second].region)
    return "they are not in the same sequential loop or branch";
  if (a.sorts || b.sorts) return "a sort is a kernel of its own";
  if (uses_scalar_of(g, b, a)) return "it needs a total that is known only when that kernel ends";
  for (const ir::Id buffer : b.reads) {
    if (a.updates.contains(buffer))
      return "it reads " + name(buffer) + ", any cell of which may change until that kernel ends";
    if (a.writes.contains(buffer) && !reads_only_own_rows(g, second, buffer))
      return "it reads other rows of " + name(buffer) +
             " than its own, and that array is stored, not computed again at each read";
  }
  if (const ir::Id buffer = first_shared(b.writes, a.reads + a.writes))
    return "it overwrites " + name(buffer) + ", which that kernel uses";
  for (const ir::Id between : kernels_of(g))
    if (between > first && between < second && waits_for(g, b, {g, between}) &&
        waits_for(g, {g, between}, a))
      return "it needs " + name(between) + ", which needs that kernel";
  if (g.arg(first) != g.arg(second)) return "their lengths are not known to be equal";
  if (a.scatters || b.scatters) return "a scatter runs alone, to keep the order of its writes";
  if (a.scans && b.scans && waits_for(g, b, a)) return "it scans what a scan gives";
  if ((a.combines && b.scans) || (a.scans && b.combines))
    return "threads share a scan and a reduce_by_index in different ways";
  for (const ir::Id other : kernels_of(g))
    if (other != first && other < second && waits_for(g, b, {g, other}) &&
        (other > first || !waits_for(g, a, {g, other})))
      return "it waits for " + name(other) + ", and that kernel does not";
  if (a.nested || a.loops || b.nested || b.loops)
    return first_shared(a.reads + a.writes, b.reads)
               ? "one is a nest that is faster alone, as a tiled product is"
               : "one is a nest, and they share no array, so nothing would be saved";
  return "their operators, or a check of sizes between them, fix their order";
}

}  // namespace weft::run
