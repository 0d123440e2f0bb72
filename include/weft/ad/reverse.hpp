#pragma once

#include <weft/ad/adjoint_loop.hpp>
#include <weft/ad/adjoint_map.hpp>
#include <weft/ad/adjoint_writes.hpp>

namespace weft::ad {

/// Reverse mode, with no tape: on the way back each region runs again, and then its nodes are
/// pulled, last first. What a rule does not read is dead code, so a perfect nest runs nothing
/// again.
class Reverse final : public Sweep {
 public:
  constexpr Reverse(const Round& current, const Ids& copied, Id vjp)
      : Sweep(current, copied, current.graph.arg(vjp)),
        vjp_(vjp),
        seeds_(seeds_of(from, from.arg(vjp))),
        always_pulled_(active.always_pulled()) {}

  /// The adjoints of the parameters.
  constexpr Ids run() {
    const Ids steps = steps_of(from, from.arg(vjp_));
    // A copy of the function that saves its loops' states can take the place of the first.
    bool has_loop = false;
    for (const Id id : steps) has_loop |= from.op(id) == Op::Loop && active[id];
    for (const Id id : steps)
      if (has_loop && from[id].region == from[vjp_].region) recompute_node(id);

    const Ids results = results_of(from, from.arg(vjp_));
    for (int k = 0; k < results.size(); ++k) add(results[k], mapped(vjp_, 1 + k));
    pull_all(steps);
    Ids adjoints = seeds_;
    for (Id& seed : adjoints) seed = take_or_zero(seed);
    return adjoints;
  }

 private:
  // Running a region again must not use up an array that pulling it reads.
  constexpr Id rewrite(Id id) override {
    return from.nodes[id].op == Op::InPlace ? mapped(id) : Sweep::rewrite(id);
  }

  constexpr void recompute(Id region) override {
    for (Id id = from.nodes[region].child; id; id = from.nodes[id].next)
      if (!is_bound(id)) recompute_node(id);
  }

  constexpr void recompute_node(Id id) {
    if (from.nodes[id].op != Op::Loop || !active[id]) return replay(id);
    Checkpoints saved(*this, id);
    if (!loops_.contains(id)) {
      loops_.push(id);
      checkpoints_.push({});
    }
    checkpoints_[loops_.find(id)] = static_cast<Checkpoints&&>(saved);
  }

  constexpr void pull(Id id) override {
    const Op op = from.nodes[id].op;
    if (is_scalar_op(op)) return pull_scalar(id);
    switch (op) {
      case Op::For: return Adjoint<Op::For>::pull(*this, id);
      case Op::When: return Adjoint<Op::When>::pull(*this, id);
      case Op::Open: return Adjoint<Op::Open>::pull(*this, id);
      case Op::Write: return Adjoint<Op::Write>::pull(*this, id);
      case Op::Closed: return Adjoint<Op::Closed>::pull(*this, id);
      case Op::Filter: return Adjoint<Op::Filter>::pull(*this, id);
      case Op::Loop:
        if (!loops_.contains(id)) recompute_node(id);
        return Adjoint<Op::Loop>::pull(*this, id, Checkpoints(checkpoints_[loops_.find(id)]));
      case Op::Index: return add(from.arg(id), take(id), images(from.args(id, 1)));
      case Op::Table: return pull_table(id);
      case Op::Check: return pull_check(id);
      case Op::Custom: return pull_custom(id);
      case Op::Seed:
      case Op::InPlace: return seeds_.contains(id) ? void() : add(from.arg(id), take(id));
      default: return;  // Its region, its Custom or the caller takes its adjoint.
    }
  }

  constexpr void pull_scalar(Id id) {
    const Id d = take(id);
    for (int k = 0; d && k < from.arity(id); ++k) {
      const Id x = from.arg(id, k);
      if (!active[x] || is_flat(from.op(id), k)) continue;
      const Term share(to, chain(to, from, image, id, k, d, from.type(x)));
      add(x, may_be_unchosen(id, k) ? unless_zero(id, Term(to, d), share) : share);
    }
  }

  constexpr bool may_be_unchosen(Id id, int k) const {
    if (always_pulled_[id] || has_finite_slope(from.op(id))) return false;
    return from.op(id) != Op::Mul || from.op(from.arg(id, 1 - k)) != Op::Const;
  }

  // The side that a select does not choose has the adjoint 0, which an infinite slope must not turn
  // into NaN. A term of a product of matrices is skipped, which takes only a mask; but not if it
  // will be differentiated again, since a zero still has a slope.
  constexpr Term unless_zero(Id id, Term d, Term share) const {
    const bool term = from.op(id) == Op::Mul && from.op(*round.users.of(id).begin()) == Op::Fold;
    if (term && round.last) return select(unequal(d, 0), share, -0.0);
    return select(equal(d, 0) & unequal(share, share), 0, share);
  }

  constexpr void pull_table(Id id) {
    const Id d = take(id);
    for (int k = 0; d && k < from.arity(id); ++k) add(from.arg(id, k), element(to, d, to.index(k)));
  }

  // The adjoint goes through the check too, which then fails even if the result is not used.
  constexpr void pull_check(Id id) {
    Ids inputs = images(from.args(id));
    inputs[1] = take(id);
    if (inputs[1]) add(from.arg(id, 1), remake(to, kind_of(from[id]), inputs));
  }

  constexpr void pull_custom(Id id) {
    const CustomRule rule(from, id);
    const Ids seeds = seeds_of(from, rule.pullback);
    Ids adjoints(seeds.size());
    for (const Id part : round.users.of(id))
      adjoints[static_cast<int>(from[part].imm)] = take(part);
    for (const Id step : steps_of(from, rule.pullback)) {
      const int k = seeds.find(step);
      if (k < 0)
        replay(step);
      else
        image[step] = adjoints[k] ? adjoints[k] : zeros_like(to, image[rule.results[k]]);
    }
    const Ids shares = images(results_of(from, rule.pullback));
    for (int k = 0; k < shares.size(); ++k) add(rule.arguments[k], shares[k]);
    // What the function captures has no rule, and is differentiated as usual.
    for (int k = 0; k < adjoints.size(); ++k) add(rule.results[k], adjoints[k]);
  }

  Id vjp_;
  Ids seeds_;
  List<bool> always_pulled_;
  Ids loops_;
  List<Checkpoints> checkpoints_;
};

}  // namespace weft::ad
