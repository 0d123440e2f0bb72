#pragma once

#include <utility>
#include <weft/gpu/codegen/collectives.hpp>

namespace weft::gpu {

/// Writes a For whose iterations a block shares, tile by tile. In a tile each thread has runs of
/// consecutive items, which it loads and stores 16 bytes at a time where it can.
///
/// A scan cuts the body into stages: all items of a tile finish one stage, the block scans them,
/// and the next stage has their prefixes.
class Sweeps : public Collectives {
 protected:
  using Collectives::Collectives;

  struct Sweep {
    Id loop;
    Text begin;
    Text end;
    int items = 1;
    int run = items;         ///< Runs lie a block's worth apart. Ordered folds need a single one.
    bool together = false;   ///< Instead, the whole block takes each iteration.
    bool outermost = false;  ///< The range is one chunk of many. A scan's chunk is one tile.
  };

  /// Defines the indices of the outermost loops, for the iteration at `position`.
  virtual void enter_iteration(const Text& position) = 0;
  /// Writes a node that stands directly in the loop.
  virtual void step(Id id) = 0;

  int block = 0;

  /// Leaves in each Fold's `running` the range's total, which includes the start value for a scan.
  void sweep(const Sweep& how) {
    const ir::Ids folds = folds_of(g, how.loop);
    Pass pass{how, fresh("base"), fresh("first"), fresh("mine"), fresh("item"), {}, {}};
    for (const Id fold : folds) {
      const Id op = g.arg(fold);
      const bool per_tile = facts[fold].scanned || (!how.together && !ir::commutes(g, op));
      pass.folds.push_back(
          {fold,
           per_tile,
           declare(op, "own"),
           declare(op, "carry", facts[fold].scanned ? start_values(fold) : Fields{}),
           {}});
    }
    const Text tile = how.outermost && ir::scans(g, how.loop) ? how.end + " - " + how.begin
                      : how.together                          ? "1"
                                                              : fill("BLOCK * $0", {how.items});
    line("for (i64 $0 = $1; $0 < $2; $0 += $3) {", {pass.base, how.begin, how.end, tile});
    if (how.together) {
      line("const i64 $0 = $1;", {pass.first, pass.base});
    } else {
      claim_items(pass, fill("$0 + LANE * $1", {pass.base, how.run}));
    }
    const bool was_in_step = std::exchange(in_step, how.together);
    if (!how.together) plan_staging(pass);
    tile_body(pass);
    for (const Id store : pass.staged) flush(pass, store);
    in_step = was_in_step;
    line("}");
    for (const Partial& fold : pass.folds) {
      const bool spread = !fold.per_tile && !how.together;
      foldings[fold.id].running =
          spread          ? block_scan(g.arg(fold.id), fold.own, lanes(how, how.begin)).total
          : fold.per_tile ? fold.carry
                          : fold.own;
    }
  }

  /// Writes one thread's consecutive iterations, from `first` on, of a loop whose Folds are its
  /// own.
  void own_items(Id loop, const Text& first, int items) {
    Pass pass{{loop, "0", value(g.arg(loop)), items},
              "",
              fresh("first"),
              fresh("mine"),
              fresh("item"),
              {},
              {}};
    claim_items(pass, first);
    tile_body(pass);
  }

  /// Whether every iteration reads or writes along a line that starts elsewhere for each iteration
  /// of `outer`.
  bool has_own_lines(Id loop, Id outer) const {
    const Varying varying(g, outer);
    const ir::Ids streams = find_streams(loop);
    return std::any_of(streams.begin(), streams.end(),
                       [&](Id id) { return varying(g.arg(id, 1)); });
  }

 private:
  struct Partial {
    Id id;
    bool per_tile;    ///< The block combines it after every tile, to keep the order.
    Fields own;       ///< This thread's share.
    Fields carry;     ///< Of the tiles so far.
    Fields items;     ///< For a scan, an array of this thread's values.
    Fields prefix{};  ///< For a scan, what precedes the thread's next item, until a stage takes it.
  };

  struct Pass : Sweep {
    Text base, first, mine, item;
    std::vector<Partial> folds;
    ir::Ids staged;
  };

  /// How many threads have an item in the tile that starts at `base`.
  static Text lanes(const Sweep& how, const Text& base) {
    return fill("($0 - $1 < BLOCK * $2 ? (int)($0 - $1 + $2 - 1) / $2 : BLOCK)",
                {how.end, base, how.run});
  }

