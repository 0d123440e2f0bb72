#pragma once

#include <weft/cpu/regions.hpp>

namespace weft::cpu {

/// A layer of lowering: the reductions and scans of the loop that has the lanes.
class LaneFolds : public Regions {
 public:
  using Regions::Regions;

 protected:
  constexpr ~LaneFolds() = default;

  constexpr void begin_folds(Id loop, int packs) {
    folds_ = {};
    for (const Id fold : members(g, loop, Op::Fold)) {
      if (!wanted.empty() && !wanted[fold]) continue;
      LaneFold state{fold, Method::Tree, {}};
      if (only_counts(fold)) {
        state.method = Method::Count;
      } else if (loop != summarised && is_scan(g, fold)) {
        state.method = Method::Prefix;
        state.packs = variables(get_all(accumulator(fold).variables), true);
      } else if (is_monoid_operator(g, g.arg(fold))) {
        state.method = Method::Partial;
        for (int copy = 0; copy < packs; ++copy)
          state.packs.append(variables(neutrals(g.arg(fold)), true));
      }
      folds_.push(state);
    }
  }

  constexpr void end_folds() {
    for (const LaneFold& state : folds_) {
      if (state.packs.empty()) continue;
      Ids packs = get_all(state.packs);
      if (state.method == Method::Partial) {
        accumulate(state.fold, across(g.arg(state.fold), pairwise(state.fold, packs, false)));
        continue;
      }
      for (Id& x : packs) x = lane(x, b.index(0));
      set_all(accumulator(state.fold).variables, packs);
    }
  }

  Id summarised = none;   ///< A loop whose scans give no prefixes, and so are reductions.
  Id valid_lanes = none;  ///< In the masked body, how many lanes are in range.

 private:
  enum class Method : std::uint8_t {
    Count,    // Adds up Booleans; perhaps with prefixes that only place packed stores.
    Partial,  // A monoid, with a total per lane until the end.
    Tree,     // Any other reduction: each block becomes one value.
    Prefix,
  };
  struct LaneFold {
    Id fold;
    Method method;
    Ids packs;  // Variables: a Partial's by copy, or a Prefix's carry.
    Ids before{};
    Ids after{};
  };

  constexpr bool only_counts(Id fold) const {
    const Id op = g.arg(fold);
    const Id counted = g.arg(fold, 2);
    if (g.fields(fold) != 1 || !is_monoid_operator(g, op) || monoid_of(g, op) != Op::Add ||
        !is_integer(g.type(counted)) || g.op(counted) != Op::Cast ||
        g.type(g.arg(counted)) != Type::Bool)
      return false;
    for (Id id = fold + 1; id < g[g[fold].region].end && g[fold].region != summarised; ++id)
      for (int k = 0; k < g.arity(id); ++k) {
        const Id input = g.arg(id, k);
        if (g.op(id) == Op::Running && input == fold) return false;
        if (g.op(input) == Op::Before && g.arg(input) == fold &&
            !(g.op(id) == Op::Store && g.has(id, flag::packed) && k == 1))
          return false;
      }
    return true;
  }

  // Combines several copies' fields into one's. In order, each lane gets a run of neighbours.
  constexpr Ids pairwise(Id fold, Ids packs, bool in_order) {
    const int fields = g.fields(fold);
    while (packs.size() > fields) {
      Ids halved;
      for (int first = 0; first < packs.size(); first += 2 * fields) {
        Ids operands = packs.slice(first, 2 * fields);
        for (int k = 0; k < fields && in_order; ++k) {
          operands[k] = shuffle(Pattern::Evens, packs[first + k], packs[first + fields + k]);
          operands[fields + k] =
              shuffle(Pattern::Odds, packs[first + k], packs[first + fields + k]);
        }
        halved.append(call(g.arg(fold), operands));
      }
      packs = halved;
    }
    return packs;
  }

