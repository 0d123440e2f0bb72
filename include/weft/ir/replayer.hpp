#pragma once

#include <weft/ir/rewriter.hpp>
#include <weft/ir/uses.hpp>
#include <weft/ir/writes.hpp>

namespace weft::ir {

/// The Writes in a bag.
constexpr Ids writes_in(const Graph& g, Id bag) {
  if (g.op(bag) == Op::Write) return {bag};
  Ids found;
  for (const Id part : g.args(bag, g.op(bag) == Op::Each ? 1 : 0)) found.append(writes_in(g, part));
  return found;
}

/// The indices of a Write.
constexpr Ids cell_of(const Graph& g, Id write) {
  return g.args(write, 1 + g.fields(g.arg(write)));
}

/// A rewriter that can copy a part of its graph again, with changes.
class Replayer : public Rewriter {
 public:
  using Rewriter::from;
  using Rewriter::image;
  using Rewriter::images;
  using Rewriter::mapped;
  using Rewriter::replay;
  using Rewriter::to;

  /// Replays the nodes of a region into the open one. Its parameters and state must have images.
  constexpr void replay_contents(Id region) {
    for (Id id = from.nodes[region].child; id; id = from.nodes[id].next)
      if (!is_bound(id)) replay(id);
  }

  /// A new For, Loop or When like `region`, over `operand`, that holds what `body` records.
  template <class F>
  constexpr Id replay_region(Id region, Id operand, const F& body) {
    const Id made = image[region] = to.open(from.op(region), {operand});
    const Ids states = members(from, region, Op::State);
    for (const Id state : states) replay(state);
    body();
    if (!states.empty()) tie_states(region);
    to.close();
    return made;
  }
  template <class F>
  constexpr Id replay_region(Id region, const F& body) {
    const Id made = replay_region(region, mapped(region), body);
    if (from.arity(region) > 1) to.set_args(made, images(from.args(region)));
    return made;
  }

  /// A bag like `bag`, with what `substitute` records in place of each Write.
  template <class F>
  constexpr Id replay_bag(Id bag, const F& substitute) {
    if (from.op(bag) == Op::Write) return substitute(bag);
    Ids parts;
    if (from.op(bag) == Op::Join) {
      for (const Id part : from.args(bag)) parts.push(replay_bag(part, substitute));
      return join(to, parts);
    }
    const Id region = replay_region(from.arg(bag), [&] {
      replay_contents(from.arg(bag));
      parts.push(replay_bag(from.arg(bag, 1), substitute));
    });
    return parts[0] ? to.make({Op::Each}, {region, parts[0]}) : none;
  }

  /// The same writes as `bag`, aimed at another accumulator.
  constexpr Id redirect(Id bag, Id open) {
    return replay_bag(
        bag, [&](Id w) { return to.make({Op::Write}, Ids{open} + images(from.args(w, 1))); });
  }

 protected:
  using Rewriter::Rewriter;
  constexpr ~Replayer() = default;

  constexpr bool is_bound(Id id) const {
    return from.nodes[id].op == Op::State || from.nodes[id].op == Op::Param;
  }

  /// Copies a node, leaving out of bags the writes that have no image.
  constexpr Id copy_remaining(Id id) {
    const Op op = from.nodes[id].op;
    if (op == Op::Join) return join(to, images(from.args(id)));
    if (op == Op::Each && !mapped(id, 1)) return none;
    return copy(id);
  }
};

}  // namespace weft::ir
