#pragma once

#include <weft/mpi/localise.hpp>
#include <weft/run/call.hpp>

namespace weft::mpi {

/// Cuts a rank's program at its collectives, into stages that need no communication.
///
/// A node's round is how many collectives, one after another, it waits for. The stage of a round
/// computes the operands of all that round's collectives, and whatever those need that no earlier
/// stage has kept. A sequential loop that communicates is a scope with rounds of its own, and the
/// driver repeats its stages. Values pass between stages in the words of one frame.
class Stages {
 public:
  struct Output {
    Id node;
    int word;
    bool sent;  ///< It is a collective, whose operand the stage gives.
  };
  struct Stage {
    Id scope;
    int round;
    bool last;  ///< Of its scope, so it gives the results, or the loop's next state.
    List<Output> outputs;
    Ids loops;  ///< That run after it.
    List<bool> needs;
    List<bool> takes;  ///< Needs, from the frame.
  };

  Verdict verdict;
  List<Stage> stages;  ///< Those of a scope are consecutive, and the root's come first.
  int words;

  constexpr Stages(const Graph& graph, int argument_words)
      : words(argument_words), g_(graph), outputs_(graph), facts_(graph.size) {
    facts_[root].is_scope = true;
    for (Id id = 1; id < g_.size; ++id)
      if (g_.op(id) == Op::Impure) admit(id);
    if (verdict.obstacle == Obstacle::None) plan(root);
  }

  constexpr bool is_scope(Id id) const { return facts_[id].is_scope; }
  constexpr int first_stage(Id scope) const { return facts_[scope].stage; }

  /// Where a value is in the frame. A loop has its index there, and then its count.
  constexpr int word(Id id) const {
    return facts_[g_.op(id) == Op::Final && is_given(id) ? g_.arg(id) : id].word;
  }

  /// The regions between a collective and its scope, outermost first.
  constexpr Ids nest(Id collective) const {
    Ids regions;
    for (Id r = g_[collective].region; !is_scope(r); r = g_[r].region) regions = Ids{r} + regions;
    return regions;
  }

  /// One message holds a collective's operands for all the iterations of the maps around it. These
  /// are its extents; there are none if it holds one scalar.
  constexpr Ids message_shape(Id collective) const {
    Ids shape;
    for (const Id region : nest(collective))
      if (g_.op(region) == Op::For) shape.push(g_.arg(region));
    return shape + g_.shape(g_.arg(collective));
  }

 private:
  struct Facts {
    bool is_scope;
    int round;  // The first that can use it.
    int floor;  // For a region: the round of its latest Assert, which later reads rely on.
    int stage;  // One more than the first stage that computes it; a scope's first stage.
    int word;
  };

  constexpr void admit(Id collective) {
    const auto refuse = [&] { verdict.refuse(Obstacle::NestedCollective, g_[collective].site); };
    Id region = g_[collective].region;
    while (g_.op(region) == Op::For || g_.op(region) == Op::When) region = g_[region].region;
    for (; region != root; region = g_[region].region) {
      if (g_.op(region) != Op::Loop) return refuse();
      facts_[region].is_scope = true;
    }
    const Ids regions = nest(collective);
    for (const Id extent : message_shape(collective))
      if (!regions.empty() && extent >= regions[0]) refuse();
    if (message_shape(collective).size() >= max_rank) refuse();
  }

  // Whether the driver, not a stage, puts it in the frame.
  constexpr bool is_given(Id id) const {
    const Op op = g_.op(id);
    return op == Op::Impure || (op == Op::Loop && is_scope(id)) ||
           (op == Op::State && is_scope(g_[id].region)) ||
           (op == Op::Final && is_scope(g_.source(id)));
  }

  // What a loop delivers is kept for later stages. All else is cheap enough to compute again.
  constexpr bool is_kept(Id id) const {
    return is_scope(g_[id].region) && info(g_.op(id)).placement == Placement::Output &&
           g_.type(id) != Type::None;
  }

  constexpr int reserve(Id id, int rank) {
    if (facts_[id].word == 0) {
      facts_[id].word = words;
      words += rank == 0 ? 2 : run::array_words(rank);
    }
    return facts_[id].word;
  }

