#pragma once

#include <utility>
#include <weft/cpu/machine.hpp>
#include <weft/ir/frozen.hpp>
#include <weft/ir/operators.hpp>
#include <weft/ir/uses.hpp>

// What a parallel loop shares with its surroundings, and so how threads can share the loop.
namespace weft::cpu {

constexpr bool is_buffer(const Graph& g, Id id) {
  return g.op(id) == Op::Alloc || g.op(id) == Op::Array;
}

/// The buffers that a statement changes.
constexpr Ids written_by(const Graph& g, Id id) {
  const Op op = g.nodes[id].op;
  if (op == Op::Store) return {g.arg(id)};
  if (op == Op::Update) return g.args(id, 2).slice(0, g.fields(id));
  if (op == Op::Swap) return g.args(id);
  if (op == Op::Sort) return {g.arg(id, 1)};
  return {};
}

constexpr Ids written_in(const Graph& g, Id region) {
  Ids buffers;
  for (Id id = region + 1, end = g[region].end; id < end; ++id)
    if (g.nodes[id].op >= Op::Swap) buffers.append(written_by(g, id));
  return buffers;
}

/// Whether a parallel loop is a step of a stencil, and so may run together with the next steps.
constexpr bool is_skewed(const Graph& g, Id loop) {
  const Id steps = g[loop].region;
  return g.op(steps) == Op::Loop && g[steps].imm > 0 && !outermost_for(g, steps);
}

constexpr bool has_stencil(const Graph& g) {
  for (Id id = 1; id < g.size; ++id)
    if (g.nodes[id].op == Op::For && is_skewed(g, id)) return true;
  return false;
}

constexpr bool is_scan(const Graph& g, Id fold) {
  for (Id id = g[fold].next; id; id = g.nodes[id].next)
    if ((g.nodes[id].op == Op::Running || g.nodes[id].op == Op::Before) && g.arg(id) == fold)
      return true;
  return false;
}

/// The frame of a loop's tasks.
struct FrameLayout {
  Ids scans;
  Ids reductions;
  int scanned = 0;
  int folded = 0;
  Ids captured;  ///< A buffer takes two words: its address and its length.
  int words = 0;

  constexpr FrameLayout(const Graph& g, Id loop) {
    for (const Id fold : members(g, loop, Op::Fold)) {
      const bool scan = is_scan(g, fold);
      (scan ? scans : reductions).push(fold);
      (scan ? scanned : folded) += g.fields(fold);
    }
    words = first_capture();
    Ids pending = captures(g, loop);
    for (int k = 0; k < pending.size(); ++k) {
      const Id id = pending[k];
      if (g.op(id) == Op::Lambda) {
        for (const Id inner : captures(g, id)) pending.push_new(inner);
      } else {
        captured.push(id);
        words += is_buffer(g, id) ? 2 : 1;
      }
    }
  }

  constexpr int first_capture() const { return word::totals + 2 * (scanned + folded); }

  constexpr int word_of(const Graph& g, Id id) const {
    int at = first_capture();
    for (int k = 0; captured[k] != id; ++k) at += is_buffer(g, captured[k]) ? 2 : 1;
    return at;
  }
};

/// The nodes that the totals of a loop's scans need. An inner parallel loop comes whole, because
/// the same task must run it in both passes for them to agree.
constexpr List<bool> summary_nodes(const Graph& g, Id loop) {
  List<bool> wanted(g.size);
  for (Id id = 1; id < loop; ++id) wanted[id] = true;
  Id last = loop;
  for (const Id fold : members(g, loop, Op::Fold))
    if (is_scan(g, fold)) wanted[last = fold] = true;
  for (bool again = true; again;) {
    again = false;
    for (Id id = last; id > loop; --id) {
      const Op op = g.op(id);
      const Id region = g[id].region;
      bool needed = wanted[id] || (op == Op::Set && wanted[g.arg(id)]) ||
                    (op == Op::Assert && wanted[region]);
      for (Id r = region; r != loop; r = g[r].region)
        needed = needed || (wanted[r] && (g.op(r) == Op::For || g.op(r) == Op::Lambda));
      for (const Id changed : written_by(g, id))
        needed = needed || (changed > loop && wanted[changed]);
      if (!needed) continue;
      for (const Id other : g.inputs(id) + Ids{id, region})
        again |= !std::exchange(wanted[other], true);
    }
  }
  return wanted;
}

/// Whether those nodes can run ahead of the rest: they write nothing shared, and use no prefix.
constexpr bool can_summarise(const Graph& g, Id loop) {
  if (!holds(g, loop, Op::For)) return true;
  const List<bool> wanted = summary_nodes(g, loop);
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Op op = g.op(id);
    const bool prefix = (op == Op::Running || op == Op::Before) && g[id].region == loop;
    if (wanted[id] && (prefix || (op == Op::Store && g.arg(id) < loop))) return false;
  }
  return true;
}

