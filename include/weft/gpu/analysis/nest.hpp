#pragma once

#include <weft/gpu/analysis/access.hpp>
#include <weft/gpu/analysis/indices.hpp>

namespace weft::gpu {

/// How the Updates of a kernel reach an accumulator.
enum class Route {
  Atomic,  ///< At once, or through bins in shared memory.
  Copies,  ///< Each team has a copy of its own, and these are then combined in a fixed order.
  Logged,  ///< Into a log, which is then applied as if in order.
};

struct Accumulator {
  Id update;  ///< The first of its Updates. They all have one operator and the same buffers.
  Route route;
};

/// What holds for a For that may become a kernel, whatever its sizes.
struct Nest {
  static constexpr int most_listed = 8;

  Id loop;
  Indices indices;
  ir::Ids perfect;  ///< The loop, then those inside it that can be flattened with it.
  ir::Ids folds;
  ir::Ids reads;  ///< Buffers that outlive the loop, as do `writes`.
  ir::Ids writes;
  ir::Ids buffers;      ///< Both.
  ir::Ids shapes;       ///< Inner lengths and strides that stay the same for a whole call.
  ir::Ids temporaries;  ///< Allocs whose sizes are known before the nest runs.
  std::vector<Accumulator> accumulators;
  bool scans = false;
  bool fallible;
  bool launchable;  ///< If not, the host must take its iterations in turn.

  Nest(const Facts& facts, Id outermost)
      : loop(outermost),
        indices(facts, outermost),
        perfect{outermost},
        folds(folds_of(facts.g, loop)),
        scans(ir::scans(facts.g, loop)),
        fallible(facts.fallible(loop)),
        launchable(!facts.g.has(loop, ir::flag::serial)) {
    const Graph& g = facts.g;
    reaches(g, loop, [&](Id id) {
      if (g.op(id) == Op::Load && g.arg(id) < loop) reads.push_new(g.arg(id));
      for (const Id buffer : written_by(g, id))
        if (g.within(id, loop) && buffer < loop) writes.push_new(buffer);
      if (g.within(id, loop) && updates_outside(g, loop, id)) add_update(g, id);
      if (g.within(id, loop)) list_sizes(facts, id);
      return false;
    });
    for (const Id buffer : reads + writes) buffers.push_new(buffer);
    if (!uses(Route::Copies))
      while (const Id inner = only_loop(g, perfect.back())) perfect.push(inner);
  }

  bool uses(Route route) const {
    return std::any_of(accumulators.begin(), accumulators.end(),
                       [&](const Accumulator& each) { return each.route == route; });
  }

  /// The position in `accumulators` of the one that an Update goes to, or -1.
  int accumulator_of(const Graph& g, Id update) const {
    for (int k = 0; k < std::ssize(accumulators); ++k)
      if (g.arg(accumulators[k].update, 2) == g.arg(update, 2)) return k;
    return -1;
  }

  /// Its Store, if it has just one and otherwise only computes, in no other loops than `loops`.
  Id only_store(const Graph& g, const ir::Ids& loops) const {
    Id store = ir::none;
    for (Id id = loop; id < g[loop].end; ++id) {
      const Op op = g.op(id);
      const bool sums = loops.size() > perfect.size() && (op == Op::Fold || op == Op::Total);
      if (op == Op::Store && !store)
        store = id;
      else if (!ir::is_scalar_op(op) && op != Op::Load && !sums && !loops.contains(id))
        return ir::none;
    }
    return store;
  }

  /// The first step in the body of `inner` that is more than arithmetic and reading.
  static Id first_effort(const Graph& g, Id inner) {
    for (Id child = g[inner].child; child; child = g[child].next)
      for (Id id = child; id < g[child].end; ++id)
        if (ir::is_loop(g.op(id)) || g.op(id) == Op::Alloc || !written_by(g, id).empty())
          return child;
    return ir::none;
  }

  /// The first loop in the innermost body, if it only reduces by monoids and so can be done in
  /// parts.
  Id split_loop(const Graph& g) const {
    const Id inner = first_effort(g, perfect.back());
    if (g.op(inner) != Op::For || g.arg(inner) > loop || ir::scans(g, inner)) return ir::none;
    for (Id id = loop; id < g[inner].end; ++id)
      if (!written_by(g, id).empty() || g.op(id) == Op::Lambda ||
          (id < inner && g.op(id) == Op::Assert) ||
          (g.op(id) == Op::Fold && g[id].region == inner && !ir::is_monoid_operator(g, g.arg(id))))
        return ir::none;
    return inner;
  }

