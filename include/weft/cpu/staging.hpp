#pragma once

#include <weft/cpu/interior.hpp>
#include <weft/cpu/tuning.hpp>

// Which reads and writes of a loop go through a panel: a small buffer with a row of lanes for each
// element that an iteration touches. Filling or emptying it is a transposition, which costs far
// less than gathering or scattering each row.
namespace weft::cpu {

/// Compares affine offsets as polynomials, by evaluating them with a fixed, scattered number for
/// each unknown. A view's last stride counts as 1, which it nearly always is.
class Offsets {
 public:
  constexpr Offsets(const Graph& graph, const Interior& guesses, Id outermost)
      : g_(graph), guesses_(guesses), outermost_(outermost) {}

  /// The offset of a Load, a Store or an Update in the first iteration of every loop.
  constexpr Word start(Id access) const { return stride(access, none); }

  /// How far one iteration of `loop` moves it. Another axis than the last may be the dense one.
  constexpr Word stride(Id access, Id loop, int dense_axis = -1) const {
    const Id buffer = g_.arg(access, g_.op(access) == Op::Update ? 2 : 0);
    const Id unit = g_.op(buffer) == Op::Array
                        ? g_.arg(buffer, dense_axis < 0 ? g_.rank(buffer) - 1 : dense_axis)
                        : none;
    const Id offset = g_.arg(access, 1);
    return static_cast<Word>(probe(offset, loop, unit, 12) -
                             (loop ? probe(offset, none, unit, 12) : 0));
  }

 private:
  constexpr std::uint64_t probe(Id id, Id moved, Id unit, int fuel) const {
    if (g_.op(id) != Op::Mul) id = guesses_.through(id);
    const Op op = guesses_.op(id);
    if (op == Op::Const) return static_cast<std::uint64_t>(g_[id].imm);
    if (id == unit && op == Op::Input && !g_.has(id, flag::size)) return 1;
    if (is_loop(op) && id >= outermost_) return id == moved ? 1 : 0;
    if (fuel == 0 || (op != Op::Add && op != Op::Sub && op != Op::Mul)) {
      const std::uint64_t mixed = static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15;
      return (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9 | 1;
    }
    const std::uint64_t x = probe(g_.arg(id), moved, unit, fuel - 1);
    const std::uint64_t y = probe(g_.arg(id, 1), moved, unit, fuel - 1);
    return op == Op::Add ? x + y : op == Op::Sub ? x - y : x * y;
  }

  const Graph& g_;
  const Interior& guesses_;
  Id outermost_;
};

constexpr bool is_short(const Graph& g, Id loop) {
  const Node& count = g[g.arg(loop)];
  return count.op == Op::Const && count.imm <= tuning::longest_unrolled && g.arity(loop) == 1 &&
         count.imm * (g[loop].end - loop) <= 160;
}

/// The accesses that share a panel. Its rows follow one or two loops, or neighbouring fields.
struct Staged {
  struct Member {
    Id access;
    Id step;    ///< The loop that picks its row, or `none`.
    Id outer;   ///< A loop each of whose iterations has all the rows of `step`, or `none`.
    int field;  ///< Its row, if no loop picks it.
  };
  List<Member> members;  ///< The first is at row 0; and of fields, the second at row 1.
  int fields = 0;

  constexpr Id first() const { return members[0].access; }
  constexpr Id step() const { return members[0].step; }
  constexpr Id outer() const { return members[0].outer; }
};

class Staging {
 public:
  /// `lanes` takes the lanes. `rows` is the loop around it in a tile, or else `lanes` again.
  constexpr Staging(const Graph& graph, const Interior& guesses, Id rows, Id lanes)
      : g_(graph), guesses_(guesses), offsets_(graph, guesses, rows), rows_(rows), lanes_(lanes) {}

  constexpr List<Staged> choose() const {
    List<Candidate> all;
    for (Id id = lanes_ + 1; id < g_[lanes_].end; ++id)
      if (Candidate found{id};
          (g_.nodes[id].op == Op::Load || g_.nodes[id].op == Op::Store) && examine(found))
        all.push(found);
    List<Staged> chosen;
    for (Candidate& leader : all) {
      if (leader.taken) continue;
      Staged group = group_of(all, leader);
      if ((leader.step || group.fields > 1) && is_alone(group))
        chosen.push(static_cast<Staged&&>(group));
    }
    return chosen;
  }