  // Gives the last round. A sequential loop or an operator is numbered as a whole.
  constexpr int number_rounds(Id scope) {
    int last = 0;
    for (Id id = scope + 1; id < g_[scope].end;) {
      const Op op = g_.op(id);
      const bool whole = op == Op::Loop || op == Op::Lambda;
      int& floor = facts_[g_[id].region].floor;
      int round = floor;
      if (whole)
        round = latest(captures(g_, id), scope, round);
      else if (op == Op::Final && is_given(id))
        round = facts_[g_.source(id)].round + 1;
      else if (op != Op::State)
        round = latest(g_.inputs(id), scope, round) + (op == Op::Impure ? 1 : 0);
      if (op == Op::Assert) floor = round;
      const Id next = whole ? g_[id].end : id + 1;
      facts_[id].round = round;
      if (!is_scope(id))
        for (; id < next; ++id) facts_[id].round = facts_[id].floor = round;
      id = next;
      last = round > last ? round : last;
    }
    return last;
  }
  constexpr int latest(const Ids& ids, Id scope, int round) const {
    for (const Id id : ids)
      if (id > scope && facts_[id].round > round) round = facts_[id].round;
    return round;
  }

  constexpr void plan(Id scope) {
    const int first = facts_[scope].stage = stages.size();
    const int last = number_rounds(scope);
    for (int round = 0; round <= last; ++round)
      stages.push({scope, round, round == last, {}, {}, List<bool>(g_.size), List<bool>(g_.size)});
    for (int k = first; k <= first + last; ++k) {
      for (Id id = scope + 1; id < g_[scope].end; id = is_scope(id) ? g_[id].end : id + 1)
        schedule(id, k);
      if (stages[k].last) give_results(k);
      for (const Id loop : Ids(stages[k].loops)) plan(loop);
    }
  }

  constexpr void schedule(Id id, int k) {
    const int round = facts_[id].round;
    if (g_.op(id) == Op::Assert && g_[id].region == stages[k].scope && round <= stages[k].round)
      need({id}, k);
    if (g_.op(id) == Op::Impure && round == stages[k].round + 1) {
      need(g_.args(id) + nest(id), k);
      const int rank = message_shape(id).size();
      stages[k].outputs.push({id, reserve(id, (rank > 0 ? rank : 1) + 1), true});
    }
    if (is_scope(id) && round == stages[k].round) start_loop(id, k);
  }

  constexpr void give(Id id, int word, int k) {
    need({id}, k);
    stages[k].outputs.push({id, word, false});
  }

  constexpr void start_loop(Id loop, int k) {
    for (const Id output : outputs_.of(loop))
      if (g_.op(output) == Op::Each) verdict.refuse(Obstacle::LoopDerivative, g_[output].site);
    need(captures(g_, loop), k);
    give(g_.arg(loop), reserve(loop, 0) + 1, k);
    for (const Id state : members(g_, loop, Op::State))
      give(g_.arg(state), reserve(state, g_.rank(state)), k);
    stages[k].loops.push(loop);
  }

  constexpr void give_results(int k) {
    const Id scope = stages[k].scope;
    if (scope == root)
      for (const Id result : g_.args(root)) give(result, 0, k);
    for (const Id state : members(g_, scope, Op::State)) give(g_.arg(state, 1), word(state), k);
  }

  constexpr void need(Ids pending, int k) {
    Stage& stage = stages[k];
    while (!pending.empty()) {
      const Id id = pending.pop();
      if (!id || stage.needs[id]) continue;
      stage.needs[id] = true;
      Facts& facts = facts_[id];
      if (!is_scope(g_[id].region)) pending.push(g_[id].region);
      if (is_given(id) || (is_kept(id) && facts.stage > 0)) {
        stage.takes[id] = true;
        pending.append(g_.shape(id));
        if (!is_given(id) && facts.word == 0)
          stages[facts.stage - 1].outputs.push({id, reserve(id, g_.rank(id)), false});
        continue;
      }
      if (is_kept(id)) facts.stage = k + 1;
      pending.append(g_.inputs(id));
      if (!is_region(g_.op(id))) continue;
      // A loop that runs anyway delivers all that it can, so that it need not run again.
      for (const Id other : members(g_, id, Op::Assert) + outputs_.of(id))
        if ((facts_[other].round <= stage.round || id < stage.scope) &&
            (g_.op(other) == Op::Assert || is_kept(other)))
          pending.push(other);
    }
  }