  void claim_items(const Pass& pass, const Text& first) {
    const bool one_run = pass.run == pass.items;
    line(R"(const i64 $0 = $1;
            int $3 = $4 - $0 < $2 ? $4 < $0 ? 0 : (int)($4 - $0) : $2;)",
         {pass.first, first, fill(one_run ? "$0" : "BLOCK * $0", {pass.items}), pass.mine,
          pass.end});
    if (!one_run)
      line("$0 = $0 / (BLOCK * $1) * $1 + ($0 % (BLOCK * $1) < $1 ? $0 % (BLOCK * $1) : $1);",
           {pass.mine, pass.run});
  }

  static Text position_of(const Pass& pass, const Text& item) {
    return fill(pass.run == pass.items ? "$0 + $1" : "$0 + ($1 / $2 * (BLOCK * $2) + $1 % $2)",
                {pass.first, item, pass.run});
  }

  // Stores that would not coalesce go through shared memory: a filter's, and those of a long run.
  void plan_staging(Pass& pass) {
    const ir::Ids streams = find_streams(pass.loop);
    for (Id id = pass.loop + 1; id < g[pass.loop].end; ++id) {
      if (g.op(id) != Op::Store) continue;
      const int bytes = ir::size_of(g.type(g.arg(id)));
      const bool long_run = streams.contains(id) && pass.run == pass.items && pass.run * bytes > 16;
      const Word cells = Word{block} / warp * (warp + 1) * pass.items;
      if (!(long_run || (pass.items > 1 && packs(pass.loop, id))) ||
          !take(shared_left, cells * bytes))
        continue;
      pass.staged.push(id);
      prologue("DECLARE_SHARED $0 staged_$1[$2];", {type_of(g.arg(id)), id, cells});
      line("i64 start_$0 = $1;\nint count_$0 = $2 - $1 < BLOCK * $3 ? (int)($2 - $1) : BLOCK * $3;",
           {id, pass.base, pass.end, pass.items});
    }
  }
  bool packs(Id loop, Id store) const {
    const Id offset = g.arg(store, 1);
    return g.has(store, ir::flag::packed) && g.op(offset) == Op::Before &&
           g[offset].region == loop && g.arg(store) < loop && ir::enclosing_loop(g, store) == loop;
  }
  // A gap after every 32 cells keeps the threads' runs out of each other's banks.
  static Text staged_cell(Id store, const Text& at, const Text& further = "0") {
    return fill("staged_$0[(u32)($1) + (u32)($1) / 32 + $2]", {store, at, further});
  }

  Text own_cell(const Pass& pass, Id store) const {
    if (!packs(pass.loop, store))
      return staged_cell(store, fill("LANE * $0", {pass.items}), pass.item);
    const Id before = g.arg(store, 1);
    return staged_cell(
        store, fill("$0 - start_$1", {foldings[g.arg(before)].before[g[before].imm], store}));
  }