 private:
  struct Candidate {
    Id access = none;
    Id step = none;
    Id outer = none;
    Word start = 0;
    Word across = 0;  // The lanes,
    Word along = 0;   // and the step,
    Word down = 0;    // and the outer loop.
    bool taken = false;
  };

  constexpr bool examine(Candidate& c) const {
    const bool reads = g_.op(c.access) == Op::Load;
    Ids loops;
    if (g_.arg(c.access) > rows_ || !guesses_.is_affine(g_.arg(c.access, 1), loops, false) ||
        loops.size() > (rows_ == lanes_ ? 3 : 2) || !loops.contains(lanes_))
      return false;
    for (Id r = g_[c.access].region; r != lanes_; r = g_[r].region)
      if (!is_loop(g_.op(r)) || g_.arity(r) > 1 || !guesses_.is_fixed(g_.arg(r)) ||
          (!reads && !loops.contains(r)))
        return false;
    // A read may rely on an Assert before it, and a panel is filled before that runs.
    for (Id id = rows_ + 1; id < c.access && reads; ++id)
      if (g_.nodes[id].op == Op::Assert && guesses_.guess(id) == Interior::Guess::Unknown)
        return false;
    for (const Id loop : loops)
      if (loop != lanes_)
        (c.step || (loops.size() > 2 && offsets_.stride(c.access, loop) != 1) ? c.outer : c.step) =
            loop;
    if (c.outer && !c.step) return false;
    if (c.outer) c.down = offsets_.stride(c.access, c.outer);
    c.start = offsets_.start(c.access);
    c.across = offsets_.stride(c.access, lanes_);
    c.along = c.step ? offsets_.stride(c.access, c.step) : 1;
    const bool few = !c.step || is_short(g_, c.step);
    if (rows_ != lanes_)
      return reads && !few && (c.step != rows_ || (c.across != 1 && c.along == 1));
    // A few wide fields are quickly picked out of whole loads.
    const bool picked =
        reads && few && c.across <= 4 && c.across >= 0 && size_of(g_.type(c.access)) >= 4;
    return c.along == 1 && !picked && (c.across > 1 || c.across < -1);
  }

  constexpr bool alike(const Candidate& a, const Candidate& b) const {
    return g_.arg(a.access) == g_.arg(b.access) && g_.op(a.access) == g_.op(b.access) &&
           a.across == b.across && a.along == b.along && a.down == b.down &&
           (!a.outer || g_.arg(a.outer) == g_.arg(b.outer)) && !a.step == !b.step;
  }

  constexpr Staged group_of(List<Candidate>& all, const Candidate& leader) const {
    if (!leader.step) return fields_from(all, leader);
    Staged group;
    for (Candidate& c : all)
      if (alike(c, leader) && c.start == leader.start && g_.arg(c.step) == g_.arg(leader.step) &&
          (c.step == rows_) == (leader.step == rows_)) {
        c.taken = true;
        group.members.push({c.access, c.step, c.outer, 0});
      }
    return group;
  }

  constexpr Staged fields_from(List<Candidate>& all, const Candidate& leader) const {
    const auto at_field = [&](const Candidate& c, int field) {
      return alike(c, leader) &&
             static_cast<std::uint64_t>(c.start) - static_cast<std::uint64_t>(leader.start) ==
                 static_cast<std::uint64_t>(field);
    };
    Staged group;
    for (const Candidate& c : all)
      if (at_field(c, -1)) return group;
    Staged repeats;
    for (int field = 0; group.members.size() == field; ++field)
      for (Candidate& c : all)
        if (at_field(c, field)) {
          c.taken = true;
          (group.members.size() == field ? group : repeats)
              .members.push({c.access, none, none, field});
        }
    group.fields = group.members.size();
    group.members.append(repeats.members);
    return group;
  }

  // A panel is filled early or emptied late, so nothing else may use its buffer in a way that
  // shows.
  constexpr bool is_alone(const Staged& group) const {
    const Id buffer = g_.arg(group.first());
    int uses = 0;
    for (Id id = rows_ + 1; id < g_[rows_].end; ++id)
      if (g_.nodes[id].op >= Op::Swap)
        uses +=
            written_by(g_, id).contains(buffer) ||
            (g_.op(id) == Op::Load && g_.arg(id) == buffer && g_.op(group.first()) == Op::Store);
    return uses == (g_.op(group.first()) == Op::Store ? group.members.size() : 0);
  }

  const Graph& g_;
  const Interior& guesses_;
  Offsets offsets_;
  Id rows_;
  Id lanes_;
};

}  // namespace weft::cpu
