#pragma once

#include <weft/ad/checkpoints.hpp>

namespace weft::ad {

/// The adjoint of a sequential loop restores each step, last first, runs it again and pulls it. It
/// carries the adjoints of the state and of the scalars that the body captures.
template <>
struct Adjoint<Op::Loop> {
  static constexpr void pull(Sweep& s, Id loop, const Checkpoints& saved) {
    const Graph& g = s.from;
    Builder& b = s.to;
    Ids carried;
    Ids inits;
    for (int k = 0; k < saved.states.size(); ++k) {
      if (!s.active[saved.states[k]]) continue;
      Id d = none;
      for (const Id output : s.round.outputs.of(loop))
        if (g.op(output) == Op::Final && g.arg(output) == saved.states[k])
          d = add_arrays(b, d, s.take(output));
      carried.push(saved.states[k]);
      inits.push(d ? d : zeros_like(b, saved.finals[k]));
    }
    Sweep::Boundary captured(s, s.captured_by(loop));
    for (const Id x : captured.scalars) inits.push(b.constant(g.type(x), 0));

    const Ids undone = saved.undone(saved.states);
    Id back = none;
    Ids bags;
    const Ids results = iterate(
        b, saved.steps, inits + saved.undone(saved.finals), Calls([&](const Ids& in) {
          back = in[0];
          const Id step = s.image[loop] = Term(b, saved.steps) - 1 - Term(b, back);
          saved.restore(step, in.drop(1 + inits.size()));
          s.recompute(loop);
          for (int k = 0; k < captured.scalars.size(); ++k)
            s.add(captured.scalars[k], in[1 + carried.size() + k]);
          for (int k = 0; k < carried.size(); ++k) s.add(g.arg(carried[k], 1), in[1 + k]);
          s.pull_contents(loop);
          Ids next;
          for (int k = 0; k < carried.size(); ++k) {
            const Id d = s.take_or_zero(carried[k]);
            next.push(saved.is_resized(carried[k]) ? d : with_shape(b, d, b.shape(in[1 + k])));
          }
          bags = captured.take_bags();
          return next + captured.take_sums() + s.images(undone);
        }));
    // An array that is back as it was takes the place of the one that an outer loop handed in.
    for (int k = 0; k < undone.size(); ++k)
      if (const Id init = g.arg(undone[k]);
          g.op(init) == Op::State && g[init].region == g[loop].region)
        s.image[init] = results[inits.size() + k];
    captured.deliver(back, bags);
    captured.leave(results.slice(carried.size(), captured.scalars.size()));
    for (int k = 0; k < carried.size(); ++k) s.add(g.arg(carried[k]), results[k]);
  }
};

}  // namespace weft::ad
