#pragma once

#include <weft/passes/inliner.hpp>
#include <weft/passes/reducible_writes.hpp>

namespace weft::passes {

/// Turns accumulation into reduction. A reducible Write leaves its nest for a new one, with the
/// loops in the order that it wants. That is what makes the gradient of a matrix product two matrix
/// products. Writes share their new loops for as long as their orders agree, and a costly value is
/// stored as late as it can be, which is where its array is smallest.
class ReduceWrites final : Inliner {
 public:
  constexpr ReduceWrites(const Graph& source, Builder& target)
      : Inliner(source, target),
        plans_(ReducibleWrites(source).innermost()),
        results_(plans_.size()),
        opens_(plans_.size()) {}
  using Inliner::run;

 private:
  using Group = List<int>;  // Positions in `plans_`.

  static constexpr std::int64_t block_cells = 1 << 20;
  static constexpr std::int64_t least_block = 64;

  struct Stored {
    Id value = none;
    Ids loops;  // What its array is indexed by.
    Id array = none;
  };

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (op == Op::Join) return join(to, images(from.args(id)));
    if (op != Op::Write && op != Op::Each && op != Op::For) return Inliner::rewrite(id);
    Group here;
    for (int k = 0; k < plans_.size(); ++k) {
      if (plans_[k].write == id) return none;
      if (plans_[k].top() == (op == Op::Each ? from.arg(id) : id)) here.push(k);
    }
    if (op != Op::Each) {
      const Id made = Inliner::rewrite(id);
      if (!here.empty()) move_out(here);
      return made;
    }
    Ids bags{mapped(id, 1) ? copy(id) : none};
    for (const int k : here)
      if (writes_in(from, id).contains(plans_[k].write)) bags.push(results_[k]);
    return join(to, bags);
  }

  constexpr void move_out(const Group& group) {
    top_ = plans_[group[0]].top();
    const Ids copied = image.slice(top_, from[top_].end - top_);
    for (Id id = top_; id < from[top_].end; ++id) image[id] = none;
    for (const int k : group) opens_[k] = mapped(plans_[k].write);
    start_ = to.index(0);
    length_ = mapped(top_);
    if (const Id width = widest_stored_row(group))
      descend_in_blocks(group, Term(to, width));
    else
      descend(group, 0);
    for (int k = 0; k < copied.size(); ++k) image[top_ + k] = copied[k];
  }

  // Of the matrices that would have a row for each iteration of the whole nest.
  constexpr Id widest_stored_row(const Group& group) {
    Id width = none;
    for (const int k : group)
      for (const Id id : plans_[k].costly) {
        if (plans_[k].stored_at(from, id) > 0 || plans_[k].stored_rank(from, id) < 2) continue;
        const Id extent = from.rank(id) > 0 ? image[from.extent(id, 0)] : mapped(plans_[k].nest[1]);
        width = width ? binary(to, Op::Max, width, extent) : extent;
      }
    return width;
  }

  // Takes the outermost loop a block at a time, so that what is stored stays bounded.
  constexpr void descend_in_blocks(const Group& group, Term width) {
    const Term n(to, length_);
    const Term block = ir::max(block_cells / ir::max(width, 1), least_block);
    Ids outer;
    Ids sums;
    for (const int k : group) outer.push_new(opens_[k]);
    for (const Id open : outer) {
      const Id dest = to.arg(open, 1);
      sums.push(ir::replicate(to, to.shape(dest), to.constant(to.type(dest), 0)));
    }
    const auto position = [&](int k) { return outer.find(mapped(plans_[k].write)); };
    sums = iterate(to, as_size(to, divide_up(n, block)), sums, Calls([&](const Ids& in) {
                     start_ = Term(to, in[0]) * block;
                     length_ = as_size(to, ir::min(block, n - Term(to, start_)));
                     Ids inner;
                     for (int j = 0; j < outer.size(); ++j)
                       inner.push(to.make(kind_of(to[outer[j]]), {to.arg(outer[j]), in[1 + j]}));
                     for (const int k : group) opens_[k] = inner[position(k)];
                     descend(group, 0);
                     Ids bags(outer.size());
                     for (const int k : group)
                       bags[position(k)] = join(to, {bags[position(k)], results_[k]});
                     for (int j = 0; j < outer.size(); ++j)
                       inner[j] = closed(to, inner[j], bags[j])[0];
                     return inner;
                   }));
    for (const int k : group) {
      Id& sum = sums[position(k)];
      results_[k] = sum ? write_block(to, outer[position(k)], {sum}, {}, to.shape(sum)) : none;
      sum = none;
    }
  }

  constexpr Id open_loop(Id loop) {
    const Id made = to.open(Op::For, {loop == top_ ? length_ : mapped(loop)});
    image[loop] = loop == top_ ? binary(to, Op::Add, start_, made) : made;
    opened_[loop] = made;
    return made;
  }

