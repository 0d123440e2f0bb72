#pragma once

#include <weft/ir/rewriter.hpp>
#include <weft/ir/term.hpp>
#include <weft/passes/lifetimes.hpp>
#include <weft/passes/stencils.hpp>

namespace weft::passes {

/// Turns a functional graph into an imperative one. Rows are built where they end up, and an
/// array's last user takes over its buffer, so updates happen in place and time loops swap two
/// buffers.
class Bufferise final : Rewriter {
 public:
  constexpr Bufferise(const Graph& source, Builder& target)
      : Rewriter(source, target),
        outputs_(source),
        lifetimes_(source),
        place_of_(source.size),
        places_(1) {}

  constexpr void run() {
    copy_constants();
    walk(root);
    Ids results;
    for (int k = 0; k < from.arity(root); ++k)
      results.push(from.rank(from.arg(root, k)) == 0 ? mapped(root, k) : deliver(k));
    to.set_args(root, results);
  }

 private:
  struct Place {
    Id buffer = none;
    Id offset = none;
    Ids strides;
    bool owned = false;  // It is a whole Alloc, which its last user may take.
  };

  constexpr const Place& place(Id array) const { return places_[place_of_[array]]; }
  constexpr Id put(Id array, Place where) {
    place_of_[array] = places_.size();
    places_.push(static_cast<Place&&>(where));
    return none;
  }

  constexpr Place whole(Id buffer, const Ids& shape) {
    Ids strides = shape;
    Term stride = index_term(to, 1);
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      strides[axis] = stride;
      if (axis > 0) stride = stride * Term(to, shape[axis]);
    }
    return {buffer, to.index(0), strides, true};
  }
  constexpr Id own(Id array, Id buffer) {
    return put(array, whole(buffer, images(from.shape(array))));
  }

  constexpr Place part(const Place& of, const Ids& at) {
    Term offset(to, of.offset);
    for (int k = 0; k < at.size(); ++k) offset = offset + Term(to, at[k]) * Term(to, of.strides[k]);
    return {of.buffer, offset, of.strides.drop(at.size()), false};
  }

  constexpr Id allocate(Type type, const Ids& shape) {
    return to.make({Op::Alloc, type, 0, 0, shape.size()}, shape);
  }
  constexpr Id load(const Place& cell) {
    return to.make({Op::Load, to.type(cell.buffer)}, {cell.buffer, cell.offset});
  }
  constexpr void store(const Place& cell, Id value, int flags = 0) {
    to.make({Op::Store, Type::None, 0, flags}, {cell.buffer, cell.offset, value});
  }

  constexpr void copy_cells(const Place& dest, const Place& source, const Ids& shape) {
    if (shape.empty()) return store(dest, load(source));
    const Id i = to.open(Op::For, {shape[0]});
    copy_cells(part(dest, {i}), part(source, {i}), shape.drop(1));
    to.close();
  }

  constexpr bool can_take(Id user, int k) const {
    return place(from.arg(user, k)).owned && lifetimes_.is_last_use(user, k);
  }

  // A buffer that holds argument k of `user`, and that nothing else will read.
  constexpr Id take(Id user, int k) {
    const Id array = from.arg(user, k);
    if (can_take(user, k)) return place(array).buffer;
    const Ids shape = images(from.shape(array));
    const Id buffer = allocate(from.type(array), shape);
    if (from.op(array) != Op::Blank) copy_cells(whole(buffer, shape), Place(place(array)), shape);
    return buffer;
  }

  // Moves the contents of each source to its destination, all at once.
  constexpr void exchange(const Ids& destinations, Ids sources) {
    for (int k = 0; k < sources.size(); ++k) {
      if (sources[k] == destinations[k]) continue;
      to.make({Op::Swap}, {destinations[k], sources[k]});
      swapped_.push(destinations[k]);
      swapped_.push(sources[k]);
      if (const int moved = sources.find(destinations[k]); moved > k) sources[moved] = sources[k];
      sources[k] = none;
    }
  }

