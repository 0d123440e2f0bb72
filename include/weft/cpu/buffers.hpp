#pragma once

#include <weft/cpu/schedule.hpp>
#include <weft/cpu/values.hpp>
#include <weft/memory/streaming.hpp>

namespace weft::cpu {

/// A layer of lowering: memory.
class Buffers : public Values {
 public:
  using Values::Values;

  int slots = 0;

 protected:
  constexpr ~Buffers() = default;

  struct Buffer {
    Id node;
    Id address;  ///< Of a buffer that is swapped, these two are variables.
    Id length;
    int slot;
    int interleaved;  ///< If each lane has its own, the lanes of all copies; their cells alternate.
  };

  constexpr Buffer buffer(Id node) const {
    int k = buffers_.size() - 1;
    while (buffers_[k].node != node) --k;
    return buffers_[k];
  }
  constexpr Term current(Id made) { return b.op(made) == Op::Variable ? get(made) : Term(b, made); }
  constexpr void adopt(Id node, Id address, Id length) {
    buffers_.push({node, address, length, -1, 0});
  }

  constexpr Id reserve(int slot, Type type, const Ids& shape, Word result = -1) {
    pass_all(Ids{b.index(size_of(type)), b.index(shape.size())} + shape);
    return instruction(Op::Impure, result < 0 ? Code::Reserve : Code::Claim, Type::I64, false, {},
                       slot | (result < 0 ? 0 : result << 16));
  }

  constexpr void lower_alloc(Id id) {
    Ids shape = g.shape(id);
    for (Id& extent : shape) extent = value(extent);
    const int interleaved = variance ? copies() * machine.lanes : 0;
    Id length = product(b, shape);
    if (interleaved) shape.push(b.index(interleaved));
    Id address = reserve(slots, g.type(id), shape, g[id].imm - 1);
    if (is_swapped(id)) {
      address = variable(address, false);
      length = variable(length, false);
    }
    buffers_.push({id, address, length, slots++, interleaved});
  }

  constexpr void lower_swap(Id id) {
    const Buffer x = buffer(g.arg(id));
    const Buffer y = buffer(g.arg(id, 1));
    effect(Code::SwapSlots, {}, x.slot | y.slot << 16);
    const Ids variables{x.address, x.length, y.address, y.length};
    const Ids old{get(x.address), get(x.length), get(y.address), get(y.length)};
    for (int k = 0; k < 4; ++k) set(variables[k], old[k ^ 2]);
  }

  constexpr void lower_sort(Id id) {
    pass_all({current(buffer(g.arg(id)).address), current(buffer(g.arg(id, 1)).address),
              value(g.arg(id, 2)), b.index(id)});
    effect(Code::Sort, {b.constant(g.type(g.arg(id)), 0)}, g[id].imm);
  }

  /// Cells in memory: an address, and how the lanes differ from it.
  struct Cells {
    Type type;  ///< Booleans are bytes.
    Id address;
    Id stride;
    Id indices;
    bool near;  ///< The indices are probably consecutive.
  };

  constexpr Cells cells(Id node, Id offset_node, int copy) {
    const Buffer in = buffer(node);
    Lifted offset = lifted(offset_node, copy);
    if (offset.stride && b.is_const(offset.stride, 0)) offset.stride = none;
    if (in.interleaved) {
      const Term start =
          Term(b, whole(offset)) * in.interleaved + copy * machine.lanes % in.interleaved;
      offset = is_pack(start) ? Lifted{start + iota()} : Lifted{start, b.index(1)};
    }
    const Type type = stored_type(g.type(node));
    if (is_pack(offset.base))
      return {type, current(in.address), none, offset.base,
              !in.interleaved && !is_read_from_memory(offset_node, 6)};
    const Id bytes = index_arithmetic(Op::Mul, offset.base, b.index(size_of(type)));
    return {type, index_arithmetic(Op::Add, current(in.address), bytes), offset.stride,
            offset.narrow, false};
  }

  constexpr Id read(const Cells& at, Id mask, Op placement) {
    if (at.indices)
      return instruction(placement, Code::Gather, at.type, true, {at.address, at.indices, mask},
                         at.near ? 1 : 0);
    if (!at.stride) return instruction(placement, Code::Load, at.type, false, {at.address});
    if (b.is_const(at.stride, 1))
      return instruction(placement, Code::LoadLanes, at.type, true, {at.address, mask});
    const Word known =
        b.op(at.stride) == Op::Const && b[at.stride].imm >= -1000 && b[at.stride].imm <= 1000
            ? b[at.stride].imm
            : 0;
    return instruction(placement, Code::LoadStrided, at.type, true, {at.address, at.stride, mask},
                       known);
  }

