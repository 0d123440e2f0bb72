#pragma once

#include <cstdint>
#include <weft/ir/failure.hpp>
#include <weft/ir/op.hpp>
#include <weft/ir/type.hpp>
#include <weft/support/list.hpp>

namespace weft::ir {

using detail::List;

/// A node's position in its graph. The root is never an operand, so its id also means "nothing".
using Id = int;
using Ids = List<Id>;
inline constexpr Id root = 0;
inline constexpr Id none = 0;

inline constexpr int max_rank = 8;

namespace flag {
inline constexpr int size = 1;         ///< The value lies in [0, largest_size].
inline constexpr int commutative = 2;  ///< Of a Lambda.
inline constexpr int unique = 4;       ///< Of an Open: no two writes meet.
inline constexpr int packed = 8;      ///< Of a Store at the count of earlier iterations that store.
inline constexpr int serial = 16;     ///< Of a For that must stay on one thread.
inline constexpr int vector = 32;     ///< In CPU code: the value has a lane per iteration.
inline constexpr int promised = 64;   ///< Of a Lambda that Weft wrote and knows to be associative.
inline constexpr int effects = 128;   ///< Of a region that stores or sets, and so must stay.
inline constexpr int fallible = 256;  ///< Of a Lambda that holds a check.
inline constexpr int adjoint = 512;   ///< Of an Open or a Lambda that sums adjoints.
inline constexpr int on_host = 1024;  ///< Of a loop that must not run on a GPU.
inline constexpr int own_row = 2048;  ///< Of an Update whose first index is its outermost For's.
}  // namespace flag

// No default member initialisers: they would make the unused tail of a frozen graph costly.
struct Node {
  Op op;
  Type type;
  int rank;
  int flags;
  Id region;  ///< The region that holds this node.
  Id next;    ///< The node after it there.
  Id child;   ///< The first node that it holds.
  Id end;     ///< In a compact graph, the first id past this node and all that it holds.
  int first;  ///< Where its operands start.
  int count;
  Word imm;
  Site site;  ///< The line of the operation that it comes from, if that is known.
};

/// A program, as a read-only view. In a compact graph nothing is dead and ids follow execution
/// order, a region coming just before its contents. Passes take and give compact graphs.
struct Graph {
  const Node* nodes = nullptr;
  const Id* operands = nullptr;
  int size = 0;

  constexpr const Node& operator[](Id id) const { return nodes[id]; }
  constexpr Op op(Id id) const { return nodes[id].op; }
  constexpr Type type(Id id) const { return nodes[id].type; }
  constexpr int rank(Id id) const { return nodes[id].rank; }
  constexpr bool has(Id id, int flag) const { return (nodes[id].flags & flag) != 0; }

  constexpr Id extent(Id id, int axis) const { return operands[nodes[id].first + axis]; }
  constexpr Ids shape(Id id) const { return range(nodes[id].first, nodes[id].rank); }

  /// The operands that follow the extents.
  constexpr Id arg(Id id, int k = 0) const {
    return operands[nodes[id].first + nodes[id].rank + k];
  }
  constexpr int arity(Id id) const { return nodes[id].count - nodes[id].rank; }
  constexpr Ids args(Id id, int skip = 0) const {
    return range(nodes[id].first + nodes[id].rank + skip, arity(id) - skip);
  }
  /// The extents and the arguments.
  constexpr Ids inputs(Id id) const { return range(nodes[id].first, nodes[id].count); }

  constexpr bool is_const(Id id, Word value) const {
    return nodes[id].op == Op::Const && nodes[id].imm == value;
  }

  /// The region in which the value of `id` can be used: a loop's index lives inside it.
  constexpr Id scope(Id id) const { return is_loop(nodes[id].op) ? id : nodes[id].region; }

  /// Whether `id` is `region` or lies in it. The graph must be compact.
  constexpr bool within(Id id, Id region) const { return id >= region && id < nodes[region].end; }

  /// The region whose work an Output node delivers; for a Closed, the accumulator.
  constexpr Id source(Id output) const {
    const Op kind = nodes[output].op;
    return kind == Op::Total || kind == Op::Final ? nodes[arg(output)].region : arg(output);
  }

  /// How many fields a Fold, an Open or an Update has.
  constexpr int fields(Id id) const {
    const Op kind = nodes[id].op;
    return kind == Op::Open ? arity(id) - 1 : (arity(id) - (kind == Op::Fold ? 1 : 2)) / 2;
  }

 private:
  constexpr Ids range(int first, int count) const {
    if (count <= 0) return {};
    return {operands + first, count};
  }
};

}  // namespace weft::ir