  constexpr void close_loop(Id loop) {
    to.close();
    image[loop] = opened_[loop] = none;
  }

  // With `depth` loops open, gives each Write's bag, or its sum if the cell has been chosen.
  constexpr void descend(const Group& group, int depth) {
    const int stored_before = stored_.size();
    store_costly_values(group, depth);
    Group pending;
    for (const int k : group)
      if (depth < plans_[k].order.size())
        pending.push(k);
      else
        results_[k] = compute({from.arg(plans_[k].write, 1)})[0];
    while (!pending.empty()) {
      const ReducibleWrite& first = plans_[pending[0]];
      Group together;
      Group later;
      for (const int k : pending) (share_loop(first, plans_[k], depth) ? together : later).push(k);
      enter(together, depth);
      pending = later;
    }
    stored_.truncate(stored_before);
  }

  static constexpr bool share_loop(const ReducibleWrite& a, const ReducibleWrite& b, int depth) {
    return a.order[depth] == b.order[depth] && (depth < a.choosing) == (depth < b.choosing);
  }

  constexpr void enter(const Group& group, int depth) {
    const ReducibleWrite& first = plans_[group[0]];
    const Id loop = open_loop(first.order[depth]);
    descend(group, depth + 1);
    if (depth < first.choosing) {
      close_loop(first.order[depth]);
      for (const int k : group) results_[k] = to.make({Op::Each}, {loop, results_[k]});
      return;
    }
    for (const int k : group) {
      const Id zero = to.constant(to.type(results_[k]), 0);
      results_[k] = to.make({Op::Fold}, {to.arg(opens_[k]), zero, results_[k]});
    }
    close_loop(first.order[depth]);
    for (const int k : group) {
      results_[k] = to.make({Op::Total, to.type(to.arg(results_[k], 1))}, {results_[k]});
      if (depth == plans_[k].choosing) results_[k] = write_sum(k);
    }
  }

  constexpr Id write_sum(int k) {
    const ReducibleWrite& plan = plans_[k];
    const Ids summed = plan.order.drop(plan.choosing);
    const auto add = [&](Id) {
      // The indices may stand in these loops, but do not use them. An image stops `force` there.
      for (const Id loop : summed) image[loop] = to.index(0);
      const Ids cell = compute(cell_of(from, plan.write));
      for (const Id loop : summed) image[loop] = none;
      return write(to, opens_[k], {results_[k]}, cell);
    };
    if (!plan.fallible) return add(none);
    // An index is checked only if some iteration would have used it.
    Term reached(to, to.truth(true));
    for (const Id loop : summed) reached = reached & (Term(to, mapped(loop)) > 0);
    return each(to, Op::When, reached, add);
  }

  constexpr void store_costly_values(const Group& group, int depth) {
    // In order, so that each reads the earlier ones from memory.
    List<int> owner(from[top_].end - top_);
    for (const int k : group)
      for (const Id id : plans_[k].costly)
        if (plans_[k].stored_at(from, id) == depth) owner[id - top_] = k + 1;
    for (int offset = 0; offset < owner.size(); ++offset) {
      if (!owner[offset]) continue;
      const ReducibleWrite& plan = plans_[owner[offset] - 1];
      Ids loops;
      for (const Id loop : plan.loops_around(from, top_ + offset))
        if (plan.order.find(loop) >= depth) loops.push(loop);
      const Id array = store(top_ + offset, loops);
      stored_.push({top_ + offset, loops, array});
    }
  }

  constexpr Id store(Id value, const Ids& loops) {
    if (loops.empty()) return compute({value})[0];
    const Id loop = open_loop(loops[0]);
    const Id row = store(value, loops.drop(1));
    close_loop(loops[0]);
    return collect(to, loop, {row}, to.shape(row))[0];
  }

  // Copies what `values` need into the open loop, reading what has been stored.
  constexpr Ids compute(const Ids& values) {
    for (const Stored& s : stored_) {
      Ids at = s.loops;
      bool in_reach = true;
      for (Id& i : at) in_reach &= (i = opened_[i]) != none;
      if (in_reach) image[s.value] = element(to, s.array, at);
    }
    const Ids made = force(values);
    for (const Stored& s : stored_) image[s.value] = none;
    return made;
  }

  const List<ReducibleWrite> plans_;
  Ids results_;  // By plan: its bag or sum so far,
  Ids opens_;    // and its accumulator.
  Id top_ = none;
  Id start_ = none;  // The part of the outermost loop that is being made.
  Id length_ = none;
  Ids opened_ = Ids(from.size);  // For each loop of the nest, the new one that is open.
  List<Stored> stored_;
};

constexpr bool has_reducible_writes(const Graph& g) {
  return has_adjoint_writes(g) && !ReducibleWrites(g).innermost().empty();
}

constexpr void reduce_writes(const Graph& from, Builder& to) { ReduceWrites(from, to).run(); }

}  // namespace weft::passes
