#pragma once

#include <weft/ir/operators.hpp>
#include <weft/ir/replayer.hpp>
#include <weft/mpi/obstacles.hpp>

namespace weft::mpi {

using namespace ir;

/// The flag of the Input that is a distributed argument's first extent. The graph takes it for the
/// whole length, though the frame has the block's there.
inline constexpr int distributed_length = 1 << 14;

/// The words of the frame that come before the block's own.
namespace header {
inline constexpr int length = 0;
inline constexpr int offset = 1;  ///< The rows of the ranks before this one.
inline constexpr int rank = 2;
inline constexpr int ranks = 3;
inline constexpr int words = 4;
inline constexpr int first_extent = words + 1;
}  // namespace header

/// How an array, an accumulator or a parallel loop is shared among the ranks.
struct Cut {
  Id length = none;  ///< The distributed length whose blocks it follows; none if it is replicated.
  int axis = 0;
  bool backwards = false;  ///< The last rank has its start, as in the adjoint of a scan.

  constexpr explicit operator bool() const { return length != none; }
};

/// Finds what is distributed in a functional graph.
///
/// The lengths of distributed arguments are distributed, and so are the counts that filtering them
/// gives. The outermost loop over such a length is shared, and so is what it collects. Everything
/// else is replicated: each rank computes all of it.
class Distribution {
 public:
  Verdict verdict;

  constexpr explicit Distribution(const Graph& graph) : g_(graph), facts_(graph.size) {
    for (Id id = 1; id < g_.size; ++id) {
      facts_[id].sharer = facts_[g_[id].region].sharer;
      visit(id);
    }
    for (Id id = 1; id < g_.size; ++id)
      if (g_.op(id) == Op::State) unify(id, {id, g_.arg(id, 1)});
    for (const Id result : g_.args(root))
      if (cut(result).axis > 0 || cut(result).backwards) refuse(Obstacle::MovedAxis, result);
  }

  constexpr Cut cut(Id id) const { return facts_[id].cut; }
  constexpr bool is_length(Id id) const { return facts_[id].is_length; }

  /// The shared loop that is or holds `id`, if any.
  constexpr Id sharer(Id id) const { return facts_[id].sharer; }

  /// Whether an Index or a Write addresses the distributed axis with its shared loop's own index.
  constexpr bool is_local(Id access) const { return facts_[access].is_local; }

  /// Whether each rank makes only its part of a Write, or of the writes to an Open, though the
  /// destination is replicated.
  constexpr bool is_partial(Id id) const { return facts_[id].is_partial; }

  constexpr Ids indices(Id access) const {
    if (g_.op(access) == Op::Write) return cell_of(g_, access);
    return g_.args(access, 1);
  }

 private:
  struct Facts {
    Cut cut;
    Id sharer = none;
    bool is_length = false;
    bool grows = false;  // It is computed from a distributed length.
    bool is_local = false;
    bool is_partial = false;
  };

  constexpr void refuse(Obstacle obstacle, Id id) { verdict.refuse(obstacle, g_[id].site); }

  constexpr void visit(Id id) {
    Facts& facts = facts_[id];
    const Op op = g_.op(id);
    if (is_scalar_op(op)) {
      int growing = 0;
      for (int k = 0; k < g_.arity(id); ++k) growing += facts_[g_.arg(id, k)].grows ? 1 : 0;
      facts.grows = growing > (op == Op::Min ? 1 : 0);
      return;
    }
    switch (op) {
      case Op::Input: facts.is_length = facts.grows = g_.has(id, distributed_length); break;
      case Op::Count: facts.is_length = facts.grows = static_cast<bool>(cut(g_.arg(id))); break;
      case Op::Assert: asserts_.push(id); break;
      case Op::Array:
        if (is_length(g_.extent(id, 0))) facts.cut = {g_.extent(id, 0)};
        break;
      case Op::Blank:
        for (int axis = g_.rank(id) - 1; axis >= 0 && !facts.sharer; --axis)
          if (is_length(g_.extent(id, axis))) facts.cut = {g_.extent(id, axis), axis};
        break;
      case Op::For: return facts.sharer ? void() : share(id);
      case Op::Index:
      case Op::Write: return access(id);
      case Op::Collect: collect(id); break;
      case Op::Filter: filter(id); break;
      case Op::Open: unify(id, g_.args(id, 1)); break;
      case Op::Merge: unify(id, g_.args(id, 2)); break;
      case Op::State:
      case Op::Final:
      case Op::InPlace:
      case Op::Closed: unify(id, {g_.arg(id)}); break;
      default:
        for (int k = 0; k < g_.arity(id); ++k)
          if (g_.rank(g_.arg(id, k)) > 0 && cut(g_.arg(id, k))) refuse(Obstacle::RemoteRead, id);
    }
    // One iteration of a shared loop cannot use the whole of a distributed array.
    if (facts.sharer && (facts.cut || (op == Op::Count && facts.is_length)))
      refuse(Obstacle::RemoteRead, id);
  }