  void flush(const Pass& pass, Id store) {
    const Text at = fill("start_$0 + at", {store});
    line(R"(BARRIER();
            UNROLL for (int k = 0; k < $0; ++k) {
              const int at = k * BLOCK + LANE;
              if ($1at < count_$2) $3 = $4;
            }
            BARRIER();)",
         {pass.items, fallible ? "ok && " : "", store,
          cell(g.arg(store), packs(pass.loop, store) ? at : offset_at(pass, g.arg(store, 1), at)),
          staged_cell(store, "LANE", "k * (BLOCK + BLOCK / 32)")});
  }

  void tile_body(Pass& pass) {
    ir::Ids streams;
    for (const Id id : find_streams(pass.loop))
      if (pass.items > 1 && !pass.staged.contains(id)) streams.push(id);
    for (const Id id : streams)
      if (g.op(id) == Op::Load)
        move_stream(pass, id);
      else
        line("$0 stored_$1[$2];", {type_of(g.arg(id)), id, pass.items});
    for (Id first = g[pass.loop].child, stop; first; first = stop) {
      stop = pass.folds.empty() ? ir::none : end_of_stage(pass.loop, first);
      keep_for_later(pass, first, stop);
      stage(pass, streams, first, stop);
      for (Partial& fold : pass.folds)
        if (fold.per_tile && fold.id >= first && (!stop || fold.id < stop))
          combine_tile(pass, fold);
      if (stop) agree();
    }
    for (const Id id : streams)
      if (g.op(id) == Op::Store) move_stream(pass, id);
  }

  // The first node that needs the prefixes of a Fold in this stage.
  Id end_of_stage(Id loop, Id first) const {
    for (Id id = first; id < g[loop].end; id = g[id].end)
      if ((g.op(id) == Op::Running || g.op(id) == Op::Before) && g.arg(id) >= first) return id;
    return ir::none;
  }

  void keep_for_later(Pass& pass, Id first, Id stop) {
    for (Id user = first; stop && user < g[pass.loop].end; ++user) {
      if (user < stop && !in_operator(user, pass.loop)) continue;
      for (const Id id : g.inputs(user))
        if (id >= first && id < stop && g[id].region == pass.loop && is_scalar(id))
          declare_items(id, pass.items, pass.item);
    }
    for (Partial& fold : pass.folds)
      if (facts[fold.id].scanned && fold.id >= first && (!stop || fold.id < stop)) {
        fold.items = declare_arrays(pass, g.arg(fold.id), "items");
        foldings[fold.id] = {declare_arrays(pass, g.arg(fold.id), "before"), fold.items};
      }
  }
  bool in_operator(Id id, Id loop) const {
    while (id != loop && g.op(id) != Op::Lambda) id = g[id].region;
    return id != loop;
  }
  bool is_scalar(Id id) const {
    return g.type(id) != Type::None && !ir::is_region(g.op(id)) && g.op(id) != Op::Alloc &&
           g.op(id) != Op::Fold;
  }
  Fields declare_arrays(const Pass& pass, Id op, const char* role) {
    Fields arrays;
    for (int k = 0; k < g.arity(op); ++k) {
      arrays.push_back(fresh(role));
      line("$0 $1[$2];", {type_name(field_type(op, k)), arrays[k], pass.items});
    }
    return subscripted(arrays, pass.item);
  }

  // Whether a stage only computes, and so may run on items that are not there. Without a branch
  // around each item it takes far fewer registers.
  bool is_harmless(const ir::Ids& streams, Id first, Id stop) const {
    for (Id id = first; id < stop; ++id) {
      const Op op = g.op(id);
      const bool local = op == Op::Variable || op == Op::Get || op == Op::Set || op == Op::When;
      if (!ir::is_scalar_op(op) && !local && op != Op::Fold && !streams.contains(id)) return false;
    }
    return true;
  }

  void stage(Pass& pass, const ir::Ids& streams, Id first, Id stop) {
    const bool harmless = stop && !pass.together && is_harmless(streams, first, stop);
    const Text present = fill("$0 < $1", {pass.item, pass.mine});
    if (pass.together)
      line("{\nconst int $0 = 0;", {pass.item});
    else
      line("UNROLL for (int $0 = 0; $0 < $1; ++$0) if ($2) {",
           {pass.item, pass.items, harmless ? "true" : present});
    for (Partial& fold : pass.folds)
      if (const Fields prefix = std::exchange(fold.prefix, {}); !prefix.empty()) {
        assign(foldings[fold.id].before, prefix);
        apply(g.arg(fold.id), prefix, prefix, fold.items);
        assign(fold.items, prefix);
      }
    const Text position = position_of(pass, pass.item);
    if (pass.outermost)
      enter_iteration(position);
    else
      define(pass.loop, position);
    for (Id id = first; id != stop; id = g[id].next) {
      for (const Id store : pass.staged)
        if (g.within(store, id)) staged[store] = own_cell(pass, store);
      if (g.op(id) == Op::Fold && !pass.folds.empty())
        absorb(pass, id, harmless ? present : "true");
      else if (!streams.contains(id))
        step(id);
      else if (g.op(id) == Op::Store)
        line("stored_$0[$1] = $2;", {id, pass.item, value(g.arg(id, 2))});
    }
    line("}");
  }

  void absorb(const Pass& pass, Id id, const Text& present) {
    const Partial& fold = *std::find_if(pass.folds.begin(), pass.folds.end(),
                                        [&](const Partial& each) { return each.id == id; });
    const Id op = g.arg(id);
    const Fields next = folded_values(id);
    assign(fold.items, next);
    line("if ($0) {", {present});
    if (fold.per_tile)
      extend(op, fold.own, next, pass.item + " == 0");
    else if (ir::is_monoid_operator(g, op))
      apply(op, fold.own, fold.own, next);
    else
      extend(op, fold.own, next, fill("$0 == 0 && $1 == $2", {pass.item, pass.base, pass.begin}));
    line("}");
  }

  void combine_tile(const Pass& pass, Partial& fold) {
    const Id op = g.arg(fold.id);
    const bool scanned = facts[fold.id].scanned;
    const Scanned tile = pass.together ? Scanned{declare(op, "before"), fold.own}
                                       : block_scan(op, fold.own, lanes(pass, pass.base), scanned);
    if (!scanned) return extend(op, fold.carry, tile.total, pass.base + " == " + pass.begin);
    if (pass.outermost) assign(fold.carry, look_back(fold.id, tile.total));
    for (const Id store : pass.staged)
      if (const Id before = g.arg(store, 1); packs(pass.loop, store) && g.arg(before) == fold.id)
        line("start_$0 = $1, count_$0 = (int)$2;",
             {store, fold.carry[g[before].imm], tile.total[g[before].imm]});
    if (pass.together) {
      assign(tile.before, fold.carry);
    } else {
      line("if ($0 > 0) {", {pass.mine});
      prepend(op, fold.carry, tile.before, "LANE == 0");
      line("}");
    }
    fold.prefix = tile.before;
    apply(op, fold.carry, fold.carry, tile.total);
  }

  // The loads and stores that every iteration makes at an offset that is linear in the index.
  ir::Ids find_streams(Id loop) const {
    ir::Ids streams;
    const Varying varying(g, loop);
    bool asserted = false;
    for (Id id = g[loop].child; id; id = g[id].next) {
      asserted |= g.op(id) == Op::Assert || (g.op(id) == Op::When && ir::holds(g, id, Op::Assert));
      const bool candidate = g.op(id) == Op::Store || (g.op(id) == Op::Load && !asserted);
      if (candidate && g.arg(id) < loop && !is_private(g.arg(id)) &&
          is_linear(varying, loop, g.arg(id, 1)))
        streams.push(id);
    }
    return streams;
  }
  bool is_private(Id buffer) const { return owned_by_thread(buffer) && rooms[buffer] > 0; }
  bool is_linear(const Varying& varying, Id loop, Id offset) const {
    if (offset == loop) return true;
    if (!varying.stride(offset)) return false;
    const Id fixed = g.arg(offset, varying(g.arg(offset)) ? 1 : 0);
    return fixed < loop && is_linear(varying, loop, g.arg(offset, varying(g.arg(offset)) ? 0 : 1));
  }
  Text offset_at(const Pass& pass, Id offset, const Text& index) {
    if (offset == pass.loop) return '(' + index + ')';
    if (offset < pass.loop) return value(offset);
    return fill("($0 $1 $2)",
                {offset_at(pass, g.arg(offset), index), g.op(offset) == Op::Add ? "+" : "*",
                 offset_at(pass, g.arg(offset, 1), index)});
  }

  // Whether the items are adjacent and aligned is found on the spot, so that it takes no second
  // kernel and cannot change the result.
  void move_stream(const Pass& pass, Id id) {
    const bool loads = g.op(id) == Op::Load;
    const Id of = g.arg(id);
    if (loads) declare_items(id, pass.items, pass.item);
    const Text items = fill(loads ? "v$0" : "stored_$0", {id});
    const auto at = [&](const Text& item) {
      return cell(of, offset_at(pass, g.arg(id, 1), position_of(pass, item)));
    };
    if (loads) line("UNROLL for (int k = 0; k < $0; ++k) $1[k] = 0;", {pass.items, items});
    const int width = std::min(pass.run, 16 / ir::size_of(g.type(of)));
    line(R"(if ($0$1 % $7 == 0 && &$4 == &$3 + 1 && (size_t)&$3 % $5 == 0) {
              typedef struct __attribute__((aligned($5))) { $6 at[$7]; } Pack;
              UNROLL for (int p = 0; p < $2; p += $7) if (p < $1) {)",
         {fallible ? "ok && " : "", pass.mine, pass.items, at("0"), at("1"),
          width * ir::size_of(g.type(of)), type_of(of), width});
    line(loads ? R"(const Pack pack = *($0 const Pack*)&$1;
                    UNROLL for (int k = 0; k < $2; ++k) $3[p + k] = pack.at[k];)"
               : R"(Pack pack;
                    UNROLL for (int k = 0; k < $2; ++k) pack.at[k] = $3[p + k];
                    *($0 Pack*)&$1 = pack;)",
         {space_of(of), at("p"), width, items});
    line("}\n} else {");
    line(loads ? "UNROLL for (int k = 0; k < $0; ++k) if ($4k < $1) $2[k] = $3;"
               : "UNROLL for (int k = 0; k < $0; ++k) if ($4k < $1) $3 = $2[k];",
         {pass.items, pass.mine, items, at("k"), fallible ? "ok && " : ""});
    line("}");
  }
};

}  // namespace weft::gpu
