#pragma once

#include <weft/mpi/distribution.hpp>
#include <weft/passes/collect_writes.hpp>

namespace weft::mpi {

/// A collective is an Impure node with one operand. Its imm is the monoid that combines the ranks'
/// operands cell by cell, or else this, to stack them in rank order.
inline constexpr Op stacks = Op::Collect;

/// Turns a program on whole arrays into the one that each rank runs on its blocks. Collectives
/// stand wherever a value must cross ranks, however deep that is; those that nothing uses are dead.
class Localise final : Replayer {
 public:
  /// `unequal_blocks` is the failure for arrays that meet but are cut differently.
  constexpr Localise(const Graph& source, Builder& target, Word unequal_blocks)
      : Replayer(source, target),
        spread_(source),
        unequal_blocks_(unequal_blocks),
        blocks_(source.size),
        own_(source.size),
        made_(source.size) {}
  using Replayer::run;

 private:
  struct Block {
    Id count = none;
    Id offset = none;
  };

  constexpr Id rewrite(Id id) override {
    switch (from.nodes[id].op) {
      case Op::Input: return spread_.is_length(id) ? argument_length(id) : copy(id);
      case Op::Count: return spread_.is_length(id) ? filtered_length(id) : copy(id);
      case Op::For: return spread_.cut(id) ? shared_loop(id) : copy(id);
      case Op::Fold: return spread_.cut(from[id].region) ? fold(id) : copy(id);
      case Op::Total:
        if (!spread_.cut(from.source(id))) return copy(id);
        return made_[from.arg(id)][static_cast<int>(from[id].imm)];
      case Op::Index: return read(id);
      case Op::Open: return open(id);
      case Op::Write: return write_cell(id);
      case Op::Each:
      case Op::Join: return bag(id);
      case Op::Closed: return spread_.is_partial(from.arg(id)) ? close(id) : copy_block(id);
      default: return copy_block(id);
    }
  }

  // Collectives

  constexpr Id combined(Op monoid, Id x) {
    return shaped(to, Op::Impure, to.type(x), to.shape(x), {x}, static_cast<Word>(monoid));
  }
  constexpr Ids stacked(Ids values) {
    for (Id& x : values)
      x = shaped(to, Op::Impure, to.type(x), Ids{ranks_} + to.shape(x), {x},
                 static_cast<Word>(stacks));
    return values;
  }

  // Blocks

  constexpr Id argument_length(Id id) {
    const auto word = [&](int k) {
      return to.make({Op::Input, Type::I64, from[id].imm - header::first_extent + k, flag::size},
                     {});
    };
    blocks_[id] = {word(header::first_extent), word(header::offset)};
    if (!rank_) rank_ = word(header::rank);
    if (!ranks_) ranks_ = word(header::ranks);
    return word(header::length);
  }

  constexpr Id filtered_length(Id id) {
    const Id count = copy(id);
    const Id counts = stacked({count})[0];
    const Id offset = iterate(to, rank_, {to.index(0)}, Calls([&](const Ids& in) {
                                return Ids{binary(to, Op::Add, in[1], element(to, counts, in[0]))};
                              }))[0];
    blocks_[id] = {count, as_size(to, offset)};
    return as_size(to, combined(Op::Add, count));
  }

  constexpr Term count_of(const Cut& cut) const { return {to, blocks_[cut.length].count}; }

  // The index, in the whole, of this rank's first row.
  constexpr Term start_of(const Cut& cut) const {
    const Term offset(to, blocks_[cut.length].offset);
    return cut.backwards ? Term(to, image[cut.length]) - offset - count_of(cut) : offset;
  }

  constexpr void require_equal(Id x, Id y) {
    remake(to, {Op::Assert, Type::None, unequal_blocks_}, {binary(to, Op::Eq, x, y), x, y});
  }
  constexpr void require_same_blocks(const Ids& nodes) {
    for (const Id id : nodes)
      require_equal(count_of(spread_.cut(nodes[0])), count_of(spread_.cut(id)));
  }

