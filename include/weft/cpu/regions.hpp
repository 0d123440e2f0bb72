#pragma once

#include <weft/cpu/operators.hpp>

namespace weft::cpu {

/// A layer of lowering: a body's nodes and its control flow. Where lanes may disagree, a
/// branch or a loop runs under masks; where they cannot, it stays a branch or a loop.
class Regions : public Operators {
 public:
  using Operators::Operators;

 protected:
  constexpr ~Regions() = default;

  /// A For that no loop around it has given the lanes to.
  constexpr virtual void lower_parallel(Id loop) = 0;

  /// A Fold of the loop that has the lanes, or a prefix of one.
  constexpr virtual void lower_across_lanes(Id id) = 0;

  constexpr void lower_children(Id region) {
    for (Id id = g.nodes[region].child; id; id = g.nodes[id].next)
      if (wanted.empty() || wanted[id]) lower(id);
  }

  constexpr void lower(Id id) final {
    const Op op = g.nodes[id].op;
    if (interior && lower_guessed(id)) return;
    if (is_scalar_op(op)) return lower_scalar(id, op);
    switch (op) {
      case Op::Input: return bind(id, {b.make({op, g.type(id), g[id].imm}, {})});
      case Op::Array:
        return adopt(id, b.make({Op::Input, Type::I64, g[id].imm}, {}),
                     product(b, values(g.shape(id), 0)));
      case Op::For: return variance || is_short(g, id) ? lower_sequence(id) : lower_parallel(id);
      case Op::Loop: return lower_sequence(id);
      case Op::When: return lower_when(id);
      case Op::Fold:
      case Op::Running:
      case Op::Before:
        return variance && g[id].region == lanes_loop ? lower_across_lanes(id)
                                                      : lower_in_sequence(id);
      case Op::Total: return lower_in_sequence(id);
      case Op::Check:
      case Op::Assert: return lower_check(id);
      case Op::HostCall: return lower_host_call(id);
      case Op::Sort: return lower_sort(id);
      case Op::Alloc: return lower_alloc(id);
      case Op::Swap: return lower_swap(id);
      case Op::Load: return lower_staged(id) ? void() : lower_load(id);
      case Op::Store: return lower_staged(id) ? void() : lower_store(id);
      case Op::Update: return lower_update(id);
      case Op::Variable:
        return define(id, varies(id) ? copies() : 1,
                      [&](int copy) { return variable(value(g.arg(id), copy), varies(id)); });
      case Op::Get:
        return define(id, copies_for(id), [&](int copy) { return get(value(g.arg(id), copy)).id; });
      case Op::Set: return lower_set(id);
      default: return;
    }
  }

  List<bool> wanted;  ///< If not empty, the only nodes to lower.

  bool may_jam = false;

  /// A reduction that may be cut into parts. Tasks first sum a part each, and then others finish.
  struct Cut {
    Id loop = none;
    Id partials = none;  ///< An address. There are 8 bytes for each part, field and result.
    Id parts = none;
    Id finishing = none;
    Id part = none;
  } cut;

 private:
  constexpr bool lower_guessed(Id id) {
    const Interior::Guess guess = interior->guess(id);
    if (guess >= Interior::Guess::First)
      alias(id, interior->through(id));
    else if (guess == Interior::Guess::Wrapped)
      lower_scalar(id, Op::Sub);
    else if (guess != Interior::Guess::Unknown)
      bind(id, {b.truth(guess == Interior::Guess::True)});
    return guess != Interior::Guess::Unknown;
  }

  // Whether a Set is of a loop's state that nothing reads afterwards. Lanes that have stopped may
  // then go on changing it, which keeps their mask out of the chain from step to step.
  constexpr bool is_loop_local(Id set) const {
    const Id loop = g[set].region;
    const Id target = g.arg(set);
    if (g.op(loop) != Op::Loop || g[loop].region != g[target].region ||
        g.args(loop).contains(target))
      return false;
    for (Id id = g[loop].next; id; id = g.nodes[id].next)
      if (g.nodes[id].op == Op::Get && g.arg(id) == target) return false;
    return true;
  }

  constexpr void lower_set(Id id) {
    const Id target = g.arg(id);
    const bool partly =
        varies(target) && variance->diverges_since(id, target) && !is_loop_local(id);
    for (int copy = 0; copy < (varies(target) ? copies() : 1); ++copy) {
      const Id home = value(target, copy);
      const Id made = value(g.arg(id, 1), copy);
      if (partly && g.op(g[id].region) == Op::Loop &&
          g.arg(g[id].region, g.arity(g[id].region) - 1) == target)
        set(home, both(masks[copy], made));
      else
        set(home, partly ? under(masks[copy], made, get(home)) : made);
    }
  }

