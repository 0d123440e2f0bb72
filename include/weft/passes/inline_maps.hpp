#pragma once

#include <weft/ir/operators.hpp>
#include <weft/passes/inliner.hpp>

namespace weft::passes {

/// Fuses a map into whatever reads it, by computing each element where it is read. That pays when
/// the element is read once, or is cheaper to compute again than to store. Views cost nothing, so
/// they always go. Maps that stay may still fuse side by side, in the next pass.
class InlineMaps final : Inliner {
 public:
  constexpr InlineMaps(const Graph& source, Builder& target, bool keep_loops)
      : Inliner(source, target), users_(source), arrays_(source.size), keep_loops_(keep_loops) {
    for (Id id = 1; id < from.size; ++id)
      if (from.op(id) == Op::Index) note_reuse(id);
    decide(root);
  }
  using Inliner::run;

 private:
  static constexpr int loop_cost = 1000;
  static constexpr int guarded_read_cost = 12;
  static constexpr int recompute_limit = 24;  // About what a store and a load cost.

  struct Facts {
    int row_cost;     // Of reading it with one index.
    int cost;         // Of reading one scalar from it.
    Id expires;       // The first write in place to an array that it reads.
    bool lazy;        // Reading it computes it.
    bool reused;      // Some loop reads the same scalars again,
    bool row_reused;  // or the same rows.
  };

  constexpr Id rewrite(Id id) override {
    const Id made = Inliner::rewrite(id);
    return from.nodes[id].op == Op::Index && !arrays_[id].lazy ? manifest(made) : made;
  }

  // How much to trust an index that wraps around or is clamped.
  struct Trust {
    bool clamps;
    Ids dividends;  // Their quotients index other axes, so their remainders lose nothing.
  };

  // Adds the loops whose iterations `index` tells apart. Those of `i + j` meet again.
  constexpr void add_covered(Id index, const Trust& trust, Ids& loops, int& unit_terms,
                             bool scaled) const {
    const Op op = from.op(index);
    if (is_loop(op)) {
      loops.push(index);
      unit_terms += scaled ? 0 : 1;
    } else if (op == Op::Add || op == Op::Sub || op == Op::Mul ||
               (trust.clamps && (op == Op::Min || op == Op::Max))) {
      for (int k = 0; k < 2; ++k)
        add_covered(from.arg(index, k), trust, loops, unit_terms, scaled || op == Op::Mul);
    } else if (op == Op::Check || op == Op::Select) {
      add_covered(from.arg(index, 1), trust, loops, unit_terms, scaled);
    } else if (op == Op::Cast || (op == Op::Rem && trust.dividends.contains(from.arg(index)))) {
      add_covered(from.arg(index), trust, loops, unit_terms, scaled);
    }
  }

  constexpr Ids covered_by(const Ids& indices, bool whole_chain) const {
    Trust trust{whole_chain, {}};
    for (Id index : indices) {
      while (from.op(index) == Op::Check || from.op(index) == Op::Rem)
        index = from.arg(index, from.op(index) == Op::Check ? 1 : 0);
      if (whole_chain && from.op(index) == Op::Div) trust.dividends.push(from.arg(index));
    }
    Ids covered;
    for (const Id index : indices) {
      Ids loops;
      int unit_terms = 0;
      add_covered(index, trust, loops, unit_terms, false);
      if (unit_terms > 1) continue;
      // In start + j, a start that is read from memory is taken to move with its loop.
      if (from.op(index) == Op::Add && is_loop(from.op(from.arg(index, 1))))
        loops.push(enclosing_loop(from, from.arg(index)));
      covered.append(loops);
    }
    return covered;
  }

  constexpr bool repeats(Id array, Id reader, const Ids& covered) const {
    for (Id r = from[reader].region; !from.within(array, r); r = from[r].region)
      if (from.op(r) != Op::When && !covered.contains(r)) return true;
    return false;
  }