  const Graph g_;
  const Outputs outputs_;
  List<Facts> facts_;
};

/// Records one stage as a program of its own.
class StageRecorder final : Rewriter {
 public:
  /// `kept_flags` are those of the arrays that earlier stages gave. Messages are on the host.
  constexpr StageRecorder(const Graph& source, Builder& target, const Stages& all, int k,
                          int kept_flags)
      : Rewriter(source, target), all_(all), stage_(all.stages[k]), kept_flags_(kept_flags) {
    for (const Stages::Output& output : stage_.outputs)
      if (output.sent) messages_.push({output.node, all.nest(output.node)});
  }

  constexpr Ids record() {
    walk(root);
    Ids results;
    int sent = 0;
    for (const Stages::Output& output : stage_.outputs)
      results.push(output.sent ? finished(messages_[sent++]) : image[output.node]);
    return results;
  }

 private:
  // A collective's operands, gathered from inside its nest by an accumulator.
  struct Message {
    Id collective = none;
    Ids nest;
    Id open = none;
    Id bag = none;
  };

  constexpr Id rewrite(Id id) override {
    const Op op = from.op(id);
    if (op == Op::Loop && from.within(stage_.scope, id)) {
      image[id] = input(id, flag::size);
      walk(id);
      return image[id];
    }
    for (Message& message : messages_) {
      if (message.nest.empty()) continue;
      if (id == message.nest[0]) start(message);
      if (id == message.collective) put(message);
    }
    if (!stage_.needs[id]) return none;
    if (stage_.takes[id]) return op == Op::Impure ? received(id) : kept(id);
    // What an earlier stage gave is an argument here, so it has to be copied.
    if (op == Op::InPlace) return mapped(id);
    const Id made = copy(id);
    for (Message& message : messages_)
      if (message.nest.contains(id)) message.bag = to.make({Op::Each}, {made, message.bag});
    return made;
  }

  constexpr Id input(Id id, int flags) {
    return to.make({Op::Input, from.type(id), all_.word(id), flags}, {});
  }
  constexpr Id array(Id id, const Ids& shape, int flags) {
    Ids strides;
    for (int axis = 0; axis < shape.size(); ++axis)
      strides.push(ir::product(to, shape.drop(axis + 1)));
    return to.make({Op::Array, from.type(id), all_.word(id), flags, shape.size()}, shape + strides);
  }
  constexpr Id kept(Id id) {
    if (from.rank(id) == 0) return input(id, from[id].flags & flag::size);
    return array(id, images(from.shape(id)), kept_flags_);
  }

  constexpr bool is_lone_scalar(Id collective) const {
    return all_.message_shape(collective).empty();
  }
  constexpr Ids message_shape(Id collective) {
    if (is_lone_scalar(collective)) return {to.index(1)};
    return images(all_.message_shape(collective));
  }
  // Where this run of a collective is in its message.
  constexpr Ids position(Id collective) {
    if (is_lone_scalar(collective)) return {to.index(0)};
    Ids at;
    for (const Id region : all_.nest(collective))
      if (from.op(region) == Op::For) at.push(image[region]);
    return at;
  }

  constexpr void start(Message& message) {
    const Id zero = to.constant(from.type(message.collective), 0);
    message.open = to.make({Op::Open, Type::None, 0, flag::unique},
                           {none, ir::replicate(to, message_shape(message.collective), zero)});
  }
  constexpr void put(Message& message) {
    const Id operand = mapped(message.collective);
    message.bag =
        write_block(to, message.open, {operand}, position(message.collective), to.shape(operand));
  }
  constexpr Id finished(const Message& message) {
    if (message.open) return closed(to, message.open, message.bag)[0];
    const Id operand = mapped(message.collective);
    return to.rank(operand) > 0 ? operand : stack(to, {operand});
  }

  constexpr Id received(Id id) {
    const Ids at = position(id);
    if (from[id].imm != static_cast<Word>(stacks)) {
      const Id value = element(to, array(id, message_shape(id), 0), at);
      return from.has(id, flag::size) ? as_size(to, value) : value;
    }
    const Id ranks = image[from.extent(id, 0)];
    const Id parts = array(id, Ids{ranks} + message_shape(id), 0);
    return ir::tabulate(to, {ranks},
                        [&](const Ids& rank) { return element(to, parts, rank + at); });
  }

  const Stages& all_;
  const Stages::Stage& stage_;
  const int kept_flags_;
  List<Message> messages_;
};

}  // namespace weft::mpi