  constexpr void lower_check(Id id) {
    const int first_shown = g.op(id) == Op::Check ? 2 : 1;
    Ids failing;
    for (int copy = 0; copy < (varies(id) ? copies() : 1); ++copy)
      failing.push(both(varies(id) ? masks[copy] : none,
                        arithmetic(Op::Not, Type::Bool, value(g.arg(id), copy))));
    const Id fails = any_copy(failing);
    when(fails, [&] {
      Ids shown = values(g.args(id, first_shown), 0);
      Id lanes = failing[0];
      for (int copy = 1; copy < failing.size(); ++copy) {
        const Ids others = values(g.args(id, first_shown), copy);
        for (int k = 0; k < shown.size(); ++k) shown[k] = select(b, lanes, shown[k], others[k]);
        lanes = binary(b, Op::Or, lanes, failing[copy]);
      }
      for (Id& x : shown)
        if (is_pack(x)) x = instruction(Op::Pure, Code::FirstActive, b.type(x), false, {x, lanes});
      pass_all(shown);
      effect(Code::Fail, {}, g[id].imm | shown.size() << 16);
    });
    // Later reads rely on the check, so they must not move out of the loop that holds it.
    if (!b.is_const(fails, 0)) b.level(b.depth()).floor = b.depth();
    if (first_shown == 2) alias(id, g.arg(id, 1));
  }

  constexpr void lower_host_call(Id id) {
    const auto call_with = [&](const Ids& arguments) {
      pass_all(arguments);
      return instruction(Op::Impure, Code::HostCall, g.type(id), false, {}, g[id].imm);
    };
    define(id, varies(id) ? copies() : 1, [&](int copy) {
      Ids arguments = values(g.args(id), copy);
      if (!varies(id)) return call_with(arguments);
      const Id results = variable(b.constant(g.type(id), 0), true);
      const Term which(b, b.open(Op::Loop, {b.index(machine.lanes)}));
      when(masks[copy] ? lane(masks[copy], which) : b.truth(true), [&] {
        for (Id& x : arguments) x = lane(x, which);
        const Id result = call_with(arguments);
        set(results, select(b, equal(iota(Type::I32), which.to(Type::I32)), result, get(results)));
      });
      b.close();
      return get(results).id;
    });
  }

  // Whether a branch is worth no test: it is short, and harmless with no lane running.
  constexpr bool is_light(Id region) const {
    int cost = 0;
    for (Id id = region + 1; id < g[region].end; ++id) {
      const Op op = g.nodes[id].op;
      const bool masked = op == Op::Load || may_raise(op) || op == Op::Assert;
      if (is_loop(op) || op == Op::Alloc || (masked && !varies(id))) return false;
      cost += is_scalar_op(op) ? info(op).cost : 1;
    }
    return cost <= 16;
  }

  constexpr void lower_when(Id id) {
    const Id condition = g.arg(id);
    if (is_shared(condition) && b.is_const(value(condition), 1)) return lower_children(id);
    if (!varies(condition) || (is_shared(condition) && !is_pack(value(condition))))
      return when(value(condition), [&] { lower_children(id); });
    const Ids outer = masks;
    for (int copy = 0; copy < copies(); ++copy)
      masks[copy] = both(outer[copy], value(condition, copy));
    if (is_light(id))
      lower_children(id);
    else
      when(any_copy(masks), [&] { lower_children(id); });
    masks = outer;
  }

  // The start value of a split reduction is combined once, with the sums of its parts.
  constexpr Ids start_of(Id fold, int copy) {
    Ids start = fold_inits(fold, copy);
    for (int k = 0; k < start.size() && g[fold].region == cut.loop; ++k)
      start[k] = select(b, cut.finishing, start[k], neutrals(g.arg(fold))[k]);
    return start;
  }

  // A loop that runs one iteration after another, in every lane.
  constexpr void lower_sequence(Id loop) {
    for (const Id fold : members(g, loop, Op::Fold)) {
      Ids state;
      for (int copy = 0; copy < copies(); ++copy)
        state.append(variables(start_of(fold, copy), variance != nullptr));
      accumulators.push({fold, state, none});
    }
    if (is_short(g, loop)) {
      for (Word i = 0; i < g[g.arg(loop)].imm; ++i) {
        bind(loop, {b.index(i)});
        lower_children(loop);
      }
    } else if (variance && variance->diverges(loop)) {
      lower_divergent(loop);
    } else if (const int factor = may_jam ? jam_factor(g, *variance, loop) : 1; factor > 1) {
      lower_jammed(loop, factor);
    } else {
      const Part part = part_of(loop);
      const Term i(b, b.open(Op::Loop, Ids{part.count} + values(g.args(loop, 1), 0)));
      bind(loop, {Term(b, part.first) + i});
      if (!variance && g.op(loop) == Op::Loop && g[loop].imm > 0 && !outermost_for(g, loop))
        announce_step(loop);
      lower_children(loop);
      b.close();
    }
  }

