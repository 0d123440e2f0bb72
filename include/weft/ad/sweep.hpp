#pragma once

#include <weft/ad/transform.hpp>

namespace weft::ad {

/// How a kind of node passes its adjoint on to its operands: `static void pull(Sweep&, Id)`.
template <Op op>
struct Adjoint;

/// The return sweep of reverse mode. It holds each node's adjoint as far as it is known. A scalar's
/// is a sum; an array's is an accumulator, so that reading one element costs one write.
class Sweep : public Differentiator {
 public:
  /// Passes the adjoint of `id` on.
  constexpr virtual void pull(Id id) = 0;

  /// Runs a region's nodes again, in the open region, keeping what pulling them will need.
  constexpr virtual void recompute(Id region) = 0;

  constexpr void pull_all(const Ids& ids) {
    for (int k = ids.size() - 1; k >= 0; --k) {
      if (!active[ids[k]]) continue;
      to.site = from.nodes[ids[k]].site;
      pull(ids[k]);
    }
  }
  constexpr void pull_contents(Id region) {
    Ids ids;
    for (Id id = from.nodes[region].child; id; id = from.nodes[id].next) ids.push(id);
    pull_all(ids);
  }

  /// Adds `d`, if there is one, to the adjoint of `id`, or of its element or row `at`.
  constexpr void add(Id id, Id d, Ids at = {}) {
    if (!d || !active.has_derivative(id)) return;
    for (; from.rank(id) > 0 && from.op(id) == Op::Index; id = from.arg(id))
      at = images(from.args(id, 1)) + at;
    Slot& slot = slots_[id];
    if (from.rank(id) == 0) {
      slot.value = slot.value ? binary(to, Op::Add, slot.value, d) : d;
    } else if (at.empty() && !slot.value && !slot.bags &&
               (!slot.open || to.depth_of(slot.open) == to.depth())) {
      slot = {d, none, none};
    } else {
      open_accumulator(id);
      add_bag(id, write_block(to, slot.open, {d}, at, images(from.shape(id)).drop(at.size())));
    }
  }
  constexpr void add_bag(Id array, Id bag) {
    slots_[array].bags = join(to, {slots_[array].bags, bag});
  }

  /// The finished adjoint of `id`, which is forgotten. `none` stands for zero.
  constexpr Id take(Id id) {
    const Slot slot = slots_[id];
    slots_[id] = {};
    return slot.bags ? closed(to, slot.open, slot.bags)[0] : slot.value;
  }
  constexpr Id take_or_zero(Id id) {
    const Id d = take(id);
    return d ? d : zeros_like(to, image[id]);
  }

  constexpr bool is_untouched(Id id) const { return !slots_[id].value && !slots_[id].open; }

  /// Keeps an adjoint with a node that has none of its own to pass on, until it is taken.
  constexpr void keep(Id id, Id d) { slots_[id].value = d; }
  constexpr Id kept(Id id) const { return slots_[id].value; }

  /// The active scalars and arrays from outside that a region uses.
  constexpr Ids captured_by(Id region) const {
    Ids used = captures(from, region);
    for (const Id output : round.outputs.of(region))
      if (from.op(output) == Op::Collect || from.op(output) == Op::Merge)
        used.push(delivered(output, region));
    Ids found;
    for (Id id : used) {
      if (!active[id] || id >= region) continue;
      while (from.rank(id) > 0 && from.op(id) == Op::Index) id = from.arg(id);
      if (is_float(from.type(id))) found.push_new(id);
      if (from.op(id) == Op::Lambda)
        for (const Id inner : captured_by(id)) found.push_new(inner);
    }
    return found;
  }

  constexpr Id plus(Type type) {
    Id& made = plus_[type == Type::F32 ? 0 : 1];
    if (!made) to.add_flag(made = monoid(to, Op::Add, type), flag::adjoint);
    return made;
  }

  /// Sets the adjoints of some nodes aside while the return sweep of a region collects more.
  class Boundary;

 protected:
  using Differentiator::Differentiator;
  constexpr ~Sweep() = default;

 private:
  struct Slot {
    Id value;  // The sum, or what the accumulator was opened on.
    Id open;
    Id bags;
  };

  constexpr void open_accumulator(Id array) {
    Slot& slot = slots_[array];
    if (slot.open) return;
    const Id dest =
        slot.value ? slot.value : zeros(to, from.type(array), images(from.shape(array)));
    slot.open = to.make({Op::Open, Type::None, 0, flag::adjoint}, {plus(from.type(array)), dest});
  }

  List<Slot> slots_ = List<Slot>(from.size);
  Id plus_[2] = {none, none};
};

class Sweep::Boundary {
 public:
  Ids scalars;
  Ids arrays;

  constexpr Boundary(Sweep& sweep, const Ids& captured) : s_(sweep) {
    for (const Id id : captured) {
      const bool is_array = s_.from.rank(id) > 0;
      (is_array ? arrays : scalars).push(id);
      if (is_array) s_.open_accumulator(id);
    }
    for (const Id id : scalars) sums_.push(s_.take(id));
    earlier_bags_ = take_bags();
  }

  /// What the scalars have collected. `none` stands for zero.
  constexpr Ids take_sums() {
    Ids sums = scalars;
    for (Id& sum : sums) sum = s_.take(sum);
    return sums;
  }

  /// What the arrays have collected.
  constexpr Ids take_bags() {
    Ids bags;
    for (const Id id : arrays) {
      bags.push(s_.slots_[id].bags);
      s_.slots_[id].bags = none;
    }
    return bags;
  }

  /// Adds to the arrays the `bags` of each run of a new region.
  constexpr void deliver(Id region, const Ids& bags) {
    for (int k = 0; k < bags.size(); ++k)
      if (bags[k])
        earlier_bags_[k] =
            join(s_.to, {earlier_bags_[k], s_.to.make({Op::Each}, {region, bags[k]})});
  }

  /// Puts the adjoints back, with `sums` added to the scalars.
  constexpr void leave(const Ids& sums) {
    for (int k = 0; k < scalars.size(); ++k) s_.keep(scalars[k], sums_[k]);
    for (int k = 0; k < sums.size(); ++k) s_.add(scalars[k], sums[k]);
    for (int k = 0; k < arrays.size(); ++k) s_.slots_[arrays[k]].bags = earlier_bags_[k];
  }

 private:
  Sweep& s_;
  Ids sums_;
  Ids earlier_bags_;
};

}  // namespace weft::ad
