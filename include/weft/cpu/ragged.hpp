#pragma once

#include <weft/cpu/staging.hpp>

namespace weft::cpu {

/// A gather in ragged rows that follow one another, as in a sparse matrix or a graph. Short rows
/// leave lanes idle and branches wrong, with few reads in flight. So it is done ahead, for a window
/// of positions that spans many rows.
struct RaggedGather {
  Id load = none;      ///< Of table[indices[position]].
  Id row = none;       ///< The inner loop,
  Id start = none;     ///< the position that it starts at,
  Id position = none;  ///< and the sum of the two.
  Id indices = none;
};

class RaggedGathers {
 public:
  /// Those in the loops that stand directly in `rows`.
  static constexpr List<RaggedGather> of(const Graph& g, Id rows) {
    List<RaggedGather> found;
    for (const Id row : members(g, rows, Op::For)) {
      if (g.op(g.arg(row)) != Op::Sub || holds_loop(g, row)) continue;
      const RaggedGathers search(g, rows, row);
      if (search.guesses_.has_edges())
        continue;  // The window is filled before those are confirmed.
      for (const Id load : members(g, row, Op::Load))
        if (const RaggedGather gather = search.match(load); gather.load && search.rows_adjoin())
          found.push(gather);
    }
    return found;
  }

 private:
  constexpr RaggedGathers(const Graph& graph, Id rows, Id row)
      : g_(graph),
        rows_(rows),
        row_(row),
        guesses_(graph, row, false),
        written_(written_in(graph, outermost_for(graph, rows))) {}

  constexpr Id without(Op op, Id id, int operand = 0) const {
    return g_.op(id) == op ? g_.arg(id, operand) : id;
  }

  constexpr bool reads_vector(Id id) const {
    return g_.op(id) == Op::Load && g_.arg(id) < rows_ && g_.rank(g_.arg(id)) == 1 &&
           !written_.contains(g_.arg(id)) && is_dense(g_.arg(id));
  }
  // A view's stride is confirmed before a row runs inline.
  constexpr bool is_dense(Id buffer) const {
    return g_.op(buffer) == Op::Alloc || g_.is_const(g_.arg(buffer), 1) ||
           guesses_.assumes_unit(g_.arg(buffer));
  }

  constexpr bool rows_adjoin() const {
    const Id stop = without(Op::Cast, g_.arg(g_.arg(row_)));
    const Id start = without(Op::Cast, g_.arg(g_.arg(row_), 1));
    if (g_.op(start) != Op::Load || g_.op(stop) != Op::Load || g_.arg(start) != g_.arg(stop))
      return false;
    const Interior outer(g_, rows_, true);
    const Offsets offsets(g_, outer, rows_);
    return offsets.stride(start, rows_) == 1 && offsets.start(stop) == offsets.start(start) + 1;
  }

  constexpr RaggedGather match(Id load) const {
    if (!reads_vector(load)) return {};
    const Id index = without(Op::Cast, without(Op::Check, guesses_.through(g_.arg(load, 1)), 1));
    if (!reads_vector(index) || !is_integer(g_.type(index))) return {};
    const Id position = guesses_.through(g_.arg(index, 1));
    const Id start = g_.arg(g_.arg(row_), 1);
    if (g_.op(position) != Op::Add || g_.arg(position) != start || g_.arg(position, 1) != row_)
      return {};
    return {load, row_, start, position, g_.arg(index)};
  }

  const Graph& g_;
  Id rows_;
  Id row_;
  Interior guesses_;
  Ids written_;
};

}  // namespace weft::cpu