  constexpr void unify(Id id, const Ids& arrays) {
    const Cut first = facts_[id].cut = cut(arrays[0]);
    for (const Id array : arrays) {
      const Cut other = cut(array);
      if (!first != !other || first.axis != other.axis || first.backwards != other.backwards)
        refuse(Obstacle::MixedArrays, id);
    }
    // A length that a loop or a branch delivers would need blocks of its own.
    if (first && g_.rank(id) > 0 && !is_length(g_.extent(id, first.axis)) &&
        !are_equal(g_.extent(id, first.axis), first.length))
      refuse(Obstacle::MixedArrays, id);
  }

  constexpr void collect(Id id) {
    const Cut loop = cut(g_.arg(id));
    const Cut row = cut(g_.arg(id, 1));
    if (loop && row) refuse(Obstacle::RemoteRead, id);
    if (row && g_.within(row.length, g_.arg(id))) refuse(Obstacle::NestedCollective, id);
    facts_[id].cut = row ? Cut{row.length, row.axis + 1, row.backwards} : loop;
  }

  constexpr void filter(Id id) {
    const Cut rows = cut(g_.arg(id));
    const Cut flags = cut(g_.arg(id, 1));
    if (flags ? flags.backwards || rows.backwards || rows.axis > 0 : rows && rows.axis == 0)
      refuse(Obstacle::MixedArrays, id);
    facts_[id].cut = flags ? Cut{g_.extent(id, 0)} : rows;
  }

  // Whether the program checks that two sizes are equal.
  constexpr bool are_equal(Id x, Id y, Ids tried = {}) const {
    if (x == y) return true;
    for (const Id check : asserts_) {
      const Id ok = g_.op(g_.arg(check)) == Op::Or ? g_.arg(g_.arg(check)) : g_.arg(check);
      if (g_.op(ok) != Op::Eq || !g_.args(ok).contains(x) || tried.contains(check)) continue;
      tried.push(check);
      if (are_equal(g_.arg(ok, g_.arg(ok) == x ? 1 : 0), y, tried)) return true;
    }
    return false;
  }

  // 1 if `index` is the loop's own, -1 if it counts that from the end, and otherwise 0.
  constexpr int direction(Id index, Id loop, Id length) const {
    if (index == loop) return 1;
    if (g_.op(index) == Op::Check) return direction(g_.arg(index, 1), loop, length);
    if (g_.op(index) != Op::Sub) return 0;
    const Id last = g_.arg(index);
    const bool mirrors = g_.op(last) == Op::Add && g_.is_const(g_.arg(last, 1), -1) &&
                         (g_.arg(last) == g_.arg(loop) || g_.arg(last) == length);
    return mirrors ? -direction(g_.arg(index, 1), loop, length) : 0;
  }

  // The cut of `loop` that would make `access` local, if there is one.
  constexpr Cut cut_to_suit(Id access, Id loop) const {
    const Cut array = cut(g_.arg(access));
    if (!array || array.axis >= indices(access).size()) return {};
    const int way = direction(indices(access)[array.axis], loop, array.length);
    return way == 0 ? Cut{} : Cut{array.length, 0, array.backwards != (way < 0)};
  }

  constexpr void share(Id loop) {
    const Id count = g_.arg(loop);
    Cut found{is_length(count) ? count : none};
    for (Id id = loop + 1; id < g_[loop].end; ++id) {
      if (g_.op(id) != Op::Index && g_.op(id) != Op::Write) continue;
      const Cut wanted = cut_to_suit(id, loop);
      if (!wanted || !(found || are_equal(count, wanted.length))) continue;
      found = {found ? count : wanted.length, 0, wanted.backwards};
      break;
    }
    facts_[loop].cut = found;
    if (found) facts_[loop].sharer = loop;
  }

  constexpr void access(Id id) {
    const Id array = g_.arg(id);
    const Id loop = sharer(id);
    const Cut whole = cut(array);
    const bool writes = g_.op(id) == Op::Write;
    if (!whole) {
      if (!writes || !loop || array > loop) return;
      facts_[id].is_partial = facts_[array].is_partial = true;
      if (g_.op(g_.arg(array, 1)) == Op::Blank && g_.has(array, flag::unique))
        refuse(Obstacle::RaggedJoin, id);
      return;
    }
    const Ids at = indices(id);
    if (whole.axis >= at.size()) {
      facts_[id].cut = {whole.length, whole.axis - at.size(), whole.backwards};
    } else if (const Cut wanted = loop ? cut_to_suit(id, loop) : Cut{};
               wanted && wanted.backwards == cut(loop).backwards) {
      facts_[id].is_local = true;
    } else if (writes) {
      if (loop) refuse(Obstacle::RemoteWrite, id);
    } else if (!can_broadcast(id, at.slice(0, whole.axis + 1) + Ids{array})) {
      refuse(Obstacle::RemoteRead, id);
    }
  }

  // A row that every rank wants comes from its owner, unless that would gather the whole array.
  constexpr bool can_broadcast(Id read, const Ids& operands) const {
    const Id loop = sharer(read);
    for (const Id id : operands)
      if (loop && id >= loop) return false;
    for (Id around = enclosing_loop(g_, loop ? loop : read); around != root;
         around = enclosing_loop(g_, around))
      if (facts_[g_.arg(around)].grows) return false;
    return true;
  }

  const Graph g_;
  List<Facts> facts_;
  Ids asserts_;
};

}  // namespace weft::mpi
