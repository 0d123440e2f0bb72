#pragma once

#include <weft/passes/inliner.hpp>

namespace weft::passes {

/// Gives `select` its meaning: a check that only one side needs moves into a branch on that side.
/// Afterwards every select is a plain choice, and size checks become statements, so that equal
/// sizes are one node.
class Guard final : Inliner {
 public:
  constexpr Guard(const Graph& source, Builder& target)
      : Inliner(source, target), users_(source), eager_(source.size), pending_(source.size) {
    if ((holds(from, root, Op::Check) || holds(from, root, Op::HostCall)) &&
        holds(from, root, Op::Select))
      analyse();
  }
  using Inliner::run;

 private:
  constexpr void analyse() {
    for (Ids needed = from.args(root); !needed.empty(); needed = needed_across_loops()) {
      mark_eager(needed);
      mark_pending();
    }
    for (Id id = 1; id < from.size; ++id) delayed[id] = pending_[id] && can_delay(id);
  }

  // What runs whichever way the selects go.
  constexpr void mark_eager(Ids work) {
    eager_[root] = true;
    while (!work.empty()) {
      const Id id = work.pop();
      if (eager_[id]) continue;
      eager_[id] = true;
      work.push(from[id].region);
      if (from.op(id) == Op::Select)
        work.push(from.arg(id));
      else
        work.append(from.inputs(id));
      if (!is_region(from.op(id))) continue;
      work.append(outputs.of(id));
      for (Id child = from[id].child; child; child = from[child].next)
        if (from.op(child) == Op::State || from.op(child) == Op::Fold) work.push(child);
    }
  }

  // What must wait for a select to choose it: the other checks, and all that follows from them.
  constexpr void mark_pending() {
    for (Id id = 1; id < from.size; ++id) pending_[id] = !eager_[id] && may_raise(from.op(id));
    for (bool changed = true; changed;) {
      changed = false;
      for (Id id = 1; id < from.size; ++id) {
        if (eager_[id]) continue;
        const Id region = from[id].region;
        bool waits = pending_[id] || pending_[region];
        for (const Id input : from.inputs(id)) waits = waits || pending_[input];
        pending_[id] = waits;
        if (!waits) continue;
        // A region is made together with its outputs, and an accumulator with its writes.
        Ids owners{region};
        const Op op = from.op(id);
        if (info(op).placement == Placement::Output || op == Op::Write)
          owners.push(from.source(id));
        if (op == Op::Merge) owners.push(from.arg(id, 1));
        for (const Id owner : owners)
          if (!eager_[owner] && !pending_[owner]) changed = pending_[owner] = true;
      }
    }
  }

  // Whether an array is only indexed, or collected as the row of one that is.
  constexpr bool is_only_read(Id array) const {
    for (const Id id : users_.of(array))
      if (from.op(id) != Op::Index && !(from.op(id) == Op::Collect && can_delay(from.arg(id))))
        return false;
    return true;
  }
  constexpr bool can_delay(Id loop) const {
    if (!is_map(loop)) return false;
    for (const Id array : outputs.of(loop))
      if (!is_only_read(array)) return false;
    return true;
  }

  // Work written before a loop runs once, not in each iteration that selects it. The exception is
  // an array read element by element, as in select(b != 0, a / b, 0).
  constexpr Ids needed_across_loops() const {
    Ids needed;
    for (Id id = 1; id < from.size; ++id) {
      Id loop = enclosing_loop(from, id);
      // A pending loop is forced whole, where it stands, unless it is copied element by element.
      while (pending_[loop] && !is_map(loop)) loop = enclosing_loop(from, loop);
      if (loop == root || !(pending_[id] || from.op(id) == Op::Select)) continue;
      if (pending_[loop] && !is_read_in_eager_loop(loop)) continue;
      for (const Id input : from.inputs(id))
        if (pending_[input] && input < loop && !is_elementwise_read(id, input)) needed.push(input);
    }
    return needed;
  }

  constexpr bool is_elementwise_read(Id id, Id array) const {
    if (from.op(id) != Op::Index || array != from.arg(id)) return false;
    if (from.op(array) == Op::Index) return true;
    return from.op(array) == Op::Collect && can_delay(from.arg(array)) &&
           is_loop(from.op(from.arg(id, 1)));
  }

  constexpr bool is_read_in_eager_loop(Id loop) const {
    for (const Id array : outputs.of(loop))
      for (const Id user : users_.of(array)) {
        const Id reader = enclosing_loop(from, user);
        if (reader > loop && (eager_[reader] || (is_map(reader) && is_read_in_eager_loop(reader))))
          return true;
      }
    return false;
  }

  constexpr bool skips(Id id) const override { return pending_[id]; }
  constexpr bool defers(Id id, int k) const override {
    return from.nodes[id].op == Op::Select && k > 0 && pending_[from.arg(id, k)];
  }

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (op == Op::Select) return choose(id);
    if (op == Op::Check && from.has(id, flag::size)) {
      remake(to, {Op::Assert, Type::None, from[id].imm},
             Ids{mapped(id)} + images(from.args(id, 2)));
      return mapped(id, 1);
    }
    if (op != Op::Index) return Inliner::rewrite(id);
    // Reads stay one index at a time, which is how the next pass expects them.
    if (!is_delayed(mapped(id))) return copy(id);
    const Id row = Inliner::rewrite(id);
    return from.rank(id) == 0 || is_only_read(id) ? row : manifest(row);
  }

  constexpr Id choose(Id id) {
    const Id condition = mapped(id);
    if (mapped(id, 1) && mapped(id, 2)) {
      if (from.type(id) != Type::Bool) return copy(id);
      if (to.is_const(mapped(id, 2), 0)) return binary(to, Op::And, condition, mapped(id, 1));
      if (to.is_const(mapped(id, 1), 1)) return binary(to, Op::Or, condition, mapped(id, 2));
      return copy(id);
    }
    const Ids tests{condition, unary(to, Op::Not, condition)};
    Ids inputs(4);
    for (int side = 0; side < 2; ++side) {
      inputs[side] = to.open(Op::When, {tests[side]});
      inputs[2 + side] = force({from.arg(id, 1 + side)})[0];
      to.close();
    }
    return remake(to, {Op::Merge, from.type(id)}, inputs);
  }

  const Users users_;
  List<bool> eager_;
  List<bool> pending_;
};

constexpr void guard(const Graph& from, Builder& to) { Guard(from, to).run(); }

}  // namespace weft::passes