  constexpr Id rewrite(Id id) override {
    switch (from.nodes[id].op) {
      case Op::Array: return put(id, {copy(id), to.index(0), images(from.args(id)), false});
      case Op::Index: {
        Place found = part(place(from.arg(id)), images(from.args(id, 1)));
        return from.rank(id) == 0 ? load(found) : put(id, static_cast<Place&&>(found));
      }
      case Op::Table:
      case Op::Blank: return fill_table(id);
      case Op::InPlace:
        if (!can_take(id, 0)) to.reject(Mistake::CopyNeeded);
        return own(id, take(id, 0));
      case Op::Check: return is_implied(mapped(id)) ? mapped(id, 1) : copy(id);
      case Op::Sorted: return sort(id);
      case Op::For: return parallel_loop(id);
      case Op::Loop: return sequential_loop(id);
      case Op::When: return side(id);
      case Op::State:
      case Op::Final:
      case Op::Merge: return current_value(id);
      case Op::Open: return open_accumulator(id);
      case Op::Write: return write(id);
      case Op::Closed:
        return own(id, buffers_[image[from.arg(id)] + static_cast<int>(from[id].imm)]);
      case Op::Collect:
      case Op::Each:
      case Op::Join: return none;
      default: return copy(id);
    }
  }

  // Whether the branches around this point have made sure of an index. From here on reads stay put.
  constexpr bool is_implied(Id ok) const {
    if (to.op(ok) != Op::Within || to.level(to.depth()).branch == 0) return false;
    Prover prover(to);
    for (int depth = 1; depth <= to.depth(); ++depth)
      if (const Id region = to.level(depth).region; to.op(region) == Op::When)
        prover.assume(to.arg(region));
    return prover.within(to.arg(ok), to.arg(ok, 1));
  }

  constexpr Id fill_table(Id id) {
    own(id, allocate(from.type(id), images(from.shape(id))));
    for (int k = 0; k < from.arity(id); ++k) store(part(place(id), {to.index(k)}), mapped(id, k));
    return none;
  }

  constexpr Id sort(Id id) {
    const Place keys = place(from.arg(id));
    const bool whole_vector = to.shape(keys.buffer) == images(from.shape(id)) &&
                              to.is_const(keys.offset, 0) && to.is_const(keys.strides[0], 1);
    const Id source = whole_vector ? keys.buffer : take(id, 0);
    own(id, allocate(from.type(id), images(from.shape(id))));
    to.make({Op::Sort, Type::None, from[id].imm},
            {source, place(id).buffer, image[from.extent(id, 0)]});
    return none;
  }

  constexpr void allocate_collected(Id array) {
    if (from.op(array) != Op::Collect || place_of_[array]) return;
    Ids shape = images(from.shape(array));
    shape[0] = mapped(from.arg(array));
    if (!shape.contains(none)) put(array, whole(allocate(from.type(array), shape), shape));
  }

  constexpr Id parallel_loop(Id id) {
    // Results come first, so that a destination of the wrong shape is found before any is written.
    if (from[id].region == root)
      for (const Id result : from.args(root)) allocate_collected(result);
    const Ids outputs = outputs_.of(id);
    for (const Id output : outputs) allocate_collected(output);
    const Id loop = image[id] = to.open(Op::For, {mapped(id)}, from[id].flags & flag::on_host);
    Ids unplaced;
    for (const Id output : outputs) {
      if (from.op(output) != Op::Collect) continue;
      const Id row = from.arg(output, 1);
      const bool in_place = from.op(row) == Op::Collect && from[row].region == id &&
                            !place_of_[row] && from.arity(row) == 2 && from.arity(output) == 2;
      if (in_place)
        put(row, part(place(output), {loop}));
      else
        unplaced.push(output);
    }
    walk(id);
    for (const Id output : unplaced) store_row(output);
    to.close();
    return loop;
  }

  constexpr void store_row(Id collect) {
    const bool packed = from.arity(collect) > 2;
    const Id row = from.arg(collect, 1);
    if (packed) to.open(Op::When, {mapped(collect, 2)});
    const Place dest = part(place(collect), {mapped(collect, packed ? 3 : 0)});
    if (from.rank(row) == 0)
      store(dest, image[row], packed ? flag::packed : 0);
    else
      copy_cells(dest, Place(place(row)), images(from.shape(row)));
    if (packed) to.close();
  }

  // The variable or buffer behind a State or a Merge waits in `homes_`.
  constexpr Id current_value(Id id) {
    const Id home = homes_[from.op(id) == Op::Final ? from.arg(id) : id];
    if (from.rank(id) > 0) return own(id, home);
    return to.make({Op::Get, from.type(id), 0, from[id].flags}, {home});
  }

  constexpr Id variable(Id init) { return to.make({Op::Variable, to.type(init)}, {init}); }

