#pragma once

#include <weft/ad/transform.hpp>

namespace weft::ad {

/// Forward mode: copies a function with a tangent, for each direction, beside every active node.
/// All but scalar operations and reductions are linear, so their tangent is the same node on
/// tangents. That goes for accumulators and bags too.
class Forward final : public Differentiator {
 public:
  constexpr Forward(const Round& current, const Ids& copied, Id jvp)
      : Differentiator(current, copied, current.graph.arg(jvp)),
        jvp_(jvp),
        seeds_(seeds_of(from, from.arg(jvp))),
        directions_(static_cast<int>(from[jvp].imm)),
        tangents_(from.size * directions_) {}

  /// The tangents of the results, one direction after another.
  constexpr Ids run() {
    for (const Id id : steps_of(from, from.arg(jvp_)))
      if (active[id] || from[id].region == from[jvp_].region) replay(id);
    Ids found;
    for (int d = 0; d < directions_; ++d)
      for (const Id y : results_of(from, from.arg(jvp_))) found.push(tangent_or_zero(y, d));
    return found;
  }

 private:
  constexpr Id& tangent(Id id, int d) { return tangents_[id * directions_ + d]; }
  constexpr Id tangent_or_zero(Id id, int d) {
    return active[id] && !is_region(from.op(id)) ? tangent(id, d) : zeros_like(to, image[id]);
  }

  template <class F>
  constexpr void for_each_direction(const Ids& ids, const F& f) {
    for (const Id id : ids)
      for (int d = 0; d < directions_; ++d) f(id, d);
  }

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (!active[id] || op == Op::Lambda) return Transform::rewrite(id);
    if (is_region(op)) return region(id);
    if (op == Op::Fold && !is_sum(from, from.arg(id))) return fold_with_tangents(id);
    const Id made = image[id] = Transform::rewrite(id);
    for (int d = 0; d < directions_; ++d) {
      const Id found = differentiate(id, d);
      tangent(id, d) = found;
    }
    return made;
  }

  constexpr Id differentiate(Id id, int d) {
    const Op op = from.op(id);
    if (is_scalar_op(op)) return of_scalar(id, d);
    switch (op) {
      case Op::Seed: {
        const int k = seeds_.find(id);
        return k < 0 ? tangent(from.arg(id), d) : mapped(jvp_, 1 + d * seeds_.size() + k);
      }
      case Op::InPlace: return tangent(from.arg(id), d);
      case Op::Check: return like(id, {mapped(id), tangent(from.arg(id, 1), d)}, 2);
      case Op::State: return like(id, {tangent(id, d), none}, 2);
      case Op::Merge:
        return like(id, {mapped(id), mapped(id, 1), tangent(id, d), other_side(id, d)}, 4);
      case Op::Total:
      case Op::Running:
      case Op::Before: return of_fold(id, d);
      case Op::Custom: return transposed_pullback(id, d);
      case Op::Part: return of_custom(id, d);
      default: return linear(id, d);
    }
  }

  // A node like `id` whose first `count` arguments are `head`.
  constexpr Id like(Id id, const Ids& head, int count) {
    return remake(to, kind_of(from[id]),
                  images(from.shape(id)) + head + images(from.args(id, count)));
  }

  constexpr Id linear(Id id, int d) {
    Ids args = from.args(id);
    for (Id& x : args) {
      const bool is_bag = x && from.type(x) == Type::None && !is_region(from.op(x));
      const bool varies = is_bag || (is_float(from.type(x)) && from.op(x) != Op::Blank);
      x = varies ? tangent_or_zero(x, d) : image[x];
    }
    return like(id, args, args.size());
  }

  constexpr Id of_scalar(Id id, int d) {
    const Type type = from.type(id);
    if (from.op(id) == Op::Select)
      return select(to, mapped(id), tangent_or_zero(from.arg(id, 1), d),
                    tangent_or_zero(from.arg(id, 2), d));
    Id sum = none;
    for (int k = 0; k < from.arity(id); ++k) {
      if (!active[from.arg(id, k)] || is_flat(from.op(id), k)) continue;
      const Id term = chain(to, from, image, id, k, tangent(from.arg(id, k), d), type);
      sum = sum ? binary(to, Op::Add, sum, term) : term;
    }
    return sum;
  }

