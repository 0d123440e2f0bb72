#pragma once

#include <weft/ad/adjoint_branch.hpp>

namespace weft::ad {

/// Runs a sequential loop so that the state at the start of each step can be had again, last step
/// first. A state is saved whole at each step, unless it is an array that is updated in place: then
/// only the cells that are overwritten are, and the steps are undone one by one.
class Checkpoints {
 public:
  Id steps = none;
  Ids states;
  Ids finals;

  constexpr Checkpoints() = default;
  constexpr Checkpoints(Sweep& sweep, Id loop)
      : states(members(sweep.from, loop, Op::State)), s_(&sweep), loop_(loop) {
    measure();
    for (const Id state : states) {
      const int first = logs_.size();
      if (!(is_updated_in_place(state) && plan_logs(state, sweep.from.arg(state, 1))))
        logs_.truncate(first);
      saved_.push(logs_.size() > first
                      ? none
                      : open({blank(sweep.to, sweep.from.type(state), Ids{steps} + room(state))}));
    }
    for (Log& log : logs_) log.open = open_log(log);
    run();
  }

  constexpr bool is_resized(Id state) const {
    return s_->from.rank(state) > 0 && s_->from.within(s_->from.extent(state, 0), loop_);
  }

  /// Of `all`, which has a node for each state, those for the arrays that `restore` undoes.
  constexpr Ids undone(const Ids& all) const {
    Ids arrays;
    for (int k = 0; k < states.size(); ++k)
      if (!saved_[k]) arrays.push(all[k]);
    return arrays;
  }

  /// Gives each state its image at the start of `step`. It takes the undone arrays as they are
  /// after that step.
  constexpr void restore(Id step, const Ids& arrays) const {
    Sweep& s = *s_;
    int next = 0;
    for (int k = 0; k < states.size(); ++k) {
      const Id state = states[k];
      if (saved_[k]) {
        s.image[state] =
            with_shape(s.to, element(s.to, saved_[k], step), s.images(s.from.shape(state)));
        continue;
      }
      List<Log> own;
      for (const Log& log : logs_)
        if (log.state == state) own.push(log);
      s.image[state] = undo(own, {step}, arrays[next++]);
    }
  }

 private:
  // What one Write overwrites, for each step and each iteration of the loops around it.
  struct Log {
    Id state = none;
    Id write = none;
    Id result = none;  // The Closed that it is part of.
    Ids loops;
    Id open = none;
    Id bag = none;
    Ids arrays;  // The old values, then the indices. The first index is -1 where nothing was
                 // written.
  };

  constexpr Id open(const Ids& dests) const {
    return s_->to.make({Op::Open, Type::None, 0, flag::unique}, Ids{none} + dests);
  }

  // A loop that decides its own length or the sizes of its state runs once more to find them.
  constexpr void measure() {
    Sweep& s = *s_;
    Builder& b = s.to;
    steps = s.mapped(loop_);
    for (const Id state : states)
      if (is_resized(state)) extents_.append(s.from.shape(state));
    if (s.from.arity(loop_) == 1 && extents_.empty()) return;
    Ids maxima;
    s.replay_region(loop_, [&] {
      for (const Id value : Ids{Term(b, s.image[loop_]) + 1} + s.images(extents_)) {
        maxima.push(b.make({Op::State, Type::I64}, {b.index(0), none}));
        b.set_arg(maxima.back(), 1, binary(b, Op::Max, maxima.back(), value));
      }
      s.replay_contents(loop_);
    });
    for (Id& most : maxima) most = b.make({Op::Final, Type::I64, 0, flag::size}, {most});
    steps = maxima[0];
    largest_ = maxima.drop(1);
  }

  constexpr Ids room(Id state) const {
    Ids shape = s_->from.shape(state);
    for (Id& extent : shape)
      extent = is_resized(state) ? largest_[extents_.find(extent)] : s_->image[extent];
    return shape;
  }

  constexpr bool is_updated_in_place(Id state) const {
    const Graph& g = s_->from;
    return g.rank(state) > 0 && !is_resized(state) && origin_of(g, g.arg(state, 1)) == state;
  }

  // Adds a log for each Write between `state` and its `version`, latest first, if they all allow
  // it.
  constexpr bool plan_logs(Id state, Id version) {
    const Graph& g = s_->from;
    if (g.op(version) == Op::State) return true;
    if (g.op(version) == Op::InPlace) return plan_logs(state, g.arg(version));
    if (g.op(version) == Op::Merge)
      return plan_logs(state, g.arg(version, 2)) && plan_logs(state, g.arg(version, 3));
    if (g.op(version) == Op::Final) {
      const Id inner = g.arg(version);
      return g.shape(inner) == g.shape(state) && plan_logs(state, g.arg(inner, 1)) &&
             plan_logs(state, g.arg(inner));
    }
    const Id open = g.arg(version);
    // Undoing sums may restore a cell twice, which a further derivative would count twice.
    if (g.fields(open) > 1 || !(g.has(open, flag::unique) || s_->round.last)) return false;
    for (const Id write : writes_in(g, g.arg(version, 1))) {
      Ids loops;
      for (Id r = enclosing_loop(g, write); r != loop_; r = enclosing_loop(g, r)) {
        if (g.arity(r) > 1 || g.within(g.arg(r), loop_)) return false;
        loops = Ids{r} + loops;
      }
      // Where both sides of a branch lead to one earlier version, it must be undone after both.
      List<Log> others;
      for (const Log& log : logs_)
        if (log.write != write)
          others.push(log);
        else if (log.state != state)
          return false;
      logs_ = others + List<Log>{{state, write, version, loops, none, none, {}}};
    }
    return plan_logs(state, g.arg(open, 1));
  }