  constexpr Id sequential_loop(Id id) {
    const Ids states = members(from, id, Op::State);
    for (const Id state : states)
      homes_[state] = from.rank(state) > 0 ? take(state, 0) : variable(mapped(state));
    Ids inputs{mapped(id)};
    if (from.arity(id) > 1) inputs.push(homes_[from.arg(id, 1)]);
    const Id loop = image[id] =
        to.open(Op::Loop, inputs, from[id].flags & flag::on_host, Stencil(from, id).reach());
    walk(id);
    hand_on(states, 1);
    to.close();
    return loop;
  }

  // Moves argument k of each State or Merge to its home.
  constexpr void hand_on(const Ids& nodes, int k) {
    Ids destinations;
    Ids sources;
    for (const Id id : nodes) {
      if (from.rank(id) == 0) {
        to.make({Op::Set}, {homes_[id], mapped(id, k)});
        continue;
      }
      const Id source = take(id, k);
      if (!homes_[id]) homes_[id] = to.depth_of(source) < to.depth() ? source : empty_outside(id);
      destinations.push(homes_[id]);
      sources.push(source);
    }
    exchange(destinations, sources);
  }

  constexpr Id empty_outside(Id array) {
    const Id zero = to.index(0);
    return to.make_at(to.depth() - 1, {Op::Alloc, from.type(array), 0, 0, 1}, &zero, 1);
  }

  constexpr Id side(Id id) {
    if (!outputs_.second_side(id)) return copy(id);
    const bool first = outputs_.first_side(id) == id;
    // A scalar that the second side only passes on is the variable's first value.
    Ids moved;
    for (const Id merge : outputs_.of(id)) {
      if (from.op(merge) != Op::Merge) continue;
      const Id other = from.arg(merge, 3);
      const bool preset =
          from.rank(merge) == 0 && (from.op(other) == Op::Const || other < from.arg(merge));
      if (first && from.rank(merge) == 0)
        homes_[merge] = variable(preset ? image[other] : to.constant(from.type(merge), 0));
      if (first || !preset) moved.push(merge);
    }
    const Id when = to.open(Op::When, {mapped(id)});
    walk(id);
    hand_on(moved, first ? 2 : 3);
    to.close();
    return when;
  }

  // An Open's image is where its buffers start in `buffers_`.
  constexpr Id open_accumulator(Id id) {
    Ids taken;
    for (int k = 1; k < from.arity(id); ++k) taken.push(take(id, k));
    buffers_.append(taken);
    return buffers_.size() - taken.size();
  }

  constexpr bool is_own_row(Id write) const {
    const Id row = from.arg(write, 1 + from.fields(from.arg(write)));
    return from.op(row) == Op::For && outermost_for(from, row) == row;
  }

  constexpr Id write(Id id) {
    const Id open = from.arg(id);
    const int fields = from.fields(open);
    const Ids buffers = buffers_.slice(image[open], fields);
    const Ids values = images(from.args(id, 1).slice(0, fields));
    const Id offset =
        part(whole(none, images(from.shape(from.arg(open, 1)))), images(from.args(id, 1 + fields)))
            .offset;
    if (!from.arg(open) && from.has(open, flag::unique))
      for (int k = 0; k < fields; ++k) store({buffers[k], offset, {}}, values[k]);
    else
      to.make({Op::Update, Type::None, 0, is_own_row(id) ? flag::own_row : 0},
              Ids{mapped(open), offset} + buffers + values);
    return none;
  }

  // The imm of a Result has a bit for the address word of each argument that it may overwrite.
  constexpr Id deliver(int k) {
    const Id array = from.arg(root, k);
    const Id buffer = take(root, k);
    const Ids shape = images(from.shape(array));
    Word overwrites = 0;
    if (!swapped_.contains(buffer) && to.shape(buffer) == shape) {
      to.set_imm(buffer, k + 1);
      for (Id id = from[root].child; id && buffer == place(array).buffer; id = from.nodes[id].next)
        if (from.op(id) == Op::Array && from[id].imm < 63 && lifetimes_.may_overwrite(array, id))
          overwrites |= Word{1} << from[id].imm;
    }
    return to.make({Op::Result, from.type(array), overwrites, 0, shape.size()},
                   shape + Ids{buffer});
  }

  const Outputs outputs_;
  const Lifetimes lifetimes_;
  List<int> place_of_;
  List<Place> places_;
  Ids homes_ = Ids(from.size);
  Ids buffers_;
  Ids swapped_;
};

constexpr void bufferise(const Graph& from, Builder& to) { Bufferise(from, to).run(); }

}  // namespace weft::passes