  // Copies a node, with this rank's extent if it is a distributed array.
  constexpr Id copy_block(Id id) {
    const Cut cut = spread_.cut(id);
    if (!cut) return copy(id);
    Ids inputs = images(from.inputs(id));
    inputs[cut.axis] = count_of(cut);
    const Op op = from.op(id);
    if (op == Op::Merge) require_same_blocks(from.args(id, 2));
    if (op == Op::State) {
      if (spread_.cut(from.arg(id, 1)).length < id) require_same_blocks(from.args(id));
      inputs.back() = none;
    }
    if (op == Op::Collect && from.arg(id, 1) == from.arg(id))
      inputs.back() = made_[from.arg(id)][0];
    if (op == Op::Filter && spread_.cut(from.arg(id, 1)))
      inputs[from.rank(id)] = block_like(from.arg(id), from.arg(id, 1));
    return to.make(kind_of(from[id]), inputs);
  }

  constexpr Id block_like(Id array, Id model) {
    const Cut cut = spread_.cut(model);
    if (!spread_.cut(array))
      return reindex(to, image[array], 0, count_of(cut), [&](Term i) { return start_of(cut) + i; });
    require_same_blocks({model, array});
    return image[array];
  }

  // Loops

  // A scan first finds each rank's total, and then runs from what the ranks before it give.
  constexpr Id shared_loop(Id id) {
    const Cut cut = spread_.cut(id);
    require_equal(mapped(id), image[cut.length]);
    for (Id inner = id + 1; inner < from[id].end; ++inner) {
      if (spread_.is_local(inner)) require_same_blocks({id, from.arg(inner)});
      if (is_remote_read(inner)) own_[inner] = broadcast(inner);
    }
    const Ids folds = members(from, id, Op::Fold);
    for (const Id fold : folds) made_[fold] = {};
    Id loop = own_iterations(id);
    List<Ids> totals;
    for (const Id fold : folds) totals.push(finish_fold(fold));
    if (scans(from, id)) loop = own_iterations(id);
    for (int k = 0; k < folds.size(); ++k) made_[folds[k]] = totals[k];
    return loop;
  }

  constexpr Id own_iterations(Id id) {
    const Cut cut = spread_.cut(id);
    const Id loop = own_[id] = to.open(Op::For, {count_of(cut)}, from[id].flags & flag::on_host);
    made_[id] = {image[id] = start_of(cut) + Term(to, loop)};
    walk(id);
    to.close();
    return loop;
  }

  constexpr Ids inits_of(Id fold) const {
    return images(from.args(fold, 1).slice(0, from.fields(fold)));
  }

  // The start value is combined once, afterwards, so each rank starts from nothing.
  constexpr Id fold(Id id) {
    const Id op = from.arg(id);
    const Ids values = images(from.args(id, 1 + from.fields(id)));
    if (!made_[id].empty()) return to.make({Op::Fold}, Ids{image[op]} + made_[id] + values);
    return to.make({Op::Fold},
                   Ids{with_neutral(op)} + nothing(op, inits_of(id)) + some(op, values));
  }

  // Gives the totals over all ranks, and leaves a scan's start values in `made_`.
  constexpr Ids finish_fold(Id id) {
    const Id op = from.arg(id);
    const Id loop = from[id].region;
    Ids own;
    for (int k = 0; k < to.fields(image[id]); ++k)
      own.push(to.make({Op::Total, to.type(to.arg(image[id], 1 + k)), k}, {image[id]}));
    Ids totals = inits_of(id);
    if (is_monoid_operator(from, op) && !scans(from, loop)) {
      for (int k = 0; k < totals.size(); ++k) {
        const Op monoid = monoid_of(from, op, k);
        totals[k] = binary(to, monoid, totals[k], combined(monoid, own[k]));
      }
      return totals;
    }
    const Ids parts = stacked(own);
    const bool backwards = spread_.cut(loop).backwards;
    const auto turn = [&](Id rank) {
      return backwards ? as_size(to, Term(to, ranks_) - 1 - Term(to, rank)) : rank;
    };
    const auto through = [&](Id count) {
      return iterate(to, count, inits_of(id), Calls([&](const Ids& in) {
                       return extend(op, in.drop(1), elements(to, parts, turn(in[0])));
                     }));
    };
    made_[id] = through(turn(rank_));
    return through(ranks_);
  }

  // Operators. One with no known neutral element gets a first field that says "there is a value".

