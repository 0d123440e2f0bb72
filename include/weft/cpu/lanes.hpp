#pragma once

#include <weft/cpu/lane_folds.hpp>

namespace weft::cpu {

/// A layer of lowering: the loop that has the lanes. Its body is made twice: unrolled and
/// without masks for blocks in the interior, and as one masked pack for the edges and the tail.
class Lanes : public LaneFolds {
 public:
  using LaneFolds::LaneFolds;

 protected:
  constexpr ~Lanes() = default;

  enum class Bodies : std::uint8_t {
    Masked,     ///< Only the masked one.
    Both,       ///< Each block confirms the guesses.
    Confirmed,  ///< The caller has done so, for the masked body too.
  };

  /// One loop twice, or the two of a flat nest.
  struct Span {
    Id outer;
    Id inner;
  };

  /// Runs the iterations from `begin` to `end`. Each Fold must have its accumulator.
  constexpr void run_in_lanes(Span span, Term begin, Term end, Bodies bodies) {
    const Id loop = span.inner;
    const bool flat = span.outer != loop;
    const Variance differences(g, span.outer, loop);
    const Interior guesses(g, span.outer, false);
    enter(span.outer, loop, differences);
    const bool tuned = bodies != Bodies::Masked &&
                       (g[loop].end - loop <= tuning::longest_repeated_body || holds_loop(g, loop));
    const int packs = tuned ? unrolling(g, machine, loop, loop).packs : 1;
    List<Staged> staged;
    if (tuned && !flat) staged = Staging(g, guesses, loop, loop).choose();
    const bool confirmed = bodies == Bodies::Confirmed || guesses.empty();
    // A mask costs little where it has registers of its own.
    const bool blocks = tuned && (packs > 1 || !confirmed || !staged.empty() ||
                                  machine.registers < 32 || !holds_loop(g, loop));
    may_jam = tuned && !flat;
    run_length = end - begin;
    begin_folds(loop, packs);

    const Id at = variable(begin, false);
    const auto run_pack = [&](Term start) {
      valid_lanes = ir::min(end - start, machine.lanes);
      masks = {first_lanes(valid_lanes)};
      bind(loop, {start, b.index(1)});
      lower_span(span);
    };
    if (confirmed || !blocks) {
      if (confirmed) interior = &guesses;
      if (blocks) run_blocks(span, at, blocks_in(end - begin, packs, staged), packs, staged);
      const Term rest = get(at);
      run_pack(rest + Term(b, b.open(Op::Loop, {packs_in(end - rest + (machine.lanes - 1), 1)})) *
                          machine.lanes);
    } else {
      const Id more = variable(begin < end, false);
      b.open(Op::Loop, {b.index(largest_size), more});
      interior = &guesses;
      run_blocks(span, at, confirmed_blocks(span, get(at), end, packs, staged), packs, staged);
      interior = nullptr;
      const Term start = get(at);
      when(start < end, [&] { run_pack(start); });
      set(at, start + machine.lanes);
      set(more, start + machine.lanes < end);
    }
    b.close();
    end_folds();
    leave();
  }