  constexpr Id open_log(const Log& log) const {
    Builder& b = s_->to;
    Ids shape{steps};
    for (const Id r : log.loops) shape.push(s_->mapped(r));
    Ids dests{blank(b, s_->from.type(log.state), shape), ir::replicate(b, shape, b.index(-1))};
    for (int axis = 1; axis < s_->from.rank(log.state); ++axis)
      dests.push(blank(b, Type::I64, shape));
    return open(dests);
  }

  constexpr void run() {
    Sweep& s = *s_;
    Builder& b = s.to;
    Ids bags(states.size());
    const Id made = s.replay_region(loop_, steps, [&] {
      for (int k = 0; k < states.size(); ++k) {
        const Id now = s.image[states[k]];
        if (saved_[k]) bags[k] = write_block(b, saved_[k], {now}, {s.image[loop_]}, b.shape(now));
      }
      replay_with_logs(loop_);
    });
    for (int k = 0; k < states.size(); ++k) {
      const Id state = states[k];
      Ids shape = s.from.shape(state);
      for (Id& extent : shape)
        extent = is_resized(state) ? finals[states.find(extent)] : s.image[extent];
      finals.push(remake(b, {Op::Final, s.from.type(state), 0, s.from[state].flags, shape.size()},
                         shape + Ids{s.image[state]}));
      if (saved_[k]) saved_[k] = closed(b, saved_[k], b.make({Op::Each}, {made, bags[k]}))[0];
    }
    for (Log& log : logs_) log.arrays = closed(b, log.open, b.make({Op::Each}, {made, log.bag}));
  }

  constexpr void replay_with_logs(Id region) {
    Sweep& s = *s_;
    const Graph& g = s.from;
    for (Id id = g[region].child; id; id = g[id].next) {
      if (g.op(id) == Op::State) continue;
      List<int> here;
      for (int k = 0; k < logs_.size(); ++k)
        if (g.within(logs_[k].result, id)) here.push(k);
      if (here.empty()) {
        s.replay(id);
      } else if (is_region(g.op(id))) {
        const Id made = s.replay_region(id, [&] { replay_with_logs(id); });
        for (const int k : here) logs_[k].bag = s.to.make({Op::Each}, {made, logs_[k].bag});
      } else {
        for (const int k : here) record(logs_[k]);
        // The update is made again, after the reads, so that it still needs no copy.
        s.replay(g.arg(id));
        s.image[id] = closed(s.to, s.mapped(id), s.redirect(g.arg(id, 1), s.mapped(id)))[0];
      }
    }
  }

  constexpr void record(Log& log) {
    Sweep& s = *s_;
    const Id old = s.mapped(s.from.arg(log.result), 1);
    log.bag = s.replay_bag(s.from.arg(log.result, 1), [&](Id w) {
      if (w != log.write) return none;
      const Ids at = s.images(cell_of(s.from, w));
      return write(s.to, log.open, Ids{element(s.to, old, at)} + at,
                   s.images(Ids{loop_} + log.loops));
    });
  }

  // The loop with state that holds a log's update, inside the `depth` that are being undone.
  constexpr Id inner_loop(const Log& log, int depth) const {
    const bool holds_update =
        depth < log.loops.size() && s_->from.within(log.result, log.loops[depth]);
    return holds_update ? log.loops[depth] : none;
  }

  // Undoes `logs` at the steps `at`, of this loop and of some inside it.
  constexpr Id undo(const List<Log>& logs, const Ids& at, Id array) const {
    Builder& b = s_->to;
    for (int k = 0, count = 1; k < logs.size(); k += count, count = 1) {
      const Id loop = inner_loop(logs[k], at.size() - 1);
      if (!loop) {
        Ids entries = logs[k].arrays;
        for (Id& log : entries) log = element(b, log, at);
        const Id target = open({array});
        array = closed(b, target, put_back(target, entries))[0];
        continue;
      }
      while (k + count < logs.size() && inner_loop(logs[k + count], at.size() - 1) == loop) ++count;
      const Term n(b, s_->mapped(loop));
      array =
          iterate(b, n, {array}, Calls([&](const Ids& in) {
                    return Ids{undo(logs.slice(k, count), at + Ids{n - 1 - Term(b, in[0])}, in[1])};
                  }))[0];
    }
    return array;
  }

  constexpr Id put_back(Id target, const Ids& entries) const {
    Builder& b = s_->to;
    if (b.rank(entries[0]) > 0)
      return each(b, Op::For, b.extent(entries[0], 0),
                  [&](Id j) { return put_back(target, elements(b, entries, j)); });
    return each(b, Op::When, Term(b, entries[1]) >= 0,
                [&](Id) { return write(b, target, {entries[0]}, entries.drop(1)); });
  }

  Sweep* s_ = nullptr;
  Id loop_ = none;
  Ids saved_;  // For each state, its value at every step; `none` if it has logs.
  List<Log> logs_;
  Ids extents_;  // The states that are extents of others,
  Ids largest_;  // and the most that they reach.
};

}  // namespace weft::ad
