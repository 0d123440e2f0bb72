#pragma once

#include <weft/cpu/buffers.hpp>
#include <weft/cpu/ragged.hpp>

namespace weft::cpu {

/// A layer of lowering: the reads and writes that are staged.
class Panels : public Buffers {
 public:
  using Buffers::Buffers;

 protected:
  constexpr ~Panels() = default;

  /// Some iterations of a loop.
  struct Part {
    Id loop = none;
    Id first = none;
    Id count = none;
  };

  struct Panel {
    Staged staged;
    Id address;
    int packs;
  };

  /// The iterations of an inner loop that run now.
  constexpr Part part_of(Id loop) {
    for (const Part& part : parts)
      if (part.loop == loop) return part;
    return {loop, b.index(0), value(g.arg(loop))};
  }

  constexpr Id height_of(const Staged& staged) {
    if (!staged.step()) return b.index(staged.fields);
    return Term(b, part_of(staged.step()).count) *
           (staged.outer() ? term(g.arg(staged.outer())) : index(1));
  }

  /// Whether a panel is used at all and is not too high, and the rows of a matrix in it follow one
  /// another in memory.
  constexpr Term is_usable(const Staged& staged, const Interior& guesses) {
    Term fits = Term(b, height_of(staged)) <= tuning::longest_panel;
    for (Id loop = g[staged.first()].region; !guesses.is_fixed(loop); loop = g[loop].region)
      fits = fits & (term(g.arg(loop)) > 0);
    if (!staged.outer()) return fits;
    const auto offset = [&](Id moved, Term by) {
      return affine_value(guesses, g.arg(staged.first(), 1),
                          [&](Id loop) { return loop == moved ? by : index(0); });
    };
    return fits & equal(offset(staged.outer(), index(1)),
                        offset(staged.step(), term(g.arg(staged.step()))));
  }

  constexpr void reserve_panel(const Staged& staged, Id height, int packs) {
    // One that is written has as much room again, to put its cells in order.
    const int width = packs * machine.lanes * (g.op(staged.first()) == Op::Store ? 2 : 1);
    const Id address = reserve(slots++, g.type(g.arg(staged.first())), {height, b.index(width)});
    panels.push({staged, address, packs});
  }

  constexpr bool writes(const Panel& panel) const {
    return g.op(panel.staged.first()) == Op::Store;
  }

  /// Copies a panel from or to its buffer, for some iterations of the loop that has the lanes.
  constexpr void transfer(const Panel& panel, const Part& lanes) {
    const Staged& staged = panel.staged;
    const auto offset_at = [&](int member, Id moved) {
      return affine_value(*interior, g.arg(staged.members[member].access, 1), [&](Id loop) {
        return Term(b, (loop == lanes.loop ? lanes : part_of(loop)).first) +
               (loop == moved ? 1 : 0);
      });
    };
    const Term first = offset_at(0, none);
    const Term across = offset_at(0, lanes.loop) - first;
    const Term along = offset_at(staged.step() ? 0 : 1, staged.step()) - first;
    const Term height(b, height_of(staged));
    const Id node = g.arg(staged.first());
    const int bytes = size_of(g.type(node));
    const bool downwards = staged.step() && staged.step() < lanes.loop;
    pass_all({panel.address, current(buffer(node).address) + first * bytes, across, along,
              lanes.count, b.index(panel.packs * machine.lanes), height,
              writes(panel) ? is_streamed(staged.first())
              : downwards   ? along * height
                            : across * Term(b, lanes.count)});
    effect(writes(panel) ? Code::Unstage : Code::Stage,
           {b.constant(integer_type(bytes, false), 0)});
  }

  /// Gives each ragged gather in `rows` a window, which starts empty.
  constexpr void open_windows(Id rows) {
    for (const RaggedGather& gather : RaggedGathers::of(g, rows))
      windows_.push({gather, reserve(slots++, g.type(gather.load), {b.index(tuning::window)}),
                     variable(index(largest_size), false)});
  }

  constexpr bool has_window(Id row) const {
    for (const Window& window : windows_)
      if (window.gather.row == row) return true;
    return false;
  }

  /// Makes the windows cover a row.
  constexpr void move_windows(Id row) {
    for (const Window& window : windows_) {
      if (window.gather.row != row) continue;
      const Term start = term(window.gather.start);
      const Buffer table = buffer(g.arg(window.gather.load));
      const Buffer indices = buffer(window.gather.indices);
      const Type index_type = g.type(indices.node);
      when(!within(start - get(window.first), tuning::window + 1 - term(g.arg(row))), [&] {
        set(window.first, start);
        pass_all({window.address, current(table.address), current(table.length),
                  current(indices.address) + start * size_of(index_type),
                  ir::min(current(indices.length) - start, tuning::window)});
        effect(Code::FillWindow, {b.constant(integer_type(size_of(g.type(table.node)), false), 0),
                                  b.constant(index_type, 0)});
      });
    }
  }

  /// Lowers a Load or a Store, if it has a panel or a window.
  constexpr bool lower_staged(Id id) {
    for (const Window& window : windows_) {
      if (window.gather.load != id || !interior) continue;
      define(id, copies(), [&](int copy) {
        const Type type = stored_type(g.type(id));
        const Term cell = Term(b, lifted(window.gather.position, copy).base) - get(window.first);
        return cast(
            b, g.type(id),
            read({type, Term(b, window.address) + cell * size_of(type), b.index(1), none, false},
                 masks[copy], Op::Impure));
      });
      return true;
    }
    for (const Panel& panel : panels)
      for (const Staged::Member& member : panel.staged.members) {
        if (member.access != id) continue;
        if (!writes(panel))
          define(id, copies(), [&](int copy) {
            return cast(b, g.type(id), read(row_of(panel, member, copy), none, Op::Impure));
          });
        for (int copy = 0; copy < copies() && writes(panel); ++copy)
          write(row_of(panel, member, copy), value(g.arg(id, 2), copy), none);
        return true;
      }
    return false;
  }

  List<Panel> panels;
  List<Part> parts;  ///< Of the inner loops that do not run whole.

 private:
  struct Window {
    RaggedGather gather;
    Id address;
    Id first;  // A variable: the position of its first cell.
  };

  constexpr Cells row_of(const Panel& panel, const Staged::Member& member, int copy) {
    const Type stored = g.type(g.arg(member.access));
    const int pack_bytes = machine.lanes * size_of(stored);
    Term row = member.step ? term(member.step, copy) - Term(b, part_of(member.step).first)
                           : index(member.field);
    if (member.outer) row = row + term(member.outer, copy) * term(g.arg(member.step));
    const Id address =
        Term(b, panel.address) + row * (panel.packs * pack_bytes) + copy % panel.packs * pack_bytes;
    return {stored_type(stored), address, b.index(1), none, false};
  }

  List<Window> windows_;
};

}  // namespace weft::cpu
