#pragma once

#include <weft/ad/sweep.hpp>

// The adjoints of indexed writes. Inside a derivative, the language records only accumulators that
// add or whose writes never meet, so these rules need know no others.
namespace weft::ad {

/// The adjoint of destination `field` after the writes, or `none`.
constexpr Id adjoint_after(const Sweep& s, Id open, int field) {
  for (const Id result : s.round.outputs.of(open))
    if (s.from[result].imm == field) return s.kept(result);
  return none;
}

template <>
struct Adjoint<Op::Closed> {
  static constexpr void pull(Sweep& s, Id result) { s.keep(result, s.take(result)); }
};

/// A value gets the adjoint of the cell that it went to.
template <>
struct Adjoint<Op::Write> {
  static constexpr void pull(Sweep& s, Id write) {
    const Id open = s.from.arg(write);
    for (int k = 0; k < s.from.fields(open); ++k)
      if (const Id after = adjoint_after(s, open, k))
        s.add(s.from.arg(write, 1 + k), element(s.to, after, s.images(cell_of(s.from, write))));
  }
};

/// A destination gets the result's adjoint, less the cells that were replaced.
template <>
struct Adjoint<Op::Open> {
  static constexpr void pull(Sweep& s, Id open) {
    const Graph& g = s.from;
    for (const Id result : s.round.outputs.of(open)) {
      const Id dest = g.arg(open, 1 + static_cast<int>(g[result].imm));
      const Id after = s.take(result);
      if (after && s.active[dest])
        s.add(dest, g.arg(open) ? after : cleared(s, after, g.arg(result, 1)));
    }
  }

 private:
  static constexpr Id cleared(Sweep& s, Id array, Id bag) {
    Builder& b = s.to;
    const Id open = b.make({Op::Open, Type::None, 0, flag::unique}, {none, array});
    return closed(b, open, s.replay_bag(bag, [&](Id w) {
      return write(b, open, {b.constant(b.type(array), 0)}, s.images(cell_of(s.from, w)));
    }))[0];
  }
};

/// A row that was kept gets the adjoint of the place that it went to.
template <>
struct Adjoint<Op::Filter> {
  static constexpr void pull(Sweep& s, Id filtered) {
    const Id d = s.take(filtered);
    if (!d) return;
    Builder& b = s.to;
    const Id flags = s.mapped(filtered, 1);
    const Calls count([&](const Ids& i) { return Ids{cast(b, Type::I64, element(b, flags, i))}; });
    const Id places = fold(b, b.extent(flags, 0), monoid(b, Op::Add, Type::I64), {b.index(0)},
                           count, Op::Before)[0];
    s.add(s.from.arg(filtered), ir::tabulate(b, b.shape(s.mapped(filtered)), [&](const Ids& at) {
            const Ids source = Ids{element(b, places, at[0])} + at.drop(1);
            return either(
                b, element(b, flags, at[0]), [&] { return element(b, d, source); },
                [&] { return b.constant(b.type(d), 0); });
          }));
  }
};

}  // namespace weft::ad
