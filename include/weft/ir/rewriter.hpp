#pragma once

#include <weft/ir/frozen.hpp>
#include <weft/ir/simplify.hpp>

namespace weft::ir {

/// The base of every pass: copies a graph into a builder, node by node and simplifying as it goes.
/// A pass overrides `rewrite` for the nodes that it changes.
class Rewriter {
 public:
  constexpr Rewriter(const Graph& source, Builder& target)
      : from(source), to(target), image(source.size) {}

  constexpr void run() {
    copy_constants();
    walk(root);
    finish(root);
    to.set_args(root, images(from.args(root)));
  }

 protected:
  constexpr ~Rewriter() = default;

  /// The node that stands for `id` in the new graph, made if need be.
  constexpr virtual Id rewrite(Id id) { return copy(id); }

  /// Rewrites the nodes of a region, into the region that is open.
  constexpr virtual void walk(Id region) {
    for (Id id = from.nodes[region].child; id; id = from.nodes[id].next) replay(id);
  }

  /// Gives `id` its image. What that makes comes from the same line.
  constexpr void replay(Id id) {
    to.site = from.nodes[id].site;
    const Id made = rewrite(id);
    image[id] = made;
  }

  /// These go first, because a region may deliver one that stands after it.
  constexpr void copy_constants() {
    for (Id id = from.nodes[root].child; id; id = from.nodes[id].next)
      if (from.nodes[id].op == Op::Const) image[id] = copy(id);
  }

  /// Runs after a region's nodes, before it closes.
  constexpr virtual void finish(Id /*region*/) {}

  constexpr Ids images(Ids ids) const {
    for (Id& id : ids) id = image[id];
    return ids;
  }
  constexpr Id mapped(Id id, int k = 0) const { return image[from.arg(id, k)]; }

  constexpr Id copy(Id id) {
    const Node n = from.nodes[id];
    if (is_region(n.op)) return copy_region(id);
    const Id* const map = image.begin();
    if (is_scalar_op(n.op)) {
      const Id* const in = from.operands + n.first;
      const Id made = scalar(to, n.op, n.type, map[in[0]], n.count > 1 ? map[in[1]] : none,
                             n.count > 2 ? map[in[2]] : none);
      if ((n.flags & flag::size) && to.op(made) != Op::Const) to.add_flag(made, flag::size);
      return made;
    }
    if (n.count == 0) return to.make(kind_of(n), nullptr, 0);
    Ids inputs = images(from.inputs(id));
    if (n.op == Op::State) inputs.back() = none;
    return remake(to, kind_of(n), inputs);
  }

  constexpr Id copy_region(Id id) {
    const Node n = from[id];
    const bool is_lambda = n.op == Op::Lambda;
    Ids inputs = images(from.args(id, is_lambda ? n.count : 0));
    const bool tied_to_state =
        n.op == Op::Loop && n.count > 1 && from[from.arg(id, 1)].region == id;
    if (tied_to_state) inputs[1] = none;
    const Id made = image[id] = to.open(n.op, inputs, n.flags & ~flag::effects, n.imm);
    walk(id);
    finish(id);
    if (n.op == Op::Loop) tie_states(id);
    if (tied_to_state) to.set_arg(made, 1, mapped(id, 1));
    to.close();
    if (is_lambda) to.set_args(made, images(from.args(id)));
    return made;
  }

  constexpr void tie_states(Id loop) {
    for (Id id = from[loop].child; id; id = from[id].next)
      if (from.op(id) == Op::State && to.op(image[id]) == Op::State)
        to.set_arg(image[id], 1, mapped(id, 1));
  }

  const Graph& from;
  Builder& to;
  Ids image;  ///< For each node of `from`, what it became.
};

}  // namespace weft::ir
