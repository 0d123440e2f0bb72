#pragma once

#include <weft/ir/operators.hpp>
#include <weft/ir/regions.hpp>
#include <weft/ir/rewriter.hpp>
#include <weft/ir/uses.hpp>

namespace weft::passes {

using namespace ir;

/// Fuses loops of one length: side by side, and a producer with the consumers that read its arrays
/// at their own index. That includes a scan with what follows it.
///
/// Each node of a region gets the earliest stage that its operands allow, and a loop's results are
/// ready one stage later. Loops of one stage are independent, so merging them cannot make a cycle.
/// Within a stage, reads come before loops and writes, which lets more updates happen in place.
class MergeLoops final : Rewriter {
 public:
  constexpr MergeLoops(const Graph& source, Builder& target)
      : Rewriter(source, target), users_(source), outputs_(source), facts_(source.size) {}
  using Rewriter::run;

 private:
  struct Facts {
    int ready;        // The first stage that can use it.
    int unread;       // The first stage that may overwrite it.
    int group;        // For a loop, one more than its group's position.
    bool after_scan;  // For a loop: it has or reads prefixes that its own stage makes.
  };

  // What a loop does, as far as that limits its company.
  struct Traits {
    bool nested;
    bool contracts;  // Reads data again and again, so it is tiled alone.
    bool ordered;    // Scans, or reduces with no known neutral element.
    bool combines;   // Writes through a monoid.
    bool replaces;   // Writes in an order that matters.
  };

  // Nodes that are made together: merged loops, the two sides of a branch, or one other node.
  struct Group {
    Ids members;
    int stage = 0;
    bool late = false;
    Traits traits{};
    Ids inputs{};
  };
  using Schedule = List<Group>;

  constexpr void walk(Id region) override {
    int steps = 0;
    for (Id id = from[region].child; id; id = from.nodes[id].next)
      steps += from.nodes[id].op == Op::For || from.nodes[id].op == Op::Open ? 1 : 0;
    if (steps < 2) {
      Rewriter::walk(region);
      return;
    }
    const Schedule groups = schedule(region);
    int last = 0;
    for (const Group& group : groups) last = group.stage > last ? group.stage : last;
    List<List<int>> by_turn(2 * last + 2);
    for (int k = 0; k < groups.size(); ++k)
      by_turn[2 * groups[k].stage + (groups[k].late ? 1 : 0)].push(k);
    for (const List<int>& turn : by_turn)
      for (const int k : turn) emit(groups[k]);
  }

  constexpr Id rewrite(Id id) override {
    if (from.nodes[id].op != Op::Index || image[from.arg(id)]) return copy(id);
    // The array is still being collected by the loop that is open, so take the row as it is made.
    const Id row = mapped(from.arg(id), 1);
    if (from.arity(id) == 2) return row;
    return shaped(to, Op::Index, from.type(id), images(from.shape(id)),
                  Ids{row} + images(from.args(id, 2)));
  }

  constexpr void emit(const Group& group) {
    if (group.members.empty()) return;
    for (const Id input : group.inputs)
      if (from.op(input) == Op::Open && !image[input]) replay(input);
    const Id first = group.members[0];
    if (from.op(first) == Op::For) {
      const Id loop = to.open(Op::For, {mapped(first)});
      for (const Id member : group.members) {
        image[member] = loop;
        to.add_flag(loop, from[member].flags & flag::on_host);
        walk(member);
      }
      to.close();
    } else {
      for (const Id member : group.members) replay(member);
    }
    if (!is_region(from.op(first))) return;
    for (const Id member :
         group.members.slice(0, from.op(first) == Op::For ? group.members.size() : 1))
      for (const Id output : outputs_.of(member)) replay(output);
  }

  constexpr Schedule schedule(Id region) {
    Schedule groups;
    int floor = 0;  // Nothing moves ahead of a size check.
    for (Id id = from[region].child; id; id = from.nodes[id].next) {
      const Op op = from.nodes[id].op;
      if (info(op).placement == Placement::Output && op != Op::Closed) continue;
      Group group{{id}, floor};
      if (op == Op::When && !pair_sides(group)) continue;
      if (is_region(op))
        group.inputs = region_inputs(group);
      else
        group.inputs = from.inputs(id);
      group.late = is_loop(op) || op == Op::Write || (op == Op::When && does_work(group));

      Ids producers;
      for (const Id input : group.inputs) {
        if (from[input].region != region) continue;
        const bool forwards = op == Op::For && can_forward(input, id);
        if (forwards) producers.push(from.arg(input));
        raise(group.stage, facts_[input].ready - (forwards ? 1 : 0));
        if (from.rank(input) > 0 && consumes(group, input))
          raise(group.stage, facts_[input].unread);
      }
      if (op == Op::For) {
        group.traits = traits_of(id, group.inputs);
        if (group.traits.contracts && is_reduced_away(id)) {
          group.traits.contracts = false;
          raise(group.stage, floor + 1);  // By then its readers' accumulators have been filled.
        }
        join(groups, group, producers);
      }
      note_effects(group);
      if (op == Op::Assert) floor = group.stage;
      if (op != Op::For && op != Op::Open) groups.push(static_cast<Group&&>(group));
    }
    return groups;
  }

