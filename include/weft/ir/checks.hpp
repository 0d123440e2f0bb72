#pragma once

#include <weft/ir/term.hpp>

// Recording run-time checks. A check is a value, so one that nothing uses costs nothing.
namespace weft::ir {

constexpr bool is_size(const Graph& g, Id id) {
  return g.has(id, flag::size) || is_loop(g.op(id)) ||
         (g.op(id) == Op::Const && g[id].imm >= 0 && g[id].imm <= largest_size);
}

/// Notes that a value is a valid size, whatever its operands are.
constexpr Id as_size(Builder& b, Id id) {
  if (!is_size(b, id)) b.add_flag(id, flag::size);
  return id;
}

constexpr Word failure(Builder& b, Fault fault, const char* message = nullptr) {
  b.failures.push({fault, b.site, message});
  return b.failures.size() - 1;
}

/// `value`, or a failure that shows `shown` unless `ok`.
constexpr Id check(Builder& b, Id ok, Id value, Fault fault, const Ids& shown,
                   const char* message = nullptr) {
  if (b.is_const(ok, 1)) return value;
  return b.make({Op::Check, b.type(value), failure(b, fault, message)}, Ids{ok, value} + shown);
}

/// What a function of the host gives for some scalars. It takes and gives them as words.
constexpr Id host_call(Builder& b, Type type, Word (*function)(const Word*), const Ids& arguments) {
  b.failures.push({Fault::Requirement, b.site, nullptr, function});
  return b.make({Op::HostCall, type, b.failures.size() - 1}, arguments);
}

constexpr Id check_index(Builder& b, Id i, Id size) {
  return check(b, binary(b, Op::Within, i, size), i, Fault::Index, {i, size});
}

struct Exit {
  int depth;
  Id reached;  ///< Whether control gets from there to the point being built.
};

/// How far out, down to `least`, code can move if it is told whether it would have been reached.
constexpr Exit exit_from_loops(Builder& b, int least) {
  Exit exit{b.depth(), b.truth(true)};
  for (; exit.depth > least && exit.depth > b.depth_of(exit.reached); --exit.depth) {
    const Id loop = b.level(exit.depth).region;
    if (!is_loop(b.op(loop)) || b.arity(loop) > 1) break;
    exit.reached = Term(b, exit.reached) & (Term(b, b.arg(loop)) > 0);
  }
  return exit;
}

/// Whether `id` is a size whose check was moved out of loops, and passes when they are empty.
constexpr bool is_conditional_check(const Graph& g, Id id) {
  return g.op(id) == Op::Check && g.op(g.arg(id)) == Op::Or;
}

/// The size `value`, checked once for all the loops that `ok` does not depend on.
constexpr Id check_size(Builder& b, Id ok, Id value, Fault fault, const Ids& shown) {
  if (b.is_const(ok, 1)) return value;
  Ids inputs = Ids{ok, value} + shown;
  int least = 0;
  for (const Id input : inputs)
    if (b.depth_of(input) > least) least = b.depth_of(input);
  const Exit exit = exit_from_loops(b, least);
  inputs[0] = Term(b, ok) | !Term(b, exit.reached);
  for (int d = exit.depth; d <= b.depth(); ++d) b.level(d).fallible = true;
  return b.make({Op::Check, Type::I64, failure(b, fault), flag::size}, inputs.begin(),
                inputs.size(), b.depth() - exit.depth);
}

/// A size that the user gave.
constexpr Id valid_size(Builder& b, Id n) {
  if (is_size(b, n)) return n;
  return check_size(b, within(Term(b, n), largest_size + 1), n, Fault::Size, {n});
}

/// The product of sizes, which must itself be a valid size.
constexpr Id element_count(Builder& b, const Ids& shape) {
  if (shape.size() == 1) return shape[0];
  Term estimate(b, b.constant(Type::F64, to_word(1.0)));
  for (const Id extent : shape) estimate = estimate * Term(b, extent).to(Type::F64);
  return check_size(b, estimate <= largest_size, product(b, shape), Fault::Size,
                    {estimate.to(Type::I64)});
}

/// The size that `x` and `y` share. A failure shows the two `shapes`.
constexpr Id same_size(Builder& b, Id x, Id y, const Ids& shapes) {
  if (x == y) return x;
  if (bare(b, x) == bare(b, y)) {
    if (y == bare(b, y)) return x;
    if (x == bare(b, x)) return y;
  } else if (b.op(bare(b, x)) == Op::Const && b.op(bare(b, y)) == Op::Const) {
    b.reject(Mistake::SizeConflict);
  }
  const bool keep_second =
      b.op(y) == Op::Const || (b.op(x) != Op::Const && bare(b, y) < bare(b, x));
  const Id kept = keep_second ? y : x;
  return check_size(b, binary(b, Op::Eq, kept, keep_second ? x : y), kept, Fault::UnequalShapes,
                    shapes);
}

/// Whether `size` is `other`, or has been checked to equal it.
constexpr bool is_checked_as(const Graph& g, Id size, Id other) {
  if (bare(g, size) == bare(g, other)) return true;
  if (size == bare(g, size)) return false;
  const Id ok = is_conditional_check(g, size) ? g.arg(g.arg(size)) : g.arg(size);
  const Ids sides = g.args(ok);
  if (g.op(ok) != Op::Eq || !sides.contains(g.arg(size, 1)))
    return is_checked_as(g, g.arg(size, 1), other);
  return is_checked_as(g, sides[0], other) || is_checked_as(g, sides[1], other);
}

/// What a failure shows for two shapes: the first one's rank, then the extents of both.
constexpr Ids shown_shapes(Builder& b, const Ids& first, const Ids& second) {
  return Ids{b.index(first.size())} + first + second;
}

constexpr Ids same_shape(Builder& b, Ids first, const Ids& second) {
  if (first == second) return first;
  const Ids shown = shown_shapes(b, first, second);
  for (int axis = 0; axis < first.size(); ++axis)
    first[axis] = same_size(b, first[axis], second[axis], shown);
  return first;
}

/// The shape that the arrays among `operands` share; empty if there are none.
constexpr Ids common_shape(Builder& b, const Ids& operands) {
  Ids shape;
  for (const Id x : operands) {
    if (shape.empty())
      shape = b.shape(x);
    else if (b.rank(x) > 0)
      shape = same_shape(b, shape, b.shape(x));
  }
  return shape;
}

/// The length that the arrays among `operands` share.
constexpr Id common_length(Builder& b, const Ids& operands) {
  Id first = none;
  Id length = none;
  for (const Id x : operands) {
    if (b.rank(x) == 0) continue;
    if (!first)
      length = b.extent(first = x, 0);
    else if (length != b.extent(x, 0))
      length = same_size(b, length, b.extent(x, 0), shown_shapes(b, b.shape(first), b.shape(x)));
  }
  return length;
}

}  // namespace weft::ir