  // Each lane combined with all before it. No lane depends on a later one, so a tail needs no mask.
  constexpr Ids prefixes(Id op, Ids packs) {
    const bool padded = is_monoid_operator(g, op);
    for (int distance = 1; distance < machine.lanes; distance *= 2) {
      Ids earlier = packs;
      if (padded) earlier = neutrals(op);
      for (int k = 0; k < packs.size(); ++k)
        earlier[k] = shuffle(Pattern::ShiftUp, packs[k], earlier[k], distance);
      const Ids joined = call(op, earlier + packs);
      for (int k = 0; k < packs.size(); ++k)
        packs[k] =
            padded ? joined[k] : select(b, first_lanes(b.index(distance)), packs[k], joined[k]);
    }
    return packs;
  }

  constexpr Ids last_lanes(Ids packs) {
    for (Id& x : packs)
      x = valid_lanes ? lane(x, Term(b, valid_lanes) - 1) : shuffle(Pattern::Spread, x, x);
    return packs;
  }

  constexpr void lower_across_lanes(Id id) override {
    const Id fold = g.op(id) == Op::Fold ? id : g.arg(id);
    int position = 0;
    while (folds_[position].fold != fold) ++position;
    LaneFold& state = folds_[position];
    if (id != fold) {
      const Ids& source = g.op(id) == Op::Before ? state.before : state.after;
      return define(id, copies(), [&](int copy) {
        return source[copy * g.fields(fold) + static_cast<int>(g[id].imm)];
      });
    }
    state.before = state.after = {};
    switch (state.method) {
      case Method::Count: return count(state);
      case Method::Partial: return add_partials(state);
      case Method::Tree: return reduce_block(fold);
      case Method::Prefix: return scan_block(state);
    }
  }

  constexpr void count(LaneFold& state) {
    const Id total = accumulator(state.fold).variables[0];
    Term so_far = get(total);
    for (int copy = 0; copy < copies(); ++copy) {
      state.before.push(so_far);
      // Of a number that was made outside the loop, the task has only that number.
      const Id number = g.arg(state.fold, 2);
      const Id flag = number > lanes_loop ? g.arg(number) : number;
      const Id counted = both(masks[copy], cast(b, Type::Bool, value(flag, copy)));
      so_far =
          so_far + Term(b, instruction(Op::Pure, Code::CountLanes, Type::I64, false, {counted}))
                       .to(so_far.type());
    }
    set(total, so_far);
  }

  constexpr void add_partials(const LaneFold& state) {
    const int fields = g.fields(state.fold);
    for (int copy = 0; copy < copies(); ++copy) {
      const Ids own = state.packs.slice(copy * fields, fields);
      const Ids old = get_all(own);
      const Ids sums = call(g.arg(state.fold), old + fold_values(state.fold, copy));
      for (int k = 0; k < fields; ++k) set(own[k], under(masks[copy], sums[k], old[k]));
    }
  }

  constexpr void reduce_block(Id fold) {
    const Id op = g.arg(fold);
    if (valid_lanes) return accumulate(fold, last_lanes(prefixes(op, fold_values(fold))));
    Ids packs;
    for (int copy = 0; copy < copies(); ++copy) packs.append(fold_values(fold, copy));
    accumulate(fold, across(op, pairwise(fold, packs, !commutes(g, op))));
  }

  constexpr void scan_block(LaneFold& state) {
    const Id op = g.arg(state.fold);
    Ids carry = get_all(state.packs);
    for (int copy = 0; copy < copies(); ++copy) {
      const Ids local = prefixes(op, fold_values(state.fold, copy));
      const Ids after = call(op, carry + local);
      state.after.append(after);
      for (int k = 0; k < after.size(); ++k)
        state.before.push(shuffle(Pattern::ShiftUp, after[k], carry[k], 1));
      // This equals the last lane of `after`, without a shuffle between one carry and the next.
      carry = call(op, carry + last_lanes(local));
    }
    set_all(state.packs, carry);
  }

  List<LaneFold> folds_;
};

}  // namespace weft::cpu