  // Until a State or a Merge is made, its tangent is that of its first value. This holds a
  // Merge's second.
  constexpr Id& other_side(Id merge, int d) {
    if (!merges_.contains(merge)) {
      merges_.push(merge);
      other_sides_.append(Ids(directions_));
    }
    return other_sides_[merges_.find(merge) * directions_ + d];
  }

  constexpr Id region(Id id) {
    Ids states;
    for (const Id state : members(from, id, Op::State))
      if (active[state]) states.push(state);
    for_each_direction(states,
                       [&](Id state, int d) { hold(tangent(state, d), from.arg(state), d); });
    return replay_region(id, [&] {
      replay_contents(id);
      for_each_direction(states, [&](Id state, int d) {
        const Id next = tangent_or_zero(from.arg(state, 1), d);
        to.set_arg(tangent(state, d), 1, next);
      });
      for_each_direction(round.outputs.of(id), [&](Id output, int d) {
        if (!active[output] || from.op(output) != Op::Merge) return;
        hold(from.arg(output) == id ? tangent(output, d) : other_side(output, d),
             delivered(output, id), d);
      });
    });
  }

  constexpr void hold(Id& slot, Id value, int d) { slot = tangent_or_zero(value, d); }

  // `fields`, then the tangents of the floats among them for each direction.
  constexpr Ids with_tangents(const Ids& fields) {
    Ids all = images(fields);
    for (int d = 0; d < directions_; ++d)
      for (const Id x : fields)
        if (is_float(from.type(x))) all.push(tangent_or_zero(x, d));
    return all;
  }

  // An associative operator stays so on values with their tangents.
  constexpr Id fold_with_tangents(Id fold) {
    const Id op = from.arg(fold);
    const int fields = from.fields(fold);
    const Ids inits = with_tangents(from.args(fold, 1).slice(0, fields));
    List<Type> types;
    for (const Id init : inits) types.push(to.type(init));
    const Id dual = lambda(to, types + types, Calls([&](const Ids& in) {
                             for (const Id param : members(from, op, Op::Param)) {
                               const int k = static_cast<int>(from[param].imm);
                               const int side = k / fields * inits.size();
                               image[param] = in[side + k % fields];
                               for (int d = 0; d < directions_ && is_float(from.type(param)); ++d)
                                 tangent(param, d) = in[side + tangent_field(op, k % fields, d)];
                             }
                             replay_contents(op);
                             return with_tangents(from.args(op));
                           }),
                           flag::promised);
    return to.make({Op::Fold}, Ids{dual} + inits + with_tangents(from.args(fold, 1 + fields)));
  }

  constexpr int tangent_field(Id op, int field, int d) const {
    int position = from.arity(op);
    for (int k = 0; k < from.arity(op); ++k)
      if (is_float(from.type(from.arg(op, k)))) position += k < field ? d + 1 : d;
    return position;
  }

  constexpr Id of_fold(Id id, int d) {
    const Id op = from.arg(from.arg(id));
    if (is_sum(from, op)) return linear(id, d);
    return to.make(
        {from.op(id), from.type(id), tangent_field(op, static_cast<int>(from[id].imm), d)},
        {mapped(id)});
  }

  // A pullback is linear, so its own pullback is the forward rule. The next round expands that.
  constexpr Id transposed_pullback(Id custom, int d) {
    const CustomRule rule(from, custom);
    Ids args{image[rule.pullback]};
    for (const Id x : rule.arguments) args.push(tangent_or_zero(x, d));
    return to.make({Op::Vjp}, args);
  }

  constexpr Id of_custom(Id part, int d) {
    const Id y = CustomRule(from, from.arg(part)).results[static_cast<int>(from[part].imm)];
    return add_arrays(to, linear(part, d), active[y] ? tangent(y, d) : none);
  }

  Id jvp_;
  Ids seeds_;
  int directions_;
  Ids tangents_;
  Ids merges_;
  Ids other_sides_;
};

}  // namespace weft::ad