  /// Runs the tiles from `begin` to `end` of `rows` and its one inner map. A tile is a few packs
  /// wide; its rows share the staged panels, and run several at a time to share each load from
  /// them.
  constexpr void run_in_tiles(Id rows, Id columns, Term begin, Term end) {
    const Variance differences(g, rows, columns);
    const Interior guesses(g, rows, true);
    const Unrolling block = unrolling(g, machine, rows, columns);
    const int width = block.packs * machine.lanes;
    const std::int64_t height = tile_height(columns);
    const Term row_count = term(g.arg(rows));
    const Term bands = divide_up(row_count, height);
    const Term strips = divide_up(term(g.arg(columns)), width);
    enter(rows, columns, differences);
    interior = &guesses;
    if (cut.loop) enter_part(index(0));
    for (const Staged& staged : Staging(g, guesses, rows, columns).choose())
      reserve_panel(staged, staged.step() == rows ? b.index(height) : height_of(staged),
                    block.packs);

    const Term tile = begin + Term(b, b.open(Op::Loop, {end - begin}));
    const Term left = (cut.loop ? tile / bands % strips : tile / bands) * width;
    const Term top = tile % bands * height;
    const Term wide = ir::min(term(g.arg(columns)) - left, width);
    const Term tall = ir::min(row_count - top, height);
    if (cut.loop) enter_part(tile / bands / strips);
    parts.push({rows, top, tall});
    for (const Panel& panel : panels)
      when(panel.staged.step() == rows ? b.truth(true) : (equal(tile, begin) | equal(top, 0)).id,
           [&] { transfer(panel, {columns, left, wide}); });
    const auto run_rows = [&](bool whole_packs) {
      const Term first =
          top + Term(b, b.open(Op::Loop, {divide_up(tall, block.rows)})) * block.rows;
      masks = Ids(block.rows * block.packs);
      for (int copy = 0; copy < copies() && !whole_packs; ++copy)
        masks[copy] = first_lanes(wide - copy % block.packs * machine.lanes);
      define(rows, copies(),
             [&](int copy) { return ir::min(first + copy / block.packs, row_count - 1).id; });
      define(columns, copies(), [&](int copy) {
        return Lifted{left + copy % block.packs * machine.lanes, b.index(1)};
      });
      lower_iteration(rows, columns);
      b.close();
    };
    // Only whole packs can bypass the caches, which matters when there is no arithmetic to hide
    // behind.
    const Term whole_packs = holds_loop(g, columns) ? Term(b, b.truth(false)) : equal(wide, width);
    when(whole_packs, [&] { run_rows(true); });
    when(!whole_packs, [&] { run_rows(false); });
    b.close();
    leave();
  }

  /// Has the split reduction run one of its parts; or, when finishing, what the parts leave.
  constexpr void enter_part(Term part) {
    const Term steps = term(g.arg(cut.loop));
    const Term count(b, cut.parts);
    const Term length = divide_up(steps, ir::max(count, 1));
    const Term first = ir::min(part * length, steps);
    cut.part = part;
    parts = {{cut.loop, first,
              select(Term(b, cut.finishing) & (count > 0), 0, ir::min(steps - first, length))}};
  }

  constexpr std::int64_t tile_height(Id columns) const {
    return holds_loop(g, columns) ? tuning::tile_rows : tuning::transposed_rows;
  }

  /// Whether the guesses hold for `loop` from `first` to `last`, and all of every loop in it.
  constexpr Term confirm(const Interior& guesses, Id loop, Term first, Term last) {
    return guesses.confirmed(b, [&](Id id, bool upper) {
      if (id == loop) return upper ? last : first;
      if (guesses.is_fixed(id)) return term(id);
      return upper ? ir::max(term(g.arg(id)) - 1, 0) : index(0);
    });
  }

  constexpr Term panels_fit(const List<Staged>& all, const Interior& guesses,
                            const Ids& bounded = {}) {
    Term fit(b, b.truth(true));
    for (const Staged& staged : all)
      if (!bounded.contains(staged.step())) fit = fit & is_usable(staged, guesses);
    return fit;
  }

 private:
  constexpr void enter(Id outer, Id lanes, const Variance& differences) {
    variance = &differences;
    lanes_loop = lanes;
    steady_below = outer;
    changing = written_in(g, outer);
  }

  constexpr void leave() {
    masks = {none};
    panels = {};
    parts = {};
    may_jam = false;
    interior = nullptr;
    variance = nullptr;
  }

  constexpr Term packs_in(Term count, int packs) {
    return count >> std::countr_zero(static_cast<unsigned>(packs * machine.lanes));
  }
  constexpr Term blocks_in(Term count, int packs, const List<Staged>& staged) {
    return select(panels_fit(staged, *interior), packs_in(count, packs), 0);
  }

