#pragma once

#include <weft/cpu/staging.hpp>
#include <weft/cpu/variance.hpp>

// The choices about a loop that do not depend on sizes: which loops work together, and how far to
// unroll.
namespace weft::cpu {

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
                 members(g, inner, Op::Fold).empty()
             ? inner
             : none;
}

/// The Store of an outermost nest that only moves elements from one layout to another, or `none`.
constexpr Id copying_store(const Graph& g, Id loop) {
  if (outermost_for(g, loop) != loop || is_skewed(g, loop) || !holds_loop(g, loop)) return none;
  const Id store = g[loop].end - 1;
  if (g.op(store) != Op::Store || g.op(g.arg(store, 2)) != Op::Load || g.arg(store, 2) < loop)
    return none;
  const Interior guesses(g, loop, true);
  Ids loops;
  for (Id id = loop + 1; id < store; ++id) {
    const bool nests = g.op(id) == Op::For && g.within(store, id);
    if (id != g.arg(store, 2) && (g.op(id) == Op::Check || is_loop(g.op(id)) != nests ||
                                  !guesses.is_affine(id, loops, false)))
      return none;
  }
  Ids written;
  return guesses.is_affine(g.arg(store, 1), written, false) && written.size() <= max_rank &&
                 written.size() == loops.size() + (loops.contains(loop) ? 0 : 1)
             ? store
             : none;
}

/// Whether a loop and its one inner map can be one flat loop: away from the edges, their indices
/// only make offsets, and each offset has both or neither.
class FlatNest {
 public:
  constexpr FlatNest(const Graph& graph, Id rows)
      : guesses(graph, rows, false), g_(graph), rows_(rows), uses_(graph[rows].end - rows) {
    const Id inner = only_inner_map(g_, rows);
    if (!inner || (holds_loop(g_, inner) && !is_last_extent(g_.arg(inner))) ||
        !Variance(g_, rows, inner).allows_lanes())
      return;
    uses_[0] = 1;
    uses_[inner - rows] = 2;
    for (Id id = rows + 1; id < g_[rows].end; ++id)
      if (id != inner && !note(id)) return;
    // Panels are filled a row at a time.
    if (Staging(g_, Interior(g_, inner, false), inner, inner).choose().empty()) columns = inner;
  }

  /// Whether a value is an offset that the indices move.
  constexpr bool moves(Id id) const { return uses(id) != 0; }

  Interior guesses;
  Id columns = none;  ///< The inner map, if they can.

 private:
  constexpr int uses(Id id) const { return id < rows_ ? 0 : uses_[id - rows_]; }

  constexpr bool is_last_extent(Id size) const {
    for (const Id array : members(g_, root, Op::Array))
      if (g_.extent(array, g_.rank(array) - 1) == size) return true;
    return false;
  }

  constexpr bool note(Id id) {
    const Op op = guesses.op(id);
    const Interior::Guess guess = guesses.guess(id);
    if (guess >= Interior::Guess::First) uses_[id - rows_] = uses(guesses.through(id));
    if (guess != Interior::Guess::Unknown && guess != Interior::Guess::Wrapped) return true;
    const bool access = op == Op::Load || op == Op::Store;
    int all = 0;
    for (int k = 0; k < g_.arity(id); ++k) all |= access && k == 1 ? 0 : uses(g_.arg(id, k));
    if (access)
      return all == 0 && (uses(g_.arg(id, 1)) == 3 || (op == Op::Load && !moves(g_.arg(id, 1))));
    uses_[id - rows_] = all;
    if (op == Op::Mul && all)
      return guesses.is_fixed(guesses.through(g_.arg(id, moves(g_.arg(id)) ? 1 : 0)));
    return op != Op::Alloc && op != Op::Update && (all == 0 || op == Op::Add || op == Op::Sub);
  }

  const Graph& g_;
  Id rows_;
  List<int> uses_;  // A bit for each of the two indices.
};

/// The one map in `loop` that can be tiled with it, or `none`. Rows past the end repeat the last,
/// so the body may store but not accumulate.
constexpr Id tile_partner(const Graph& g, Id loop) {
  const Id inner = only_inner_map(g, loop);
  if (!inner || holds(g, inner, Op::Update) || holds(g, inner, Op::Alloc) ||
      !Variance(g, loop, inner).allows_lanes())
    return none;
  return Staging(g, Interior(g, loop, true), loop, inner).choose().empty() ? none : inner;
}

/// The one long reduction in `lanes` that may be cut into parts, each summed in a task of its own,
/// or `none`. That gives threads to a loop that has few iterations, and keeps a panel within the
/// cache.
constexpr Id split_partner(const Graph& g, Id rows, Id lanes) {
  Id sum = none;
  for (Id id = lanes + 1; id < g[lanes].end; ++id) {
    const Op op = g.nodes[id].op;
    if (op == Op::For && !sum && g[id].region == lanes &&
        (g.arg(id) < rows || g.op(g.arg(id)) == Op::Const) && !is_short(g, id))
      sum = id;
    else if (op == Op::Fold ? g[id].region != sum || !is_monoid_operator(g, g.arg(id))
             : op == Op::Store
                 ? !sum || g.within(id, sum)
                 : !is_scalar_op(op) && op != Op::Load && op != Op::Check && op != Op::Total)
      return none;
  }
  if (!sum || rows != lanes) return sum;
  // Without tiles, it is for columns: the lanes lie together and the steps do not.
  const Interior guesses(g, lanes, true);
  const Offsets offsets(g, guesses, lanes);
  for (const Id load : members(g, sum, Op::Load))
    if (const Word step = offsets.stride(load, sum);
        offsets.stride(load, lanes) == 1 && (step > 1 || step < -1))
      return sum;
  return none;
}

