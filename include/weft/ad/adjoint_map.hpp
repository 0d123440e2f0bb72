#pragma once

#include <weft/ad/adjoint_fold.hpp>

namespace weft::ad {

/// The adjoint of a parallel loop is a parallel loop that runs each iteration again and pulls it.
/// The scalars that it captures sum what they get, and the arrays accumulate it.
template <>
struct Adjoint<Op::For> {
  using Fold = Adjoint<Op::Fold>;

  static constexpr void pull(Sweep& s, Id loop) {
    const Graph& g = s.from;
    List<Fold> folds;
    for (const Id node : members(g, loop, Op::Fold))
      if (Fold fold(s, node); !fold.is_zero()) folds.push(fold);
    Ids rows;
    Ids adjoints;
    bool writes = false;
    for (const Id output : s.round.outputs.of(loop)) {
      writes |= g.op(output) == Op::Each && s.active[output];
      if (const Id d = s.take(output)) {
        rows.push(g.arg(output, 1));
        adjoints.push(d);
      }
    }
    if (rows.empty() && !writes && folds.size() == 1 && folds[0].picks_one()) {
      pull_winner(s, loop, folds[0]);
    } else if (!rows.empty() || writes || !folds.empty()) {
      for (Fold& fold : folds) fold.prepare();
      pull_iterations(s, loop, Calls([&](const Ids& i) {
                        for (int k = 0; k < rows.size(); ++k)
                          s.add(rows[k], element(s.to, adjoints[k], i));
                        for (Fold& fold : folds) fold.pull_step(i[0]);
                        return Ids{};
                      }));
    }
    for (Fold& fold : folds) fold.pull_inits();
  }

 private:
  static constexpr void pull_iterations(Sweep& s, Id loop, const Callback& start) {
    Builder& b = s.to;
    Sweep::Boundary captured(s, s.captured_by(loop));
    const Id i = s.image[loop] = b.open(Op::For, {s.mapped(loop)});
    s.recompute(loop);
    start({i});
    s.pull_contents(loop);
    Ids sums = captured.take_sums();
    for (Id& sum : sums)
      if (sum) sum = b.make({Op::Fold}, {s.plus(b.type(sum)), b.constant(b.type(sum), 0), sum});
    b.close();
    for (Id& sum : sums)
      if (sum) sum = b.make({Op::Total, b.type(b.arg(sum, 1))}, {sum});
    captured.deliver(i, captured.take_bags());
    captured.leave(sums);
  }

  // Only one iteration of a minimum or a maximum has an adjoint.
  static constexpr void pull_winner(Sweep& s, Id loop, Fold& fold) {
    Builder& b = s.to;
    const Term winner(b, fold.find_winner());
    const Term found = winner < Term(b, s.mapped(loop));
    const Id not_found = !found;
    Sweep::Boundary captured(s, s.captured_by(loop));
    const Id some = b.open(Op::When, {found});
    s.image[loop] = winner;
    s.recompute(loop);
    fold.pull_winner();
    s.pull_contents(loop);
    b.close();
    const Id other = b.open(Op::When, {not_found});
    b.close();
    Ids sums = captured.take_sums();
    for (Id& sum : sums)
      if (sum)
        sum = b.make({Op::Merge, b.type(sum)}, {some, other, sum, b.constant(b.type(sum), 0)});
    captured.deliver(some, captured.take_bags());
    captured.leave(sums);
  }
};

}  // namespace weft::ad
