#pragma once

#include <weft/ir/replayer.hpp>

namespace weft::passes {

using namespace ir;

constexpr bool is_adjoint_write(const Graph& g, Id id) {
  return g.nodes[id].op == Op::Write && g.has(g.arg(id), flag::adjoint);
}

constexpr bool is_zeros(const Graph& g, Id array) {
  while (g.op(array) == Op::Collect) array = g.arg(array, 1);
  return g.is_const(array, 0);
}

/// Turns a nest that adds once to every cell of an accumulator into a map, which fuses and needs no
/// zeros to start from. A stencil counts, whose cells are shifted. The nest stays where it is, so
/// it still shares work with its neighbours.
class CollectWrites final : Replayer {
 public:
  constexpr CollectWrites(const Graph& source, Builder& target)
      : Replayer(source, target), covers_(source.size), rows_(source.size) {
    for (Id id = 1; id < from.size; ++id) {
      if (from.nodes[id].op == Op::Assert && equality_in(id)) equalities_.push(id);
      if (is_adjoint_write(from, id)) covers_[id] = covers_every_cell(id);
    }
  }
  using Replayer::run;

 private:
  // A loop of a Write's nest, whose index plus `shifts` addresses `axis`.
  struct Axis {
    Id loop = none;
    int axis = 0;
    Ids shifts;
  };

  constexpr Id unshifted(Id index, Id top, Ids& shifts) const {
    if (from.op(index) == Op::Check && from.op(from[index].region) == Op::When)
      return unshifted(from.arg(index, 1), top, shifts);
    if (from.op(index) != Op::Add || from.arg(index, 1) >= top) return index;
    shifts.push(from.arg(index, 1));
    return unshifted(from.arg(index), top, shifts);
  }

  // The loops between a Write and its accumulator, outermost first, if each has an axis to itself.
  // Branches may stand inside them all, and only there may an index be checked.
  constexpr List<Axis> axes_of(Id write) const {
    const Ids cell = cell_of(from, write);
    Id region = from[write].region;
    const Id home = from[from.arg(write)].region;
    while (region != home && from.op(region) == Op::When) region = from[region].region;
    Ids nest;
    for (; region != home; region = from[region].region) nest = Ids{region} + nest;
    List<Axis> axes;
    for (const Id loop : nest) {
      if (from.op(loop) != Op::For || from.within(from.arg(loop), nest[0])) return {};
      for (int axis = 0; axis < cell.size(); ++axis) {
        Ids shifts;
        if (unshifted(cell[axis], nest[0], shifts) == loop) axes.push({loop, axis, shifts});
      }
      if (axes.size() != nest.find(loop) + 1) return {};
    }
    return axes;
  }

  constexpr bool covers_every_cell(Id write) {
    const Id open = from.arg(write);
    const List<Axis> axes = axes_of(write);
    if (axes.size() != from.rank(from.arg(open, 1))) return false;
    Ids proof;
    for (const Axis& a : axes)
      if (!are_equal(from.arg(a.loop), from.extent(from.arg(open, 1), a.axis), open, proof))
        return false;
    for (const Id check : proof)
      if (!lapses_only_if_empty(check, from.arg(open, 1))) relied_on_.push(check);
    return true;
  }

  // What an Assert says, apart from "or the loops around it are empty".
  constexpr Id equality_in(Id check) const {
    const Id ok = from.op(from.arg(check)) == Op::Or ? from.arg(from.arg(check)) : from.arg(check);
    return from.op(ok) == Op::Eq && from.arity(check) > 3 ? ok : none;
  }

  // Whether an Assert holds whenever `array` has cells.
  constexpr bool lapses_only_if_empty(Id check, Id array) const {
    const Id ok = from.arg(check);
    if (from.op(ok) != Op::Or || from.op(from.arg(ok, 1)) != Op::Not) return false;
    for (Ids reached{from.arg(from.arg(ok, 1))}; !reached.empty();) {
      const Id part = reached.pop();
      if (from.op(part) == Op::And)
        reached.append(from.args(part));
      else if (from.op(part) != Op::Lt || !from.shape(array).contains(from.arg(part, 1)))
        return false;
    }
    return true;
  }

  // Adds to `proof` the checks, in force at `place`, by which two sizes are equal.
  constexpr bool are_equal(Id x, Id y, Id place, Ids& proof, Ids tried = {}) const {
    if (x == y) return true;
    for (const Id check : equalities_) {
      const Ids sides = from.args(equality_in(check));
      if (!sides.contains(x) || tried.contains(check) || !from.within(place, from[check].region))
        continue;
      tried.push(check);
      if (!are_equal(sides[sides[0] == x ? 1 : 0], y, place, proof, tried)) continue;
      proof.push(check);
      return true;
    }
    return false;
  }