  static constexpr void raise(int& stage, int least) { stage = least > stage ? least : stage; }

  constexpr void note_effects(const Group& group) {
    const Id first = group.members[0];
    const int ready = group.stage + (group.late ? 1 : 0);
    facts_[first].ready = ready;
    if (is_region(from.op(first)))
      for (const Id output : outputs_.of(first)) facts_[output].ready = ready;
    for (const Id input : group.inputs)
      if (from.rank(input) > 0 && from.op(input) != Op::Array) raise(facts_[input].unread, ready);
  }

  // A branch is scheduled at its second side.
  constexpr bool pair_sides(Group& group) const {
    const Id side = group.members[0];
    if (!outputs_.second_side(side)) return true;
    group.members = {outputs_.first_side(side), side};
    return outputs_.second_side(side) == side;
  }

  constexpr bool does_work(const Group& group) const {
    for (const Id side : group.members)
      if (holds_loop(from, side) || holds(from, side, Op::Write)) return true;
    for (const Id output : outputs_.of(group.members[0]))
      if (from.rank(output) > 0) return true;
    return false;
  }

  constexpr Ids region_inputs(const Group& group) const {
    Ids inputs;
    const Id first = group.members[0];
    const Ids outputs = outputs_.of(first);
    const auto add = [&](Id user) {
      for (int k = 0; k < from.nodes[user].count; ++k) {
        const Id input = from.operands[from.nodes[user].first + k];
        if (input && !from.within(input, first) && !from.within(input, group.members.back()) &&
            !outputs.contains(input))
          inputs.push_new(input);
      }
    };
    for (const Id member : group.members)
      for (Id id = member; id < from[member].end; ++id) add(id);
    for (const Id output : outputs) add(output);
    return inputs;
  }

  constexpr bool consumes(const Group& group, Id array) const {
    for (const Id user : users_.of(array))
      if (from.op(user) == Op::Open || from.op(user) == Op::State || from.op(user) == Op::InPlace)
        for (const Id member : group.members)
          if (from.within(user, member)) return true;
    return false;
  }

  // Whether `loop` reads `array` only at its own index, so it can take each row as it is made.
  constexpr bool can_forward(Id array, Id loop) const {
    if (from.op(array) != Op::Collect || from.arity(array) > 2 ||
        from.arg(from.arg(array)) != from.arg(loop))
      return false;
    for (const Id user : users_.of(array)) {
      const bool collected = from.op(user) == Op::Collect && from.arg(user) == loop;
      const bool own = from.op(user) == Op::Index && from.arg(user, 1) == loop;
      if (collected || (from.within(user, loop) && !own)) return false;
    }
    return true;
  }

  // Whether a loop makes a table of all pairs, which is larger than any argument, only for loops of
  // its own length to reduce. Fused, the table is never stored.
  constexpr bool is_reduced_away(Id loop) const {
    if (outputs_.of(loop).empty()) return false;
    for (const Id table : outputs_.of(loop)) {
      if (from.op(table) != Op::Collect || from.rank(table) != 2 ||
          has_shape_of_argument(from, table))
        return false;
      for (const Id user : users_.of(table)) {
        const Id reader = from.op(user) == Op::Index ? from.arg(user, 1) : none;
        if (from.op(reader) != Op::For || from.arg(reader) != from.arg(loop)) return false;
        for (const Id output : outputs_.of(reader))
          if (from.op(output) == Op::Collect && from.rank(output) > 1) return false;
      }
    }
    return true;
  }

