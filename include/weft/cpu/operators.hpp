#pragma once

#include <weft/cpu/panels.hpp>

namespace weft::cpu {

/// A layer of lowering: applying a reduction's operator, to values, across lanes and to cells.
class Operators : public Panels {
 public:
  using Panels::Panels;

 protected:
  constexpr ~Operators() = default;

  constexpr virtual void lower(Id id) = 0;

  /// The state of a Fold that takes one value after another.
  struct Accumulator {
    Id fold;
    Ids variables;  ///< By copy, then by field.
    Id started;     ///< A variable, if the fold may begin with nothing.
    Ids before{};
    Ids after{};
  };

  constexpr Ids values(Ids ids, int copy) {
    for (Id& id : ids) id = value(id, copy);
    return ids;
  }

  /// What an operator gives for one copy's operands.
  constexpr Ids call(Id lambda, const Ids& operands, int copy = 0) {
    if (is_monoid_operator(g, lambda)) {
      Ids results = operands.slice(0, g.arity(lambda));
      for (int k = 0; k < results.size(); ++k)
        results[k] = arithmetic(monoid_of(g, lambda, k), b.type(results[k]), results[k],
                                operands[results.size() + k]);
      return results;
    }
    // The operator sees this copy alone, so its captures must too.
    Ids captured;
    if (copies() > 1)
      for (const Id id : captures(g, lambda))
        if (!is_shared(id)) captured.push(id);
    const List<Binding> saved = narrow_to(captured, copy);
    const Ids outer = masks;
    const Interior* const guesses = interior;
    masks = {outer[copy]};
    interior = nullptr;
    for (Id id = g[lambda].child; id; id = g.nodes[id].next)
      if (g.nodes[id].op == Op::Param)
        bind(id, {operands[static_cast<int>(g[id].imm)]});
      else
        lower(id);
    const Ids results = values(g.args(lambda), 0);
    masks = outer;
    interior = guesses;
    restore(saved);
    return results;
  }

  constexpr Ids fold_inits(Id fold, int copy = 0) {
    return values(g.args(fold, 1).slice(0, g.fields(fold)), copy);
  }
  constexpr Ids fold_values(Id fold, int copy = 0) {
    return values(g.args(fold, 1 + g.fields(fold)), copy);
  }

  constexpr Ids neutrals(Id lambda) {
    Ids found = g.args(lambda);
    for (Id& field : found) field = b.constant(g.type(field), neutral(g.op(field), g.type(field)));
    return found;
  }

  constexpr Ids variables(Ids inits, bool pack) {
    for (Id& init : inits) init = variable(init, pack);
    return inits;
  }
  constexpr Ids get_all(Ids variables) {
    for (Id& each : variables) each = get(each);
    return variables;
  }
  constexpr void set_all(const Ids& variables, const Ids& made) {
    for (int k = 0; k < variables.size(); ++k) set(variables[k], made[k]);
  }

  constexpr Accumulator& accumulator(Id fold) {
    int k = accumulators.size() - 1;
    while (accumulators[k].fold != fold) --k;
    return accumulators[k];
  }

  /// Adds one scalar for each field to a fold's total.
  constexpr void accumulate(Id fold, const Ids& more) {
    const Accumulator total = accumulator(fold);
    const auto add = [&] {
      set_all(total.variables, call(g.arg(fold), get_all(total.variables) + more));
    };
    if (!total.started) return add();
    const Term started = get(total.started);
    when(started, add);
    when(!started,
         [&] { set_all(total.variables + Ids{total.started}, more + Ids{b.truth(true)}); });
  }

  /// The combination of all lanes, in order.
  constexpr Ids across(Id lambda, Ids packs) {
    if (is_monoid_operator(g, lambda)) {
      for (int k = 0; k < packs.size(); ++k)
        packs[k] = across(monoid_of(g, lambda, k), Term(b, packs[k]));
      return packs;
    }
    for (int distance = 1; distance < machine.lanes; distance *= 2) {
      Ids moved = packs;
      for (Id& x : moved) x = shuffle(Pattern::Exchange, x, x, distance);
      packs = call(lambda, packs + moved);
    }
    for (Id& x : packs) x = lane(x, b.index(0));
    return packs;
  }