  constexpr Ids nothing(Id op, const Ids& like) {
    const bool monoids = is_monoid_operator(from, op);
    Ids fields;
    if (!monoids) fields.push(to.truth(false));
    for (int k = 0; k < like.size(); ++k) {
      const Type type = to.type(like[k]);
      // A sum that starts from +0 may as well do so on every rank.
      const bool zero =
          !monoids || (monoid_of(from, op, k) == Op::Add && passes::is_zeros(to, like[k]));
      fields.push(to.constant(type, zero ? 0 : neutral(monoid_of(from, op, k), type)));
    }
    return fields;
  }
  constexpr Ids some(Id op, const Ids& values) {
    if (is_monoid_operator(from, op)) return values;
    return Ids{to.truth(true)} + values;
  }

  constexpr Ids apply(Id op, const Ids& operands) {
    for (const Id param : members(from, op, Op::Param))
      image[param] = operands[static_cast<int>(from[param].imm)];
    replay_contents(op);
    return images(from.args(op));
  }
  constexpr Ids apply_if(Id condition, Id op, const Ids& left, const Ids& right) {
    if (from.has(op, flag::fallible))
      return branch(to, condition, Calls([&](const Ids&) { return apply(op, left + right); }),
                    Calls([&](const Ids&) { return left; }));
    Ids fields = apply(op, left + right);
    for (int k = 0; k < fields.size(); ++k)
      fields[k] = ir::select(to, condition, fields[k], left[k]);
    return fields;
  }

  // `left` combined with a part that may be nothing.
  constexpr Ids extend(Id op, const Ids& left, const Ids& part) {
    if (is_monoid_operator(from, op)) return apply(op, left + part);
    return apply_if(part[0], op, left, part.drop(1));
  }

  constexpr Id with_neutral(Id op) {
    if (!op || is_monoid_operator(from, op)) return image[op];
    List<Type> types{Type::Bool};
    for (const Id field : from.args(op)) types.push(from.type(field));
    const int width = types.size();
    const Calls body([&](const Ids& in) {
      const Ids right = in.drop(width + 1);
      Ids fields =
          apply_if(binary(to, Op::And, in[0], in[width]), op, in.slice(1, width - 1), right);
      for (int k = 0; k < fields.size(); ++k)
        fields[k] = ir::select(to, in[0], fields[k], right[k]);
      return Ids{binary(to, Op::Or, in[0], in[width])} + fields;
    });
    return lambda(to, types + types, body,
                  flag::promised | (commutes(from, op) ? flag::commutative : 0));
  }

  // Reads

  constexpr bool is_remote_read(Id id) const {
    return from.op(id) == Op::Index && spread_.cut(from.arg(id)) && !spread_.cut(id) &&
           !spread_.is_local(id);
  }

  constexpr Id read(Id id) {
    const Cut cut = spread_.cut(from.arg(id));
    if (spread_.is_local(id))
      return shaped(to, Op::Index, from.type(id), images(from.shape(id)),
                    Ids{mapped(id)} + local_indices(id));
    if (!is_remote_read(id)) return copy_block(id);
    return element(to, spread_.sharer(id) ? own_[id] : broadcast(id),
                   images(spread_.indices(id).drop(cut.axis + 1)));
  }

  constexpr Ids local_indices(Id access) {
    const Ids at = spread_.indices(access);
    const int axis = spread_.cut(from.arg(access)).axis;
    Ids local = images(at);
    local[axis] = local_index(at[axis], spread_.sharer(access));
    return local;
  }
  constexpr Id local_index(Id index, Id loop) {
    if (index == loop) return own_[loop];
    const Term inner(to, local_index(from.arg(index, 1), loop));
    if (from.op(index) == Op::Sub) return count_of(spread_.cut(loop)) - 1 - inner;
    Ids check = images(from.args(index));
    check[1] = inner;
    return remake(to, kind_of(from[index]), check);
  }

  // The indices of an access by every rank, as far as `count`, in this rank's block.
  constexpr Ids shifted_indices(Id access, int count) {
    const Cut cut = spread_.cut(from.arg(access));
    Ids at = images(spread_.indices(access).slice(0, count));
    at[cut.axis] = Term(to, at[cut.axis]) - start_of(cut);
    return at;
  }