constexpr int registers_for(Type type) { return size_of(type) == 8 ? 2 : 1; }

// About how many instructions a copy of the body is.
constexpr int code_size(const Graph& g, Id loop) {
  int size = 1;
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Node& n = g.nodes[id];
    int own = is_library_function(n.op) ? 14 : n.op == Op::Check ? 4 : 1;
    // Short loops are unrolled, and then most of their index arithmetic folds.
    for (Id r = n.region; r != loop && n.type != Type::I64; r = g[r].region)
      if (g.op(r) == Op::For && is_short(g, r)) own *= static_cast<int>(g[g.arg(r)].imm);
    size += (is_float(n.type) || n.op == Op::Load ? registers_for(n.type) : 1) * own;
    if (n.op == Op::Fold || n.op == Op::Update)
      size += g.arg(id) ? g[g.arg(id)].end - g.arg(id) : 0;
    if (n.op == Op::Update && !holds_loop(g, loop)) size += 16;
  }
  return size;
}

/// How many iterations of a loop inside the lanes run side by side. They share what the reductions
/// inside them read, which makes a tile of registers out of any product whose result is used at
/// once.
constexpr int jam_factor(const Graph& g, const Variance& differences, Id loop) {
  if (g.op(loop) != Op::For || is_short(g, loop) || differences.diverges(loop) || scans(g, loop))
    return 1;
  bool reuses = false;
  for (Id id = loop + 1; id < g[loop].end; ++id) {
    const Op op = g.nodes[id].op;
    if (op == Op::For) {
      const bool fixed = g.arg(id) < loop || g.op(g.arg(id)) == Op::Const;
      if (!fixed || differences.diverges(id) || holds_loop(g, id)) return 1;
      for (const Id load : members(g, id, Op::Load))
        reuses = reuses ||
                 (!is_short(g, id) && differences.varies(load) && !Variance(g, loop).varies(load));
    } else if (!is_scalar_op(op) && op != Op::Load && op != Op::Store && op != Op::Check &&
               op != Op::Fold && op != Op::Total) {
      return 1;
    }
  }
  const int size = reuses ? code_size(g, loop) : 1000;
  return size <= 60 ? 4 : size <= 120 ? 2 : 1;
}

/// How many packs of iterations, and how many rows of them, run as one block.
struct Unrolling {
  int packs;
  int rows;
};

constexpr int folded_registers(const Graph& g, Id loop) {
  int count = 0;
  for (const Id fold : members(g, loop, Op::Fold))
    for (const Id result : g.args(g.arg(fold))) count += registers_for(g.type(result));
  return count;
}

// The registers that one copy of the busiest innermost loop carries from step to step.
constexpr int carried_registers(const Graph& g, Id loop) {
  int most = 1;
  for (Id inner = loop; inner < g[loop].end; ++inner) {
    if (!is_loop(g.nodes[inner].op) || holds_loop(g, inner)) continue;
    int carried = folded_registers(g, inner);
    for (Id id = inner + 1; id < g[inner].end; ++id) {
      if (g.op(id) == Op::Set && g.arg(id) < inner) carried += registers_for(g.type(g.arg(id)));
    }
    most = carried > most ? carried : most;
  }
  return most;
}

constexpr bool stages_narrow_elements(const Graph& g, Id loop) {
  for (const Staged& staged : Staging(g, Interior(g, loop, false), loop, loop).choose())
    if (size_of(g.type(g.arg(staged.first()))) < 4) return true;
  return false;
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
  bool nested = false;
  for (Id id = lanes + 1; id < g[lanes].end; ++id)
    nested = nested || (is_loop(g.nodes[id].op) && !is_short(g, id));
  int packs = nested ? 8 : 4;
  int held = 2 * carried;  // Registers that each pack needs.
  if (nested) {
    const Variance differences(g, lanes);
    for (Id id = lanes + 1; id < g[lanes].end; ++id) {
      const int jam = g.nodes[id].op == Op::For ? jam_factor(g, differences, id) : 1;
      const int own = jam > 1 ? (jam + 2) * carried + folded_registers(g, id) : 0;
      held = own > held ? own : held;
    }
  }
  while (packs > 1 && (packs * size > (nested ? 400 : 128) || packs * held > machine.registers))
    packs /= 2;
  // Narrow fields are staged a whole register at a time.
  if (packs < 4 && size <= 128 && rows == lanes && stages_narrow_elements(g, lanes)) packs = 4;
  return {packs, 1};
}

}  // namespace weft::cpu