  /// Writes lane after lane, combining with the monoid `op` if one is given.
  constexpr void write(Cells at, Id made, Id mask, Op op = Op::Select) {
    made = cast(b, at.type, made);
    if (!variance) return effect(Code::Store, {at.address, made});
    if (op != Op::Select || !at.stride) {
      if (!at.indices) at.indices = iota() * Term(b, at.stride ? at.stride : b.index(0));
      // Reading indices again where they came from is faster than taking them out of a pack.
      Id source = at.indices;
      if (b.op(source) == Op::Cast && rules::holds_every(b.type(source), b.type(b.arg(source))))
        source = b.arg(source);
      if (b.op(source) == Op::Index && b[source].imm == static_cast<Word>(Code::LoadLanes))
        effect(Code::ScatterFrom, {at.address, made, b.arg(source), mask},
               static_cast<int>(op) | static_cast<int>(b.type(source)) << 8);
      else
        effect(Code::Scatter, {at.address, made, at.indices, mask}, static_cast<int>(op));
    } else if (b.is_const(at.stride, 1)) {
      effect(Code::StoreLanes, {at.address, made, mask});
    } else {
      effect(Code::StoreStrided, {at.address, made, at.stride, mask});
    }
  }

  constexpr void lower_load(Id id) {
    const Id node = g.arg(id);
    const bool steady = variance && node < steady_below && !changing.contains(node);
    const bool varies = variance && variance->varies(id);
    const bool prefetches = ahead && varies && is_last_pass(id);
    const bool guarded = varies && variance->diverges_since(id, root);
    define(id, varies ? copies() : 1, [&](int copy) {
      Cells at = cells(node, g.arg(id, 1), copy);
      // One copy's scalar address may be invalid while another copy runs.
      if (guarded && !at.stride && !at.indices)
        at.indices = iota(Type::I32) & Term(b, b.constant(Type::I32, machine.lanes));
      if (prefetches && at.stride) prefetch(at, copy);
      return cast(b, g.type(id), read(at, masks[copy], steady ? Op::Index : Op::Impure));
    });
  }

  constexpr void lower_store(Id id) {
    const Id node = g.arg(id);
    // A masked pack may bypass the caches if it turns out to be whole lines.
    const bool whole_lines = variance && enclosing_loop(g, id) == lanes_loop &&
                             machine.lanes * size_of(g.type(node)) >= 64 &&
                             !holds_loop(g, lanes_loop) && outermost_for(g, id) != lanes_loop;
    const bool streams = (interior || whole_lines) && is_written_once(id);
    for (int copy = 0; copy < copies(); ++copy) {
      const Cells at = cells(node, g.arg(id, 1), copy);
      const Id made = cast(b, at.type, value(g.arg(id, 2), copy));
      // An offset kept in a local table is a cursor, and there are too many for the processor to
      // follow.
      if (!variance && g.op(g.arg(id, 1)) == Op::Load && g.arg(g.arg(id, 1)) > node)
        effect(Code::Prefetch, {Term(b, at.address) + 64});
      if (variance && g.has(id, flag::packed) && !at.indices && !at.stride)
        effect(Code::Compress, {at.address, made, masks[copy] ? masks[copy] : b.truth(true)});
      else if (streams && (!masks[copy] || whole_lines) && at.stride && b.is_const(at.stride, 1))
        effect(Code::Stream, {at.address, made, bypasses_caches(id, copy), masks[copy]});
      else
        write(at, made, masks[copy]);
    }
  }

  /// The value of an affine node when each loop is at `index_of(loop)`.
  template <class F>
  constexpr Term affine_value(const Interior& guesses, Id id, const F& index_of) {
    id = guesses.through(id);
    if (guesses.is_fixed(id)) return term(id);
    if (is_loop(g.op(id))) return index_of(id);
    const Term x = affine_value(guesses, g.arg(id), index_of);
    return combine(guesses.op(id), x, affine_value(guesses, g.arg(id, 1), index_of));
  }