  constexpr void note_reuse(Id reader) {
    Facts& direct = arrays_[from.arg(reader)];
    direct.row_reused |= repeats(from.arg(reader), reader, covered_by(from.args(reader, 1), false));
    bool last = from.rank(reader) == 0;
    for (const Id user : users_.of(reader)) last = last || from.op(user) != Op::Index;
    Ids indices;
    for (Id id = reader; last && from.op(id) == Op::Index; id = from.arg(id)) {
      indices.append(from.args(id, 1));
      arrays_[from.arg(id)].reused |= repeats(from.arg(id), reader, covered_by(indices, true));
    }
  }

  constexpr void decide(Id region) {
    for (Id id = from[region].child; id; id = from.nodes[id].next) {
      const Op op = from.nodes[id].op;
      if (is_region(op)) decide(id);
      if (op == Op::For && is_map(id)) decide_map(id);
      if (op == Op::For && !delayed[id]) hold_rows(id);
      if (op == Op::Index && from.rank(id) > 0 && arrays_[from.arg(id)].lazy) {
        const Facts& whole = arrays_[from.arg(id)];
        arrays_[id].lazy = pays({id}, 0, whole.cost - whole.row_cost, whole.expires);
      }
    }
  }

  // The rows of an array that is stored are built in place.
  constexpr void hold_rows(Id loop) {
    for (const Id output : outputs.of(loop)) {
      if (from.op(output) != Op::Collect) continue;
      const Id row = from.arg(output, 1);
      if (from.op(row) != Op::Collect || !from.within(row, loop) || !delayed[from.arg(row)])
        continue;
      delayed[from.arg(row)] = false;
      hold_rows(from.arg(row));
    }
  }

  constexpr Id overwritten_at(Id array, Id after) const {
    while (from.op(array) == Op::Index) array = from.arg(array);
    if (from.op(array) == Op::Array) return from.size;
    for (const Id user : users_.of(array))
      if (user > after && (from.op(user) == Op::Open || from.op(user) == Op::InPlace ||
                           (from.op(user) == Op::State && from.arg(user) == array)))
        return user;
    return from.size;
  }

  constexpr void decide_map(Id loop) {
    int row_cost = 0;
    int loads = 0;
    Id expires = from.size;
    const auto depend_on = [&](Id array) {
      const Id limit = arrays_[array].lazy ? arrays_[array].expires : overwritten_at(array, loop);
      expires = limit < expires ? limit : expires;
    };
    for (Id id = loop + 1; id < from[loop].end;) {
      const Node& n = from.nodes[id];
      if (n.op == Op::Index) {
        const Facts& read = arrays_[from.arg(id)];
        if (read.lazy) row_cost += arrays_[id].lazy ? read.row_cost : read.cost;
        if (n.rank == 0 && loads++ > 0) row_cost += 2;
        if (from.arg(id) < loop) depend_on(from.arg(id));
      } else if (is_loop(n.op) && !delayed[id]) {
        row_cost += loop_cost;
      } else if (n.op == Op::Open || n.op == Op::Sorted || n.op == Op::HostCall) {
        row_cost += loop_cost;
      } else if (n.op == Op::Check) {
        row_cost += from.op(n.region) == Op::When ? guarded_read_cost : 2;
      } else if (is_scalar_op(n.op) && !is_index_arithmetic(id)) {
        row_cost += info(n.op).cost;
      }
      if (delayed[id]) depend_on(outputs.of(id)[0]);
      id = delayed[id] ? n.end : id + 1;
    }
    const Ids arrays = outputs.of(loop);
    int deeper = 0;
    for (const Id array : arrays) {
      const Id row = from.arg(array, 1);
      if (from.rank(row) > 0) depend_on(row);
      if (arrays_[row].lazy && arrays_[row].cost > deeper) deeper = arrays_[row].cost;
    }
    row_cost = row_cost < 64 * loop_cost ? row_cost : 64 * loop_cost;
    delayed[loop] =
        pays(arrays, row_cost, row_cost + deeper, expires) && !is_better_stored(loop, row_cost);
    for (const Id array : arrays) arrays_[array].lazy = delayed[loop];
  }