  constexpr Traits traits_of(Id loop, const Ids& inputs) const {
    Traits traits{holds_loop(from, loop), false, scans(from, loop), false, false};
    for (Id id = loop + 1; id < from[loop].end; ++id) {
      if (from.op(id) == Op::Fold && from[id].region == loop)
        traits.ordered |= !is_monoid_operator(from, from.arg(id));
      if (from.op(id) != Op::Index || from.rank(id) > 0 || from.arg(id) > loop) continue;
      int depth = 1;
      for (Id l = enclosing_loop(from, id); l != loop; l = enclosing_loop(from, l)) ++depth;
      traits.contracts |= depth > 2 && from.arity(id) - 1 < depth;
    }
    for (const Id open : inputs)
      if (from.op(open) == Op::Open && !from.has(open, flag::unique))
        (is_monoid_operator(from, from.arg(open)) ? traits.combines : traits.replaces) = true;
    return traits;
  }

  static constexpr bool compatible(const Traits& a, const Traits& b) {
    return !a.contracts && !b.contracts && !a.replaces && !b.replaces &&
           !(a.combines && b.ordered) && !(a.ordered && b.combines);
  }

  constexpr bool worth_merging(const Group& a, const Group& b) const {
    if (!a.traits.nested && !b.traits.nested) return true;
    // A scan runs its inner loops twice, and would take the other's along.
    if (a.traits.nested && b.traits.nested && (a.traits.ordered || b.traits.ordered)) return false;
    for (const Id input : a.inputs)
      if (from.rank(input) > 0 && b.inputs.contains(input)) return true;
    return false;
  }

  // A loop that writes after a scan does so alone: it may have to repeat the scan.
  constexpr bool feeds_only(const Group& producer, Id loop) const {
    for (const Id member : producer.members)
      for (const Id output : outputs_.of(member))
        for (const Id user : users_.of(output))
          if (!from.within(user, loop) && !producer.members.contains(enclosing_loop(from, user)))
            return false;
    return !producer.traits.contracts && !producer.traits.replaces && !producer.traits.combines;
  }

  // Puts a loop in the group of its producers, or else beside loops like it, or else alone.
  constexpr void join(Schedule& groups, Group& group, const Ids& producers) {
    const Id loop = group.members[0];
    List<int> hosts;
    bool after_scan = false;
    bool fits = true;
    for (const Id producer : producers) {
      const Group& host = groups[facts_[producer].group - 1];
      if (host.stage != group.stage) continue;
      after_scan |= facts_[producer].after_scan;
      fits &= compatible(host.traits, group.traits) ||
              (!group.traits.contracts && feeds_only(host, loop));
      hosts.push_new(facts_[producer].group - 1);
    }
    if (!fits || (after_scan && scans(from, loop))) {
      ++group.stage;
      hosts = {};
      after_scan = false;
    }
    facts_[loop].after_scan = after_scan || scans(from, loop);
    for (int k = 0; k < groups.size() && hosts.empty(); ++k) {
      const Group& other = groups[k];
      if (other.stage == group.stage && !other.members.empty() &&
          from.op(other.members[0]) == Op::For && from.arg(other.members[0]) == from.arg(loop) &&
          compatible(other.traits, group.traits) && worth_merging(other, group))
        hosts.push(k);
    }
    if (hosts.empty()) {
      hosts.push(groups.size());
      groups.push({{}, group.stage, true});
    }
    for (const int other : hosts.drop(1)) {
      absorb(groups, hosts[0], groups[other]);
      groups[other].members = {};
    }
    absorb(groups, hosts[0], group);
  }

  constexpr void absorb(Schedule& groups, int position, const Group& guest) {
    Group& host = groups[position];
    for (const Id member : guest.members) facts_[member].group = position + 1;
    host.members.append(guest.members);
    host.inputs.append(guest.inputs);
    Traits& t = host.traits;
    const Traits& u = guest.traits;
    t = {t.nested || u.nested, t.contracts || u.contracts, t.ordered || u.ordered,
         t.combines || u.combines, t.replaces || u.replaces};
  }

  const Users users_;
  const Outputs outputs_;
  List<Facts> facts_;
};

constexpr bool has_several_loops(const Graph& g) {
  int steps = 0;
  for (Id id = 1; id < g.size; ++id)
    steps += g.nodes[id].op == Op::For || g.nodes[id].op == Op::Open ? 1 : 0;
  return steps > 1;
}

/// Whether a loop holds two others side by side, which merging their parents may have brought
/// about.
constexpr bool has_inner_siblings(const Graph& g) {
  Ids loops_in(g.size);
  for (Id id = 1; id < g.size; ++id)
    if (g.nodes[id].op == Op::For && g.op(g[id].region) == Op::For && ++loops_in[g[id].region] > 1)
      return true;
  return false;
}

constexpr void merge_loops(const Graph& from, Builder& to) { MergeLoops(from, to).run(); }

}  // namespace weft::passes