  /// Whether a Store's buffer is so large, alone or with the task's others, that it should bypass
  /// the caches.
  constexpr Term is_streamed(Id store) {
    const Id node = g.arg(store);
    if (!is_written_once(store)) return {b, b.truth(false)};
    const auto bytes = [&](const Buffer& of) {
      return current(of.length) * size_of(g.type(of.node));
    };
    Term all = index(0);
    for (const Buffer& other : buffers_)
      if (other.slot < 0) all = all + bytes(other);
    return (bytes(buffer(node)) >= memory::streamed_bytes) |
           ((bytes(buffer(node)) >= memory::streamed_bytes / 4) &
            (all >= 3 * memory::streamed_bytes));
  }

  Id lanes_loop = none;
  Id steady_below = root;  ///< Earlier buffers stay as they are while the lanes run,
  Ids changing;            ///< but for these.
  Id run_length = none;    ///< Of the range that has the lanes, unless it is a tile.
  Id ahead = none;         ///< How many iterations ahead to prefetch.

 private:
  // Of several passes over a row, the last prefetches the next row: the first has enough to wait
  // for.
  constexpr bool is_last_pass(Id load) const {
    const Id kernel = outermost_for(g, load);
    const Id pass = enclosing_loop(g, load);
    if (g.arg(load) > kernel || pass != lanes_loop) return false;
    for (Id id = g[pass].end; id < g[kernel].end; ++id)
      if (g.nodes[id].op == Op::Load && g.arg(id) == g.arg(load)) return false;
    // One prefetch serves a stencil's neighbours, and a struct's fields.
    for (Id id = g[load].next; id; id = g.nodes[id].next)
      if (g.nodes[id].op == Op::Load &&
          (g.arg(id) == g.arg(load) || is_next_field(g.arg(load), g.arg(id))))
        return false;
    return true;
  }

  constexpr bool is_next_field(Id x, Id y) const {
    return g.op(x) == Op::Array && g.op(y) == Op::Array && g.inputs(x) == g.inputs(y) &&
           g.op(g.arg(x)) == Op::Const && !g.is_const(g.arg(x), 1);
  }

  constexpr void prefetch(const Cells& at, int copy) {
    const Word stride =
        b.op(at.stride) == Op::Const ? b[at.stride].imm : 1;  // A view's usually is.
    if (stride < -1 || stride > 8) return;
    const Word bytes = machine.lanes * size_of(at.type) * (stride < 0 ? 1 : stride);
    const Id there =
        index_arithmetic(Op::Add, at.address, Term(b, ahead) * (stride * size_of(at.type)));
    for (Word line = (64 - copy * bytes % 64) % 64; line < bytes; line += 64)
      effect(Code::Prefetch, {Term(b, there) + line});
  }

  constexpr bool is_swapped(Id node) const {
    for (Id id = node, end = g[g[node].region].end; id < end; ++id)
      if (g.nodes[id].op == Op::Swap && (g.arg(id) == node || g.arg(id, 1) == node)) return true;
    return false;
  }

  // A line that is stored partly past the caches and partly not is very slow, so short rows must
  // start on one. In a tile, a copy whose address is another's plus a constant is in the same row.
  constexpr Id bypasses_caches(Id store, int copy) {
    const Id node = g.arg(store);
    const auto address = [&](int k) { return split(cells(node, g.arg(store, 1), k).address); };
    while (copy > 0 && address(copy - 1).rest.id == address(copy).rest.id) --copy;
    const Term start = address(copy).rest + address(copy).constant;
    const Term long_rows(
        b, run_length ? (Term(b, run_length) >= tuning::shortest_streamed_row).id : b.truth(false));
    return equal(start & select(is_streamed(store), select(long_rows, index(15), 63), -1), 0);
  }

  // A buffer that one kernel fills, and does not read back.
  constexpr bool is_written_once(Id store) const {
    const Id node = g.arg(store);
    const Id kernel = outermost_for(g, store);
    if (node > kernel || enclosing_loop(g, node) != enclosing_loop(g, kernel) ||
        is_skewed(g, kernel))
      return false;
    for (Id id = node; id < g[kernel].end; ++id)
      if (id != store && (g.nodes[id].op == Op::Store || g.nodes[id].op == Op::Load) &&
          g.arg(id) == node)
        return false;
    return true;
  }

  constexpr bool is_read_from_memory(Id id, int depth) const {
    if (!variance->varies(id) || is_loop(g.op(id))) return false;
    if (depth == 0 || !(is_scalar_op(g.op(id)) || g.op(id) == Op::Check)) return true;
    for (const Id input : g.args(id).slice(0, g.op(id) == Op::Check ? 2 : g.arity(id)))
      if (is_read_from_memory(input, depth - 1)) return true;
    return false;
  }

  List<Buffer> buffers_;
};

}  // namespace weft::cpu
