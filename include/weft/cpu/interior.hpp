#pragma once

#include <weft/cpu/interface.hpp>
#include <weft/ir/term.hpp>

namespace weft::cpu {

/// Guesses how the tests on a loop's index come out away from the edges: bounds checks pass, clamps
/// do nothing, guards hold, and a view's rows are contiguous. A block of iterations for which that
/// is confirmed, at its two ends, runs a body without those tests, and whose reads are consecutive.
class Interior {
 public:
  enum class Guess : std::uint8_t { Unknown, True, False, Wrapped, First, Second };

  /// With `checks_only`, guesses only what holds in every iteration of a program that does not
  /// fail.
  constexpr Interior(const Graph& graph, Id loop, bool checks_only)
      : g_(graph), loop_(loop), guesses_(graph[loop].end - loop) {
    for (Id id = loop + 1; id < g_[loop].end; ++id) {
      const Op op = g_.nodes[id].op;
      if (op == Op::Check)
        guess_check(id);
      else if (op == Op::Assert && is_fixed(g_.arg(id)) && !is_in_branch(id))
        guess_assert(id);
      else if (op == Op::Select)
        guess_select(id);
      else if (op == Op::Rem && !checks_only)
        guess_remainder(id);
      else if (op == Op::Mul && !checks_only)
        guess_unit_stride(id);
      else if (!checks_only && (is_comparison(op) || op == Op::Min || op == Op::Max))
        guess_test(id);
      else if (op == Op::And && guess(g_.arg(id)) == Guess::True &&
               guess(g_.arg(id, 1)) == Guess::True)
        guesses_[id - loop] = Guess::True;
    }
    if (has_edges_) drop_idle_tests();
  }

  constexpr Guess guess(Id id) const { return id > loop_ ? guesses_[id - loop_] : Guess::Unknown; }
  constexpr bool empty() const { return tests_.empty() && unit_strides_.empty(); }

  constexpr bool assumes_unit(Id stride) const { return unit_strides_.contains(stride); }

  /// Whether a guess is likely to be wrong near the ends of the range.
  constexpr bool has_edges() const { return has_edges_; }

  /// The operand that a node is guessed to equal, or else the node.
  constexpr Id through(Id id) const {
    for (Guess own = guess(id); own >= Guess::First; own = guess(id))
      id = g_.arg(id, (own == Guess::Second ? 1 : 0) + (g_.op(id) == Op::Select ? 1 : 0));
    return id;
  }

  /// What a node is guessed to do. A remainder that wraps once is a difference.
  constexpr Op op(Id id) const { return guess(id) == Guess::Wrapped ? Op::Sub : g_.op(id); }

  constexpr bool is_fixed(Id id) const { return id < loop_ || g_.op(id) == Op::Const; }

  /// Whether a value is a sum of fixed values and of loop indices times fixed values; times small
  /// constants, if it must be `bounded`. Adds those loops to `loops`.
  constexpr bool is_affine(Id id, Ids& loops, bool bounded, int fuel = 12) const {
    id = through(id);
    if (is_fixed(id)) return true;
    const Op op = this->op(id);
    if (is_loop(op)) {
      loops.push_new(id);
      return is_fixed(g_.arg(id));
    }
    if (fuel == 0 || (op != Op::Add && op != Op::Sub && op != Op::Mul)) return false;
    const Id y = through(g_.arg(id, 1));
    if (op == Op::Mul &&
        (bounded ? !is_small(y, 1 << 20) : !is_fixed(y) && !is_fixed(through(g_.arg(id)))))
      return false;
    return is_affine(g_.arg(id), loops, bounded, fuel - 1) &&
           is_affine(y, loops, bounded, fuel - 1);
  }

  /// Whether every guess is right. `value(id, upper)` gives fixed values, and the ends of loops'
  /// ranges.
  template <class F>
  constexpr Term confirmed(Builder& b, const F& value) const {
    Term all(b, b.truth(true));
    for (const Id stride : unit_strides_) all = all & equal(value(stride, false), 1);
    for (const Id id : tests_) {
      if (is_fixed(id)) {
        all = all & value(id, false);
        continue;
      }
      if (g_.op(id) == Op::Rem) {
        const Term size = extreme(g_.arg(id, 1), false, value);
        all = all & (size > 0) & within(extreme(id, false, value), size) &
              within(extreme(id, true, value), size);
        continue;
      }
      const Term x[] = {extreme(g_.arg(id), false, value), extreme(g_.arg(id), true, value)};
      const Term y[] = {extreme(g_.arg(id, 1), false, value), extreme(g_.arg(id, 1), true, value)};
      const Op op = g_.op(id);
      const bool first = guess(id) == Guess::True || guess(id) == Guess::First;
      // Ends that are out of order have wrapped around.
      if (op == Op::Within)
        all = all & within(x[0], y[0]) & within(x[1], y[0]);
      else
        all = all & (x[0] <= x[1]) & (y[0] <= y[1]);
      if (op == Op::Eq || op == Op::Ne) all = all & ((x[1] < y[0]) | (y[1] < x[0]));
      if (op == Op::Lt) all = all & (first ? x[1] < y[0] : y[1] <= x[0]);
      if (op == Op::Le) all = all & (first ? x[1] <= y[0] : y[1] < x[0]);
      if (op == Op::Min || op == Op::Max)
        all = all & (first == (op == Op::Min) ? x[1] <= y[0] : y[1] <= x[0]);
    }
    return all;
  }

 private:
  template <class F>
  constexpr Term extreme(Id id, bool upper, const F& value) const {
    id = through(id);
    if (is_fixed(id) || is_loop(g_.op(id))) return value(id, upper);
    const Op op = this->op(id);
    const bool turns = op == Op::Mul && g_[through(g_.arg(id, 1))].imm < 0;
    const Term x = extreme(g_.arg(id), upper != turns, value);
    return combine(op, x, extreme(g_.arg(id, 1), upper != (op == Op::Sub), value));
  }

