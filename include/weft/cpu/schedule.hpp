#pragma once

#include <weft/cpu/interior.hpp>
#include <weft/cpu/tuning.hpp>
#include <weft/cpu/variance.hpp>

// The choices about a loop that do not depend on sizes: what to stage, and how far to unroll.
namespace weft::cpu {

/// A read whose lanes are far apart, or that many rows repeat. Its elements are first copied to a
/// panel: a row of lanes for each iteration of `step`.
struct Staged {
  Id load;
  Id step;
};

/// Whether an affine offset very likely moves by one element with a loop's index. A view's last
/// stride is unknown, and usually 1.
constexpr bool moves_by_one(const Graph& g, const Interior& interior, Id offset, Id loop,
                            Id buffer) {
  offset = interior.through(offset);
  const Op op = g.op(offset);
  if (offset <= loop || (op != Op::Add && op != Op::Sub && op != Op::Mul)) return offset == loop;
  const auto operand = [&](int k) {
    return moves_by_one(g, interior, g.arg(offset, k), loop, buffer);
  };
  if (op != Op::Mul) return operand(0) || operand(1);
  return g.op(buffer) == Op::Array && g.arg(offset, 1) == g.arg(buffer, g.rank(buffer) - 1) &&
         operand(0);
}

constexpr bool is_short(const Graph& g, Id loop) {
  const Node& count = g[g.arg(loop)];
  return count.op == Op::Const && count.imm <= tuning::longest_unrolled && g.arity(loop) == 1 &&
         count.imm * (g[loop].end - loop) <= 160;
}

/// The reads worth staging when `lanes` takes the lanes. `rows` is the loop around it in a tile, or
/// else `lanes` again.
constexpr List<Staged> staged_reads(const Graph& g, const Interior& interior, Id rows, Id lanes) {
  List<Staged> staged;
  const Ids written = written_in(g, rows);
  for (Id id = lanes + 1; id < g[lanes].end; ++id) {
    if (g.nodes[id].op != Op::Load || g.arg(id) > rows || written.contains(g.arg(id))) continue;
    Ids loops;
    if (!interior.is_affine(g.arg(id, 1), loops, false) || loops.size() != 2 ||
        !loops.contains(lanes))
      continue;
    const Id step = loops[0] == lanes ? loops[1] : loops[0];
    bool always = !is_short(g, step);
    for (Id r = g[id].region; r != lanes; r = g[r].region)
      always = always && is_loop(g.op(r)) && g.arity(r) == 1;
    const auto unit = [&](Id loop) {
      return moves_by_one(g, interior, g.arg(id, 1), loop, g.arg(id));
    };
    const bool repeated = rows != lanes && step != rows;
    if (always && (repeated || (!unit(lanes) && unit(step)))) staged.push({id, step});
  }
  return staged;
}

/// The map that `loop` ends with, if nothing but reads and arithmetic come before it, its length is
/// the same each time, and it reduces nothing.
constexpr Id only_inner_map(const Graph& g, Id loop) {
  Id inner = none;
  for (Id id = g[loop].child; id; id = g[id].next) {
    const Op op = g.op(id);
    if (inner || !(is_scalar_op(op) || op == Op::Load || op == Op::Check || op == Op::For))
      return none;
    if (op == Op::For) inner = id;
  }
  return inner && (g.arg(inner) < loop || g.op(g.arg(inner)) == Op::Const) &&
                 children(g, inner, Op::Fold).empty()
             ? inner
             : none;
}

/// The one map in `loop` that may form a flat loop with it, or `none`: the two indices only make
/// offsets, and each offset has both.
constexpr Id flat_partner(const Graph& g, Id loop) {
  const Id inner = only_inner_map(g, loop);
  if (!inner || holds_loop(g, inner) || holds(g, inner, Op::Update) ||
      !Variance(g, inner).allows_lanes())
    return none;
  const Interior interior(g, loop, true);
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Op op = g.op(id);
    Ids loops;
    if (op == Op::Check || op == Op::Alloc) return none;
    if (id == inner || interior.is_affine(id, loops, false)) continue;
    for (int k = 0; k < g.arity(id); ++k) {
      loops = {};
      const bool affine = interior.is_affine(g.arg(id, k), loops, false);
      const bool offset = k == 1 && (op == Op::Load || op == Op::Store);
      if (affine && !loops.empty() && !(offset && loops.size() == 2)) return none;
    }
  }
  return inner;
}

/// The one map in `loop` that can be tiled with it, or `none`. Rows past the end repeat the last,
/// so the body may store but not accumulate.
constexpr Id tile_partner(const Graph& g, Id loop) {
  const Id inner = only_inner_map(g, loop);
  if (!inner || holds(g, inner, Op::Update) || holds(g, inner, Op::Alloc) ||
      !Variance(g, loop, inner).allows_lanes())
    return none;
  return staged_reads(g, Interior(g, loop, true), loop, inner).empty() ? none : inner;
}

/// How many packs of iterations, and how many rows of them, run as one block.
struct Unrolling {
  int packs;
  int rows;
};

constexpr int registers_for(Type type) { return size_of(type) == 8 ? 2 : 1; }

// The registers that one copy of the busiest innermost loop carries from step to step.
constexpr int carried_registers(const Graph& g, Id loop) {
  int most = 1;
  for (Id inner = loop; inner < g[loop].end; ++inner) {
    if (!is_loop(g.nodes[inner].op) || holds_loop(g, inner)) continue;
    int carried = 0;
    for (Id id = inner + 1; id < g[inner].end; ++id) {
      if (g.op(id) == Op::Set && g.arg(id) < inner) carried += registers_for(g.type(g.arg(id)));
      if (g.op(id) == Op::Fold)
        for (const Id result : g.args(g.arg(id))) carried += registers_for(g.type(result));
    }
    most = carried > most ? carried : most;
  }
  return most;
}

// About how many instructions a copy of the body is.
constexpr int code_size(const Graph& g, Id loop) {
  int size = 1;
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Node& n = g.nodes[id];
    const int own = is_library_function(n.op) ? 14 : n.op == Op::Check ? 4 : 1;
    size += (is_float(n.type) || n.op == Op::Load ? registers_for(n.type) : 1) * own;
    if (n.op == Op::Fold || n.op == Op::Update)
      size += g.arg(id) ? g[g.arg(id)].end - g.arg(id) : 0;
    if (n.op == Op::Update && !holds_loop(g, loop)) size += 16;
  }
  return size;
}

constexpr Unrolling unrolling(const Graph& g, const Machine& machine, Id rows, Id lanes) {
  const int carried = carried_registers(g, lanes);
  const int size = code_size(g, lanes);
  if (rows != lanes && holds_loop(g, lanes)) {
    // Three quarters of the registers accumulate; the rest hold a row of the panel.
    const int packs = machine.registers / 8 / carried > 1 ? machine.registers / 8 / carried : 1;
    int count = machine.registers * 3 / 4 / (packs * carried);
    while (count > 1 && count * packs * size > 900) --count;
    return {packs, count > 1 ? count : 1};
  }
  const bool nested = holds_loop(g, lanes);
  int packs = nested ? 8 : 4;
  while (packs > 1 &&
         (packs * size > (nested ? 400 : 128) || packs * carried * 2 > machine.registers))
    packs /= 2;
  return {packs, 1};
}

}  // namespace weft::cpu