  constexpr Id across(Op monoid, Term pack) {
    // Looking for NaN once, beside the steps, halves the time from the first to the last.
    const bool extreme =
        is_float(pack.type()) && is_pack(pack) && (monoid == Op::Min || monoid == Op::Max);
    Id x = pack;
    for (int distance = machine.lanes / 2; distance > 0; distance /= 2) {
      const Id other = shuffle(Pattern::Exchange, x, x, distance);
      x = extreme ? instruction(Op::Pure, Code::Limit, pack.type(), true, {x, other},
                                static_cast<int>(monoid))
                  : binary(b, monoid, x, other);
    }
    x = lane(x, b.index(0));
    if (!extreme) return x;
    return select(b, any(unequal(pack, pack)),
                  b.constant(pack.type(), highest(pack.type()) | highest(pack.type()) >> 1), x);
  }

  constexpr void lower_update(Id id) {
    const Id first = g.arg(id, 2);
    const Id kernel = outermost_for(g, id);
    const bool owned = kernel && first < kernel && sharing_of(g, kernel) == Sharing::Owners;
    if (g.arg(id) && variance && !owned && first < lanes_loop && !varies(g.arg(id, 1)))
      return update_from_all(id);
    for (int copy = 0; copy < copies(); ++copy) {
      if (!owned) {
        update_copy(id, copy);
        continue;
      }
      const Term share = divide_up(current(buffer(first).length), Term(b, owners));
      const Id own = within(term(g.arg(id, 1), copy) - share * Term(b, owner), share);
      if (variance) {
        const Id outer = masks[copy];
        masks[copy] = both(outer, own);
        update_copy(id, copy);
        masks[copy] = outer;
      } else {
        when(own, [&] { update_copy(id, copy); });
      }
    }
  }

  List<Accumulator> accumulators;
  Id owner = b.index(0);
  Id owners = b.index(1);

 private:
  constexpr void update_copy(Id id, int copy) {
    const Id op = g.arg(id);
    const Id mask = masks[copy];
    const int fields = g.fields(id);
    Ids more = values(g.args(id, 2 + fields), copy);
    List<Cells> at;
    for (int k = 0; k < fields; ++k) at.push(cells(g.arg(id, 2 + k), g.arg(id, 1), copy));
    const Cells& like = at[0];
    const bool one_cell = variance && !like.stride && !like.indices;
    const bool distinct = !variance || buffer(g.arg(id, 2)).interleaved ||
                          (like.stride && b.is_const(like.stride, 1));
    if (op && one_cell) return update_one_cell(op, at, more, mask);
    if (op && distinct) {
      Ids old;
      for (int k = 0; k < fields; ++k)
        old.push(cast(b, b.type(more[k]), read(at[k], mask, Op::Impure)));
      more = call(op, old + more, copy);
    }
    for (int k = 0; k < fields; ++k)
      write(at[k], more[k], mask, op && !distinct ? monoid_of(g, op, k) : Op::Select);
  }

  // The copies too aim at one cell, so they are combined before their lanes are.
  constexpr void update_from_all(Id id) {
    const Id op = g.arg(id);
    const int fields = g.fields(id);
    const Ids nothing = neutrals(op);
    Ids total = nothing;
    for (int copy = 0; copy < copies(); ++copy) {
      Ids more = values(g.args(id, 2 + fields), copy);
      for (int k = 0; k < fields; ++k) more[k] = under(masks[copy], more[k], nothing[k]);
      total = call(op, total + more);
    }
    List<Cells> at;
    for (int k = 0; k < fields; ++k) at.push(cells(g.arg(id, 2 + k), g.arg(id, 1), 0));
    when(masks[0] ? any_copy(masks) : b.truth(true), [&] { update_one_cell(op, at, total, none); });
  }

  // Every lane aims at one cell, through a monoid.
  constexpr void update_one_cell(Id op, const List<Cells>& at, Ids more, Id mask) {
    const Ids nothing = neutrals(op);
    for (int k = 0; k < more.size(); ++k) more[k] = under(mask, more[k], nothing[k]);
    when(mask ? any(mask) : b.truth(true), [&] {
      Ids old;
      for (int k = 0; k < more.size(); ++k)
        old.push(cast(b, b.type(more[k]), read(at[k], none, Op::Impure)));
      const Ids sums = call(op, old + across(op, more));
      for (int k = 0; k < more.size(); ++k)
        effect(Code::Store, {at[k].address, cast(b, at[k].type, sums[k])});
    });
  }
};

}  // namespace weft::cpu