  constexpr Id rewrite(Id id) override {
    switch (from.nodes[id].op) {
      case Op::Write:
        if (!covers_[id]) return copy(id);
        rows_[id] = mapped(id, 1);
        return none;
      case Op::Each:
        for (const Id write : writes_in(from, id))
          if (covers_[write]) rows_[write] = deliver(from.arg(id), rows_[write]);
        return copy_remaining(id);
      case Op::Closed: return close(id);
      case Op::Assert:
        if (!relied_on_.contains(id)) return copy(id);
        return remake(to, kind_of(from[id]), images(Ids{equality_in(id)} + from.args(id, 1)));
      default: return copy_remaining(id);
    }
  }

  // The parts of a bag that hold a Write which stays, if none of them holds a loop.
  constexpr bool find_stragglers(Id bag, Ids& found) const {
    if (!image[bag]) return true;
    if (from.op(bag) != Op::Join) {
      found.push(bag);
      return from.op(bag) == Op::Write ||
             (from.op(from.arg(bag)) == Op::When && !holds_loop(from, from.arg(bag)));
    }
    for (const Id part : from.args(bag))
      if (!find_stragglers(part, found)) return false;
    return true;
  }

  constexpr Id close(Id id) {
    const Id open = from.arg(id);
    Ids writes;
    for (const Id write : writes_in(from, from.arg(id, 1)))
      if (covers_[write]) writes.push(write);
    if (writes.empty()) return copy(id);

    // A few single writes are better made on the sum than on zeros that it then has to read.
    Ids stragglers;
    if (!find_stragglers(from.arg(id, 1), stragglers)) return sum(copy(id), writes);
    const Id total = sum(mapped(open, 1), writes);
    if (stragglers.empty()) return total;
    const Id reopened = to.make(kind_of(from[open]), {mapped(open), total});
    for (Id& bag : stragglers) bag = redirect(bag, reopened);
    return closed(to, reopened, join(to, stragglers))[0];
  }

  // What `value` delivers from a region: an array of a loop's, or zero if a branch is not taken.
  constexpr Id deliver(Id region, Id value) {
    if (from.op(region) == Op::For) return collect(to, image[region], {value}, to.shape(value))[0];
    const Id first = outputs_.first_side(region);
    Id& second = second_sides_[first];
    if (const Id given = outputs_.second_side(region)) second = image[given];
    if (!second) {
      second = to.open(Op::When, {unary(to, Op::Not, mapped(first))});
      to.close();
    }
    const Id zero = to.constant(to.type(value), 0);
    return to.make(
        {Op::Merge, to.type(value)},
        {image[first], second, region == first ? value : zero, region == first ? zero : value});
  }

  // What a Write adds to the cell `at`.
  constexpr Id term(Id write, const Ids& at) {
    Ids source;
    Term inside(to, to.truth(true));
    for (const Axis& a : axes_of(write)) {
      source.push(at[a.axis]);
      for (const Id shift : a.shifts)
        source.back() = binary(to, Op::Sub, source.back(), image[shift]);
      if (!a.shifts.empty())
        inside = inside & within(Term(to, source.back()), Term(to, mapped(a.loop)));
    }
    return either(
        to, inside, [&] { return element(to, rows_[write], source); },
        [&] { return to.constant(to.type(rows_[write]), 0); });
  }

  constexpr Id sum(Id base, const Ids& writes) {
    Ids loops;
    for (const Axis& a : axes_of(writes[0])) loops.push(a.loop);
    if (is_zeros(to, base) && writes.size() == 1 && loops == cell_of(from, writes[0]))
      return with_shape(to, rows_[writes[0]], to.shape(base));
    return ir::tabulate(to, to.shape(base), [&](const Ids& at) {
      Id total = is_zeros(to, base) ? none : element(to, base, at);
      for (const Id write : writes)
        total = total ? binary(to, Op::Add, total, term(write, at)) : term(write, at);
      return total;
    });
  }

  const Outputs outputs_ = Outputs(from);
  Ids second_sides_ = Ids(from.size);
  List<bool> covers_;
  Ids rows_;  // For a Write that covers every cell, what has been collected of its values.
  Ids equalities_;
  Ids relied_on_;  // These now hold for empty loops too.
};

constexpr bool has_adjoint_writes(const Graph& g) {
  for (Id id = 1; id < g.size; ++id)
    if (g.nodes[id].op == Op::Open && g.has(id, flag::adjoint)) return true;
  return false;
}

constexpr void collect_writes(const Graph& from, Builder& to) { CollectWrites(from, to).run(); }

}  // namespace weft::passes