  /// If the nest does nothing but add up rows, the loop along them.
  Id row_sum_loop(const Graph& g) const {
    const Id inner = uses(Route::Copies) ? only_loop(g, loop) : ir::none;
    if (!inner || g[inner].region != loop) return ir::none;
    const auto is_column = [&](Id offset) {
      return offset == inner || (g.op(offset) == Op::Add && g.args(offset).contains(inner) &&
                                 std::min(g.arg(offset), g.arg(offset, 1)) < loop);
    };
    ir::Ids targets;
    for (Id id = loop + 1; id < g[loop].end; ++id) {
      if (id == inner || ir::is_scalar_op(g.op(id)) ||
          (g.op(id) == Op::Load && !writes.contains(g.arg(id))))
        continue;
      if (g.op(id) != Op::Update || !ir::is_monoid_operator(g, g.arg(id)) || g.fields(id) != 1 ||
          !is_column(g.arg(id, 1)) || targets.contains(g.arg(id, 2)))
        return ir::none;
      targets.push(g.arg(id, 2));
    }
    return inner;
  }

  /// The lengths of the inner loops that differ from row to row and are known before the row's
  /// first effort, so that a long row can be left to a larger team.
  ir::Ids row_lengths(const Graph& g, Id inner) const {
    ir::Ids lengths;
    if (!folds.empty() || !folds_of(g, inner).empty() || uses(Route::Copies) || uses(Route::Logged))
      return lengths;
    const Id effort = first_effort(g, inner);
    for (Id id = inner + 1; id < g[inner].end; ++id)
      if (g.op(id) == Op::For && g.within(g.arg(id), loop) && g.arg(id) < effort &&
          !g.has(id, even_rows))
        lengths.push_new(g.arg(id));
    return lengths;
  }

 private:
  void list_sizes(const Facts& facts, Id id) {
    const Graph& g = facts.g;
    ir::Ids sizes;
    if (ir::is_loop(g.op(id))) sizes = {g.arg(id)};
    if (g.op(id) == Op::Load && g.op(g.arg(id)) == Op::Array) sizes = g.args(g.arg(id));
    for (const Id size : sizes)
      if (g[size].region == ir::root && g.op(size) != Op::Const && g.op(size) != Op::Get &&
          !facts[size].resident && shapes.size() < most_listed)
        shapes.push_new(size);
    const ir::Ids extents = g.shape(id);
    if (facts.on_heap(id) && !facts[id].swapped && temporaries.size() < most_listed &&
        std::all_of(extents.begin(), extents.end(), [&](Id extent) { return extent < loop; }))
      temporaries.push(id);
  }

  void add_update(const Graph& g, Id update) {
    Route route = is_atomic(g, update) ? Route::Atomic : Route::Logged;
    if (route == Route::Atomic && repeats_float_cells(g, loop, update))
      route = ir::is_monoid_operator(g, g.arg(update)) && !scans ? Route::Copies : Route::Logged;
    if (const int known = accumulator_of(g, update); known < 0)
      accumulators.push_back({update, route});
    else
      accumulators[known].route = std::max(accumulators[known].route, route);
    // A log needs a bound on the entries of one iteration.
    for (Id outer = update;
         route == Route::Logged && (outer = ir::enclosing_loop(g, outer)) != loop;)
      launchable &= g.arity(outer) == 1 && g.arg(outer) < loop;
  }

  // The For that ends a region, perhaps under a condition, if every iteration of it can afford to
  // repeat what comes before.
  Id only_loop(const Graph& g, Id region) const {
    const Id last = first_effort(g, region);
    if (!last || g[last].next) return ir::none;
    for (Id id = region + 1; id < last; ++id)
      if (g.op(id) == Op::Fold || g.op(id) == Op::Assert) return ir::none;
    if (g.op(last) == Op::When) return only_loop(g, last);
    const bool regular =
        g.op(last) == Op::For && g.arg(last) < loop && !g.has(last, ir::flag::serial);
    return regular && folds_of(g, last).empty() ? last : ir::none;
  }
};

}  // namespace weft::gpu