  // How many blocks from `start` on the guesses hold for. Usually that is all, or all but the last.
  constexpr Term confirmed_blocks(Span span, Term start, Term end, int packs,
                                  const List<Staged>& staged) {
    const auto hold_for = [&](Term blocks) {
      const Term width = span.outer == span.inner ? index(1) : term(g.arg(span.inner));
      return confirm(*interior, span.outer, start / width,
                     (start + blocks * (packs * machine.lanes) - 1) / width);
    };
    const Id blocks = variable(blocks_in(end - start, packs, staged), false);
    const Id searching = variable((get(blocks) > 0) & hold_for(index(1)), false);
    set(blocks, select(get(searching), get(blocks), 0));
    const Term attempt(b, b.open(Op::Loop, {b.index(largest_size), searching}));
    const Term tried = get(blocks);
    const Term wrong = !hold_for(tried);
    set(blocks, select(wrong, select(equal(attempt, 0), tried - 1, tried >> 1), tried));
    set(searching, wrong);
    b.close();
    return get(blocks);
  }

  constexpr void run_blocks(Span span, Id at, Term count, int packs, const List<Staged>& all) {
    const Id loop = span.inner;
    const int width = packs * machine.lanes;
    when(count > 0, [&] {
      for (const Staged& staged : all) reserve_panel(staged, height_of(staged), packs);
      const Term first = get(at);
      const Term start = first + Term(b, b.open(Op::Loop, {count})) * width;
      for (const Panel& panel : panels)
        if (!writes(panel)) transfer(panel, {loop, start, b.index(width)});
      masks = Ids(packs);
      valid_lanes = none;
      define(loop, packs,
             [&](int copy) { return Lifted{start + copy * machine.lanes, b.index(1)}; });
      lower_span(span);
      for (const Panel& panel : panels)
        if (writes(panel)) transfer(panel, {loop, start, b.index(width)});
      b.close();
      set(at, first + count * width);
      panels = {};
    });
  }

  // In the interior of a flat nest, the inner index alone runs on, past the end of the first row.
  constexpr void lower_span(Span span) {
    if (span.outer != span.inner && interior) {
      bind(span.outer, {index(0)});
    } else if (span.outer != span.inner) {
      const Term position = term(span.inner);
      const Term row = position / term(g.arg(span.inner));
      bind(span.outer, {row});
      bind(span.inner, {position - row * term(g.arg(span.inner))});
    }
    lower_iteration(span.outer, span.inner);
  }

  constexpr void lower_iteration(Id rows, Id lanes) {
    for (Id id = g[rows].child; rows != lanes && id != lanes; id = g[id].next) lower(id);
    if (!cut.loop) return lower_children(lanes);
    Id id = g[lanes].child;
    for (; id <= cut.loop; id = g[id].next) lower(id);
    const Term finishing(b, cut.finishing);
    when(!finishing, [&] {
      each_partial(rows, lanes, Term(b, cut.part),
                   [&](Op, Id sum, const Cells& at, Id mask) { write(at, get(sum), mask); });
    });
    when(finishing, [&] {
      each_partial(rows, lanes, Term(b, b.open(Op::Loop, {cut.parts})),
                   [&](Op op, Id sum, const Cells& at, Id mask) {
                     set(sum,
                         binary(b, op, get(sum), cast(b, b.type(sum), read(at, mask, Op::Impure))));
                   });
      b.close();
      for (; id; id = g[id].next) lower(id);
    });
  }

  // Calls `visit(monoid, variable, cells, mask)` for each total of the split reduction.
  template <class F>
  constexpr void each_partial(Id rows, Id lanes, Term part, const F& visit) {
    const Term width = term(g.arg(lanes));
    const Term bytes = (rows == lanes ? width : width * term(g.arg(rows))) * 8;
    Term table = Term(b, cut.partials) + part * bytes;
    for (const Id fold : members(g, cut.loop, Op::Fold))
      for (int k = 0; k < g.fields(fold); ++k, table = table + Term(b, cut.parts) * bytes)
        for (int copy = 0; copy < copies(); ++copy) {
          const Id sum = accumulator(fold).variables[copy * g.fields(fold) + k];
          const Type type = stored_type(b.type(sum));
          const Term row =
              table + (rows == lanes ? index(0) : term(rows, copy) * width * size_of(type));
          const Id address = index_arithmetic(
              Op::Add, row,
              index_arithmetic(Op::Mul, lifted(lanes, copy).base, b.index(size_of(type))));
          visit(monoid_of(g, g.arg(fold), k), sum, Cells{type, address, b.index(1), none, false},
                masks[copy]);
        }
  }
};

}  // namespace weft::cpu