  // The row that a read wants, from the rank that has it. The others add nothing to it.
  constexpr Id broadcast(Id id) {
    const Id array = mapped(id);
    const Ids at = shifted_indices(id, spread_.cut(from.arg(id)).axis + 1);
    const Type type = from.type(id);
    const Op monoid = is_float(type) ? Op::Add : Op::Or;
    const Id owned = all_within(to, at, array);
    return combined(monoid, ir::tabulate(to, to.shape(array).drop(at.size()), [&](const Ids& cell) {
                      return either(
                          to, owned, [&] { return element(to, array, at + cell); },
                          [&] { return to.constant(type, neutral(monoid, type)); });
                    }));
  }

  // Writes. Those of a shared loop to a replicated accumulator go to one of the rank's own, whose
  // nodes are in `own_`.

  constexpr Id open(Id id) {
    if (spread_.cut(id)) require_same_blocks(from.args(id, 1));
    if (!spread_.is_partial(id)) return copy(id);
    const Ids dests = images(from.args(id, 1));
    Ids empty = nothing(from.arg(id), dests);
    for (Id& field : empty) field = ir::replicate(to, to.shape(dests[0]), field);
    own_[id] = to.make(kind_of(from[id]), Ids{with_neutral(from.arg(id))} + empty);
    return copy(id);
  }

  constexpr Id write_cell(Id id) {
    const Id open = from.arg(id);
    const Ids values = images(from.args(id, 1).slice(0, from.fields(open)));
    if (spread_.is_partial(id)) {
      own_[id] = write(to, own_[open], some(from.arg(open), values), images(cell_of(from, id)));
      return none;
    }
    if (spread_.is_local(id)) return write(to, image[open], values, local_indices(id));
    if (!spread_.cut(open)) return copy(id);
    const Ids at = shifted_indices(id, cell_of(from, id).size());
    return each(to, Op::When, all_within(to, at, mapped(open, 1)),
                [&](Id) { return write(to, image[open], values, at); });
  }

  constexpr Id bag(Id id) {
    if (from.op(id) == Op::Join) {
      Ids parts = from.args(id);
      for (Id& part : parts) part = own_[part];
      own_[id] = join(to, parts);
    } else if (const Id part = own_[from.arg(id, 1)]) {
      own_[id] = to.make({Op::Each}, {mapped(id), part});
    }
    return copy_remaining(id);
  }

  constexpr Id close(Id id) {
    const Id open = from.arg(id);
    const int field = static_cast<int>(from[id].imm);
    Ids dests = images(from.args(open, 1));
    if (mapped(id, 1)) dests = closed(to, image[open], mapped(id, 1));
    const Ids own = closed(to, own_[open], own_[from.arg(id, 1)]);
    if (is_monoid_operator(from, from.arg(open)))
      return merge_cells(monoid_of(from, from.arg(open), field), dests[field], own[field]);
    if (made_[open].empty() || !to.visible(made_[open][0]))
      made_[open] = write_in_rank_order(mapped(open), dests, stacked(own));
    return made_[open][field];
  }

  constexpr Id merge_cells(Op monoid, Id dest, Id own) {
    const Id all = combined(monoid, own);
    if (monoid == Op::Add && passes::is_zeros(to, dest)) return all;
    return ir::tabulate(to, to.shape(dest), [&](const Ids& at) {
      return binary(to, monoid, element(to, dest, at), element(to, all, at));
    });
  }

  constexpr Ids write_in_rank_order(Id op, const Ids& dests, const Ids& parts) {
    const auto cells = [&](const auto& self, Id open, const Ids& rows, const Ids& at) -> Id {
      if (to.rank(rows[0]) == 0)
        return each(to, Op::When, rows[0], [&](Id) { return write(to, open, rows.drop(1), at); });
      return each(to, Op::For, to.extent(rows[0], 0),
                  [&](Id i) { return self(self, open, elements(to, rows, i), at + Ids{i}); });
    };
    return accumulate(to, op, dests, 0, ranks_, [&](Id open, Id rank) {
      return cells(cells, open, elements(to, parts, rank), {});
    });
  }

  const Distribution spread_;
  const Word unequal_blocks_;
  Id rank_ = none;
  Id ranks_ = none;
  List<Block> blocks_;  // By distributed length.
  Ids own_;  // A shared loop's local index, a broadcast row, or a partial accumulator or bag.
  // A shared loop's whole index, a Fold's start values and then its totals, or an Open's results.
  List<Ids> made_;
};

}  // namespace weft::mpi