  constexpr bool is_better_stored(Id loop, int row_cost) const {
    const Id array = outputs.of(loop)[0];
    if (from.has(loop, flag::on_host) && is_read_off_host(loop)) return true;
    // Reverse mode pulls only the winner of a minimum, if it can see the loop that made it.
    if (keep_loops_) return row_cost >= loop_cost && !is_only_searched(array);
    return is_small_product(array) && is_reduced(array);
  }

  constexpr bool is_read_off_host(Id loop) const {
    for (const Id array : outputs.of(loop))
      for (const Id user : users_.of(array))
        if (!from.within(loop, enclosing_loop(from, user)) &&
            !from.has(enclosing_loop(from, user), flag::on_host))
          return true;
    return false;
  }

  constexpr bool is_only_searched(Id array) const {
    for (const Id read : users_.of(array))
      for (const Id user : users_.of(read))
        if (from.op(user) != Op::Fold ||
            !(is_single(from, from.arg(user), Op::Min) || is_single(from, from.arg(user), Op::Max)))
          return false;
    return true;
  }

  // A matrix of sums that takes no more room than an argument. Alone, its nest is tiled.
  constexpr bool is_small_product(Id array) const {
    const Id row = from.arg(array, 1);
    if (from.rank(array) != 2 || from.op(row) != Op::Collect ||
        from.op(from.arg(row, 1)) != Op::Total)
      return false;
    return has_shape_of_argument(from, array);
  }

  // Whether its elements go, through any maps, into a reduction, which a tile cannot hold.
  constexpr bool is_reduced(Id array) const {
    for (const Id user : users_.of(array)) {
      if (from.rank(user) > 0 && user > array && is_reduced(user)) return true;
      if (from.rank(user) > 0 || from.op(user) != Op::Index) continue;
      for (const Id output : outputs.of(from[user].region))
        if (from.op(output) == Op::Total ||
            (from.op(output) == Op::Collect && output > array && is_reduced(output)))
          return true;
    }
    return false;
  }

  constexpr bool is_index_arithmetic(Id id) const {
    const Id operand = from.arg(id, from.arity(id) - 1);
    if (from.type(operand) == Type::Bool) return true;
    return from.type(operand) == Type::I64 && from.op(from.arg(id)) != Op::Index &&
           from.op(operand) != Op::Index && (info(from.op(id)).cost <= 1 || from.op(id) <= Op::Rem);
  }

  // Whether sibling `arrays` should be computed where they are read.
  constexpr bool pays(const Ids& arrays, int row_cost, int cost, Id expires) {
    Ids reads;
    for (const Id array : arrays) {
      Facts& facts = arrays_[array];
      facts = {row_cost, cost, expires, false, facts.reused, facts.row_reused};
      if ((cost > 0 && facts.reused) || (row_cost > 0 && facts.row_reused)) return false;
      for (const Id user : users_.of(array)) {
        if (last_read(user) > expires) return false;
        if (from.op(user) == Op::Index)
          reads.push_new(from.arity(user) > 2 ? user : from.arg(user, 1));
        else if (from.op(user) != Op::Collect)
          return false;
        else if (cost > 0 && !from.within(array, from.arg(user)))
          return false;
        else
          reads.push_new(from.arg(user));
      }
    }
    return cost * (reads.size() - 1) <= recompute_limit;
  }

  constexpr Id last_read(Id user) const {
    Id last = user;
    if (from.op(user) == Op::Index && from.rank(user) > 0)
      for (const Id next : users_.of(user)) last = last_read(next) > last ? last_read(next) : last;
    return last;
  }

  const Users users_;
  List<Facts> arrays_;
  bool keep_loops_;
};

constexpr void inline_maps(const Graph& from, Builder& to) { InlineMaps(from, to, false).run(); }

/// The same, but it keeps the arrays whose elements took a loop. Reverse mode reads them again.
constexpr void inline_cheap_maps(const Graph& from, Builder& to) {
  InlineMaps(from, to, true).run();
}

}  // namespace weft::passes
