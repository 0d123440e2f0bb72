#pragma once

#include <optional>
#include <utility>
#include <weft/gpu/analysis/facts.hpp>

// How the offsets in a loop move with its index.
namespace weft::gpu {

/// The values in a loop that may differ from one iteration to the next.
class Varying {
 public:
  Varying(const Graph& graph, Id loop) : g_(graph), loop_(loop), varies_(graph[loop].end - loop) {
    varies_[0] = true;
    for (Id id = loop + 1; id < g_[loop].end; ++id) {
      const Op op = g_.op(id);
      bool varies = op == Op::Get || op == Op::Alloc || op == Op::Fold;
      for (const Id input : g_.args(id)) varies |= (*this)(input);
      varies_[id - loop] = varies;
    }
  }

  bool operator()(Id id) const { return g_.within(id, loop_) && varies_[id - loop_]; }

  /// If `offset` is the index times a stride, plus something that does not vary, that stride;
  /// `none` stands for 1. Clamping is ignored if `roughly`.
  std::optional<Id> stride(Id offset, bool roughly = false) const {
    if (offset == loop_) return ir::none;
    if (!(*this)(offset) || !ir::is_scalar_op(g_.op(offset)) || g_.arity(offset) != 2) return {};
    const Op op = g_.op(offset);
    Id moving = g_.arg(offset);
    Id fixed = g_.arg(offset, 1);
    if ((*this)(fixed)) std::swap(moving, fixed);
    if ((*this)(fixed)) return {};
    const std::optional<Id> inner = stride(moving, roughly);
    if (op == Op::Mul && inner == ir::none) return fixed;
    if (op == Op::Add || (roughly && (op == Op::Sub || op == Op::Min || op == Op::Max)))
      return inner;
    return {};
  }

 private:
  Graph g_;
  Id loop_;
  std::vector<bool> varies_;
};

/// Whether the hardware's atomics can apply an Update, in any order.
inline bool is_atomic(const Graph& g, Id update) {
  return g.fields(update) == 1 && ir::commutes(g, g.arg(update));
}

/// Whether every iteration of `loop` makes an Update round the same floats, as a sum of rows does.
/// Atomics would give other bits on each run.
inline bool repeats_float_cells(const Graph& g, Id loop, Id update) {
  return ir::is_float(g.type(g.arg(update, 2))) && !Varying(g, loop)(g.arg(update, 1));
}

/// Whether `id` is an Update to buffers that outlive `region`.
inline bool updates_outside(const Graph& g, Id region, Id id) {
  return g.op(id) == Op::Update && !g.within(g.arg(id, 2), region);
}

/// Whether a loop's body is short enough to be repeated for several items.
inline bool is_straight(const Graph& g, Id loop) {
  return !ir::holds_loop(g, loop) && !ir::holds(g, loop, Op::Alloc);
}

/// Whether a block that shares a loop has to combine its threads' values after every tile.
inline bool is_ordered(const Facts& facts, Id fold) {
  return facts[fold].scanned || !ir::commutes(facts.g, facts.g.arg(fold));
}

/// How many consecutive iterations make the widest of a loop's accesses 16 bytes.
inline int run_length(const Graph& g, Id loop) {
  int widest = 0;
  for (Id id = g[loop].child; id; id = g[id].next)
    if (g.op(id) == Op::Load || g.op(id) == Op::Store)
      widest = std::max(widest, ir::size_of(g.type(g.arg(id))));
  return widest ? 16 / widest : 4;
}

/// Whether the threads of a block can share the iterations of an inner For.
inline bool can_share(const Graph& g, Id loop) {
  if (g.op(loop) != Op::For || g.has(loop, ir::flag::serial)) return false;
  for (Id id = loop + 1; id < g[loop].end; ++id)
    if (updates_outside(g, loop, id) && (!is_atomic(g, id) || repeats_float_cells(g, loop, id)))
      return false;
  return true;
}

}  // namespace weft::gpu
