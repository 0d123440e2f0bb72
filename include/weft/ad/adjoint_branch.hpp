#pragma once

#include <weft/ad/sweep.hpp>

namespace weft::ad {

/// The array that `array` is an update of, through any number of writes, branches and loops; or
/// itself.
constexpr Id origin_of(const Graph& g, Id array) {
  switch (g.op(array)) {
    case Op::InPlace: return origin_of(g, g.arg(array));
    case Op::Closed: return origin_of(g, g.arg(g.arg(array), 1 + static_cast<int>(g[array].imm)));
    case Op::Final: {
      const Id state = g.arg(array);
      return origin_of(g, g.arg(state, 1)) == state ? origin_of(g, g.arg(state)) : array;
    }
    case Op::Merge: {
      const Id first = origin_of(g, g.arg(array, 2));
      return first == origin_of(g, g.arg(array, 3)) ? first : array;
    }
    default: return array;
  }
}

/// The adjoint of a branch tests the same condition, and pulls only the side that ran.
template <>
struct Adjoint<Op::When> {
  static constexpr void pull(Sweep& s, Id when) {
    const Graph& g = s.from;
    Builder& b = s.to;
    const Id first = s.round.outputs.first_side(when);
    const Id second = s.round.outputs.second_side(when);
    // Both sides are pulled at the second, since it may use nodes that stand between the two.
    if (second && when != second) return;

    Ids merges;
    Ids adjoints;
    for (const Id output : s.round.outputs.of(when))
      if (const Id d = s.take(output)) {
        merges.push(output);
        adjoints.push(d);
      }
    Ids used = s.captured_by(first);
    if (second)
      for (const Id id : s.captured_by(second)) used.push_new(id);
    Ids threaded;
    Ids others;
    for (const Id id : used) (is_threaded(s, id, merges) ? threaded : others).push(id);
    Sweep::Boundary captured(s, others);

    const Ids tests{s.mapped(first), unary(b, Op::Not, s.mapped(first))};
    Ids sides(2);
    List<Ids> values(2);
    List<Ids> bags(2);
    for (int k = 0; k < 2; ++k) {
      sides[k] = b.open(Op::When, {tests[k]});
      if (const Id side = k == 0 ? first : second) {
        s.recompute(side);
        for (int j = 0; j < merges.size(); ++j) s.add(s.delivered(merges[j], side), adjoints[j]);
        s.pull_contents(side);
      }
      values[k] = captured.take_sums();
      for (const Id array : threaded) values[k].push(s.take_or_zero(array));
      bags[k] = captured.take_bags();
      b.close();
    }

    const Ids receivers = captured.scalars + threaded;
    Ids merged(receivers.size());
    for (int j = 0; j < merged.size(); ++j) {
      if (!values[0][j] && !values[1][j]) continue;
      const Type type = g.type(receivers[j]);
      const auto value = [&](int k) { return values[k][j] ? values[k][j] : b.constant(type, 0); };
      merged[j] = shaped(b, Op::Merge, type, s.images(g.shape(receivers[j])),
                         sides + Ids{value(0), value(1)});
    }
    for (int k = 0; k < 2; ++k) captured.deliver(sides[k], bags[k]);
    captured.leave({});
    for (int j = 0; j < merged.size(); ++j) s.add(receivers[j], merged[j]);
  }

 private:
  // An array that both sides update or pass on takes over the adjoint of the result. Adding one
  // adjoint to the other would cost the whole array.
  static constexpr bool is_threaded(const Sweep& s, Id array, const Ids& merges) {
    if (s.from.rank(array) == 0 || !s.is_untouched(array)) return false;
    for (const Id merge : merges)
      if (origin_of(s.from, merge) == origin_of(s.from, array)) return true;
    return false;
  }
};

}  // namespace weft::ad