  // Iterations past the end repeat the last, and their folds are skipped.
  constexpr void lower_jammed(Id loop, int factor) {
    const Variance with_loop(g, lanes_loop, loop);
    const Variance* const outer_variance = std::exchange(variance, &with_loop);
    const Ids outer = masks;
    const Term count = term(g.arg(loop));
    const Term first = Term(b, b.open(Op::Loop, {divide_up(count, factor)})) * factor;
    real_iterations_ = {};
    for (int k = 1; k < factor; ++k) {
      masks.append(outer);
      real_iterations_.push(first + k < count);
    }
    define(loop, copies(), [&](int copy) {
      return (copy < outer.size() ? first : ir::min(first + copy / outer.size(), count - 1)).id;
    });
    lower_children(loop);
    b.close();
    masks = outer;
    variance = outer_variance;
  }

  constexpr void announce_step(Id loop) {
    Term bytes = index(0);
    for (const Id id : captures(g, loop))
      if (is_buffer(g, id))
        bytes = bytes + current(buffer(id).length) *
                            (size_of(g.type(id)) * (g.op(id) == Op::Alloc ? 2 : 1));
    pass_all({value(g.arg(members(g, loop, Op::For)[0])), b.index(g[loop].imm), bytes,
              term(loop) + 1 < term(g.arg(loop))});
    effect(Code::Skew, {});
  }

  constexpr void lower_divergent(Id loop) {
    const Ids outer = masks;
    const bool ragged = varies(g.arg(loop));
    // A lane's flag starts off if the lane is not running, so after that the flag is all it takes.
    const bool flagged = g.arity(loop) > 1 && varies(g.arg(loop, 1));
    for (int copy = 0; copy < copies() && flagged; ++copy)
      set(value(g.arg(loop, 1), copy), both(outer[copy], get(value(g.arg(loop, 1), copy))));
    const auto running = [&](Term i) {
      Ids lanes = outer;
      for (int copy = 0; copy < copies(); ++copy) {
        if (flagged) lanes[copy] = none;
        if (ragged) lanes[copy] = both(lanes[copy], i < term(g.arg(loop), copy));
        if (g.arity(loop) > 1) lanes[copy] = both(lanes[copy], get(value(g.arg(loop, 1), copy)));
      }
      return lanes;
    };
    const Id going = variable(any_copy(running(index(0))), false);
    const Term i(b, b.open(Op::Loop, {ragged ? b.index(largest_size) : value(g.arg(loop)), going}));
    bind(loop, {i});
    masks = running(i);
    lower_children(loop);
    set(going, any_copy(running(i + 1)));
    b.close();
    masks = outer;
  }

  constexpr void lower_in_sequence(Id id) {
    const Op op = g.op(id);
    const Id fold = op == Op::Fold ? id : g.arg(id);
    const int fields = g.fields(fold);
    if (op != Op::Fold) {
      const Accumulator& from = accumulator(fold);
      const Ids& source = op == Op::Total    ? from.variables
                          : op == Op::Before ? from.before
                                             : from.after;
      return define(id, copies(), [&](int copy) {
        const Id field = source[copy * fields + static_cast<int>(g[id].imm)];
        return op == Op::Total ? get(field).id : field;
      });
    }
    if (accumulator(fold).started) return accumulate(fold, fold_values(fold));
    const Ids state = accumulator(fold).variables;
    const Ids before = get_all(state);
    const int own = state.size() / fields;
    Ids after = before;
    for (int copy = 0; copy < copies(); ++copy) {
      const int first = copy % own * fields;
      const Ids next =
          call(g.arg(fold), after.slice(first, fields) + fold_values(fold, copy), copy);
      for (int k = 0; k < fields; ++k)
        after[first + k] =
            under(copy < own ? none : real_iterations_[copy / own - 1], next[k], after[first + k]);
    }
    const bool partly = variance && variance->diverges(g[fold].region);
    for (int k = 0; k < state.size(); ++k)
      set(state[k], partly ? under(masks[k / fields], after[k], before[k]) : after[k]);
    accumulator(fold).before = before;
    accumulator(fold).after = after;
  }

  Ids real_iterations_;  // Whether each but the first of the jammed iterations is in range.
};

}  // namespace weft::cpu