  constexpr bool is_small(Id id, Word limit) const {
    return g_.op(id) == Op::Const && g_[id].imm >= -limit && g_[id].imm <= limit;
  }

  // Whether a limit is at the far end of an array, as a size is.
  constexpr bool is_far(Id id) const {
    if (g_.op(id) == Op::Const) return g_[id].imm > near;
    if (g_.op(id) == Op::Add || g_.op(id) == Op::Sub) return is_far(g_.arg(id));
    return g_.has(id, flag::size) || id == g_.arg(loop_);
  }

  constexpr void record(Id id, Guess outcome) {
    guesses_[id - loop_] = outcome;
    has_edges_ = has_edges_ || g_.op(id) != Op::Within;
    tests_.push(id);
  }

  // What only the unchosen side of a select uses need not be right.
  constexpr void drop_idle_tests() {
    List<bool> used(guesses_.size());
    for (Id id = g_[loop_].end - 1; id > loop_; --id) {
      const Op op = g_.nodes[id].op;
      if (is_scalar_op(op) && !used[id - loop_]) continue;
      const int unchosen = op != Op::Select || guess(id) == Guess::Unknown ? g_.arity(id)
                           : guess(id) == Guess::First                     ? 2
                                                                           : 1;
      for (int k = -g_.rank(id); k < g_.arity(id); ++k)
        if (const Id input = g_.arg(id, k); input > loop_ && k != unchosen)
          used[input - loop_] = true;
    }
    Ids needed;
    for (const Id id : tests_)
      if (is_fixed(id) || used[id - loop_]) needed.push(id);
    tests_ = needed;
  }

  constexpr bool is_in_branch(Id id) const {
    while (id != loop_ && g_.op(id) != Op::When) id = g_[id].region;
    return id != loop_;
  }

  constexpr void guess_assert(Id id) {
    guesses_[id - loop_] = Guess::True;
    tests_.push_new(g_.arg(id));
  }

  constexpr void guess_check(Id id) {
    const Id ok = g_.arg(id);
    Ids loops;
    if (is_fixed(ok))
      tests_.push_new(ok);
    else if (g_.op(ok) == Op::Within && guess(ok) == Guess::Unknown && is_fixed(g_.arg(ok, 1)) &&
             is_affine(g_.arg(ok), loops, true))
      record(ok, Guess::True);
    if (is_fixed(ok) || guess(ok) == Guess::True) guesses_[id - loop_] = Guess::Second;
  }

  // The last stride of a view is nearly always 1.
  constexpr void guess_unit_stride(Id id) {
    const Id stride = g_.arg(id, 1);
    if (g_.op(stride) != Op::Input || g_.has(stride, flag::size)) return;
    for (Id array = g_[root].child; array && array < loop_; array = g_.nodes[array].next)
      if (g_.nodes[array].op == Op::Array && g_.arg(array, g_.rank(array) - 1) == stride &&
          !is_field(array)) {
        guesses_[id - loop_] = Guess::First;
        unit_strides_.push_new(stride);
      }
  }

  // The fields of a struct share its extents.
  constexpr bool is_field(Id array) const {
    for (const Id other : members(g_, root, Op::Array))
      if (other != array && g_.extent(other, 0) == g_.extent(array, 0)) return true;
    return false;
  }

  // Neighbours on a ring: (i + 1) % n, or (i + n - 1) % n.
  constexpr void guess_remainder(Id id) {
    const Id size = through(g_.arg(id, 1));
    Ids loops;
    if (g_.type(id) != Type::I64 || !is_fixed(size) || !is_far(size) ||
        !is_affine(g_.arg(id), loops, true) || !loops.contains(loop_))
      return;
    if (adds(g_.arg(id), size))
      record(id, Guess::Wrapped);
    else if (size == g_.arg(loop_))
      record(id, Guess::First);
  }

  constexpr bool adds(Id sum, Id term) const {
    const Op op = g_.op(sum);
    return sum == term || ((op == Op::Add || op == Op::Sub) && adds(g_.arg(sum), term)) ||
           (op == Op::Add && adds(g_.arg(sum, 1), term));
  }

  constexpr void guess_select(Id id) {
    const Guess condition = guess(g_.arg(id));
    if (condition == Guess::True) guesses_[id - loop_] = Guess::First;
    if (condition == Guess::False) guesses_[id - loop_] = Guess::Second;
  }

  constexpr void guess_test(Id id) {
    const Id x = through(g_.arg(id));
    const Id y = through(g_.arg(id, 1));
    Ids loops;
    if (g_.type(x) != Type::I64 || is_fixed(x) == is_fixed(y) ||
        !is_affine(is_fixed(x) ? y : x, loops, true) || !loops.contains(loop_))
      return;
    const bool index_first = is_fixed(y);
    const Id limit = index_first ? y : x;
    const bool far = is_far(limit);
    const Op op = g_.op(id);
    if (op == Op::Eq || op == Op::Ne)
      record(id, op == Op::Ne ? Guess::True : Guess::False);
    else if (op == Op::Within && index_first)
      record(id, Guess::True);
    else if (op == Op::Within || !(far || is_small(limit, near)))
      return;
    else if (is_comparison(op))
      record(id, far == index_first ? Guess::True : Guess::False);
    else if (far == (op == Op::Min))
      record(id, index_first ? Guess::First : Guess::Second);
  }

  static constexpr Word near = 64;

  const Graph& g_;
  Id loop_;
  List<Guess> guesses_;
  Ids tests_;
  Ids unit_strides_;
  bool has_edges_ = false;
};

}  // namespace weft::cpu
