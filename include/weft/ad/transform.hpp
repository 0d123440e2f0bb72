#pragma once

#include <weft/ad/activity.hpp>
#include <weft/ir/replayer.hpp>

namespace weft::ad {

/// What every part of one round of differentiation knows.
struct Round {
  const Graph& graph;
  Builder& builder;
  Users users;
  Outputs outputs;
  bool last;  ///< No derivative will be taken of what this round makes.
};

/// The operands of a Custom node: the pullback, the function's arguments, and its results.
struct CustomRule {
  Id pullback;
  Ids arguments;
  Ids results;

  constexpr CustomRule(const Graph& g, Id custom)
      : pullback(g.arg(custom)),
        arguments(g.args(custom, 1).slice(0, static_cast<int>(g[custom].imm))),
        results(g.args(custom, 1 + arguments.size())) {}
};

constexpr Id zeros(Builder& b, Type type, const Ids& shape) {
  return ir::replicate(b, shape, b.constant(type, 0));
}
constexpr Id zeros_like(Builder& b, Id x) { return zeros(b, b.type(x), b.shape(x)); }

/// The sum of two scalars or arrays of one shape. `none` stands for zero.
constexpr Id add_arrays(Builder& b, Id x, Id y) {
  if (!x || !y) return x ? x : y;
  return ir::tabulate(b, b.shape(x), [&](const Ids& at) {
    return binary(b, Op::Add, element(b, x, at), element(b, y, at));
  });
}

/// The base of both modes. The last round drops the marks that only derivatives read.
class Transform : public Replayer {
 public:
  const Round& round;

 protected:
  constexpr explicit Transform(const Round& current)
      : Replayer(current.graph, current.builder), round(current) {}
  constexpr ~Transform() = default;

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (!round.last || !is_derivative_mark(op)) return copy(id);
    if (op == Op::Seed || op == Op::Stop) return mapped(id);
    if (op != Op::Part) return none;
    return image[CustomRule(from, from.arg(id)).results[static_cast<int>(from[id].imm)]];
  }
};

/// A transform that works on one Traced function, which has been copied once already.
class Differentiator : public Transform {
 public:
  const Activity active;

  /// The value that `id` delivers from `region`, if it is a Collect, a Merge or a State.
  constexpr Id delivered(Id id, Id region) const {
    if (from.op(id) != Op::Merge) return from.arg(id, 1);
    return from.arg(id, from.arg(id) == region ? 2 : 3);
  }

 protected:
  constexpr Differentiator(const Round& current, const Ids& copied, Id traced)
      : Transform(current), active(current.graph, current.users, current.outputs, traced) {
    image = copied;
    for (Id id = 1; id < traced; ++id)
      if (from.nodes[id].op == Op::HostCall && active[id]) to.reject(Mistake::NoDerivative);
  }
  constexpr ~Differentiator() = default;
};

}  // namespace weft::ad