/// Whether different iterations of `loop` may reach one cell of an Update's buffer.
constexpr bool is_contended(const Graph& g, Id update, Id loop) {
  if (g.arg(update, 2) > loop) return false;
  if (outermost_for(g, loop) != loop) return true;
  for (Id id = loop + 1; id < g[loop].end; ++id)
    if (g.nodes[id].op == Op::Update && g.arg(id, 2) == g.arg(update, 2) &&
        !g.has(id, flag::own_row))
      return true;
  return false;
}

inline constexpr int most_bins = 64;

constexpr Sharing sharing_of(const Graph& g, Id loop) {
  Ids bins;
  bool ordered = scans(g, loop);
  bool stores = false;
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Op op = g.nodes[id].op;
    stores = stores || (op == Op::Store && g.arg(id) < loop);
    if (op != Op::Update || g.arg(id, 2) > loop) continue;
    if (!is_contended(g, id, loop) && !scans(g, loop)) {
      stores = true;
      continue;
    }
    for (const Id buffer : written_by(g, id)) bins.push_new(buffer);
    ordered = ordered || !is_monoid_operator(g, g.arg(id)) || g.op(g.arg(id, 2)) == Op::Array;
  }
  if (bins.empty() && !ordered) return Sharing::Ranges;
  if (bins.empty()) return can_summarise(g, loop) ? Sharing::Chain : Sharing::Serial;
  ordered = ordered || bins.size() > most_bins;
  const Id outermost = outermost_for(g, loop);
  if (outermost != loop)
    return ordered || sharing_of(g, outermost) == Sharing::Owners ? Sharing::Serial
                                                                  : Sharing::Private;
  if (!ordered) return Sharing::Private;
  return stores ? Sharing::Serial : Sharing::Owners;
}

/// The constants of a loop's Kernel.
struct Interface {
  struct Bins {
    int word;
    Op op;
    Type type;
  };

  Sharing sharing;
  bool exact;
  int words, scanned, folded, bytes_read, bin_count;
  Bins bins[most_bins];
};

constexpr Interface describe(const Graph& g, Id loop) {
  const FrameLayout frame(g, loop);
  Interface face{sharing_of(g, loop), true, frame.words, frame.scanned, frame.folded, 1, 0, {}};
  Ids binned;
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Op op = g.op(id);
    // A guess can expose a product to fusing, so which body runs an iteration may show in its bits.
    if ((op == Op::Select || op == Op::Get) && is_float(g.type(id))) face.exact = false;
    if (op == Op::Load) face.bytes_read += size_of(g.type(id));
    const bool shared_update = op == Op::Update && g.arg(id) && is_contended(g, id, loop);
    if (!shared_update && !(op == Op::Fold && g[id].region == loop)) continue;
    for (int k = 0; k < g.fields(id); ++k) {
      const Type type = g.type(g.arg(g.arg(id), k));
      face.exact = face.exact && !is_float(type);
      if (op == Op::Fold || face.sharing != Sharing::Private || binned.contains(g.arg(id, 2 + k)))
        continue;
      binned.push(g.arg(id, 2 + k));
      face.bins[face.bin_count++] = {frame.word_of(g, binned.back()), monoid_of(g, g.arg(id), k),
                                     type};
    }
  }
  return face;
}

template <const auto& plan, Id loop>
inline constexpr Interface interface_of = describe(plan.graph(), loop);

}  // namespace weft::cpu
