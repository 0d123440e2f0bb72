// Random well-typed programs over 64-bit integers, so that every way of running one must agree
// exactly. It is constexpr, so that a seed can also be compiled to kernels.
#pragma once

#include <weft/weft.hpp>

namespace fuzz {

namespace ir = weft::ir;
using ir::Calls, ir::Id, ir::Ids, ir::Op, ir::Term, ir::Type;

// The arguments are a scalar, two vectors and a matrix.
class Generator {
 public:
  constexpr Generator(ir::Builder& builder, std::uint64_t seed) : b_(builder), state_(seed) {}

  constexpr Ids program(int depth) {
    values_[0].push(b_.make({Op::Input, Type::I64, 0}, {}));
    values_[1].append(weft::detail::declare_arrays(b_, {Type::I64}, 8, true, {-1}, 1));
    values_[1].append(weft::detail::declare_arrays(b_, {Type::I64}, 8, false, {-1}, 4));
    values_[2].append(weft::detail::declare_arrays(b_, {Type::I64}, 8, true, {-1, -1}, 7));
    Ids results;
    for (int k = 1 + below(2); k > 0; --k) {
      const int rank = below(3);
      results.push(make(rank, depth));
      values_[rank].push(results.back());
    }
    return results;
  }

 private:
  constexpr int below(int n) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state_ ^ state_ >> 29) >> 33) % n;
  }

  // Makes a value that later ones in the same scope may use again.
  constexpr Id make(int rank, int depth) {
    if (depth == 0 || below(6) == 0)
      return values_[rank][values_[rank].size() - 1 - below(1 + below(values_[rank].size()))];
    const Id made = rank == 0 ? scalar(depth - 1) : array(rank, depth - 1);
    values_[rank].push(made);
    return made;
  }
  constexpr Term term(int depth) { return {b_, make(0, depth)}; }
  constexpr Term length(Id xs) { return {b_, b_.extent(xs, 0)}; }

  // A function of `parameters` that is the same each time it is recorded.
  template <class F>
  constexpr auto function(F body) {
    below(2);
    return Calls([this, body, seed = state_ ^ 0x9e3779b97f4a7c15U](const Ids& parameters) {
      const std::uint64_t outer = std::exchange(state_, seed);
      const int sizes[] = {values_[0].size(), values_[1].size(), values_[2].size()};
      for (const Id id : parameters) values_[b_.rank(id)].push(id);
      Ids results = body(parameters);
      for (int rank = 0; rank < 3; ++rank) values_[rank].truncate(sizes[rank]);
      state_ = outer;
      return results;
    });
  }
  constexpr auto giving(int rank, int depth) {
    return function([=, this](const Ids&) { return Ids{make(rank, depth)}; });
  }
  constexpr Id map(Id xs, int rank, int depth) {
    const auto body = giving(rank, depth);
    return ir::tabulate_rows(b_, length(xs), Calls([&](const Ids& i) {
                               return body({i[0], ir::element(b_, xs, i[0])});
                             }))[0];
  }

  // Sum, maximum, or the last value that is not zero, which does not commute.
  constexpr auto some_operator() {
    return Calls([this, kind = below(3)](const Ids& operands) {
      return ir::pointwise(
          b_, operands, Calls([&](const Ids& in) {
            const Term x(b_, in[0]);
            const Term y(b_, in[1]);
            return Ids{kind == 0 ? x + y : kind == 1 ? ir::max(x, y) : select(equal(y, 0), x, y)};
          }));
    });
  }

  constexpr Term test(int depth) { return equal(term(depth) & (1 + below(3)), 0); }

  constexpr Id control(int rank, int depth) {
    if (below(2) == 0) {
      const Term condition = test(depth);
      const auto yes = giving(rank, depth);
      return ir::branch(b_, condition, yes, giving(rank, depth))[0];
    }
    const Id count = ir::valid_size(b_, term(depth) & 3);
    const Id init = make(rank, depth);
    return ir::iterate(b_, count, {init}, giving(rank, depth))[0];
  }

  constexpr Id guarded_read(int depth) {
    const Id xs = make(1, depth);
    const Term i = term(depth) % 7 + below(2) * values_[0].size() % 3;
    return select(within(i, length(xs)), Term(b_, ir::checked_element(b_, xs, {i})), 5);
  }

  constexpr Id scalar(int depth) {
    constexpr Op ops[] = {Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Xor};
    switch (below(8)) {
      case 0: return guarded_read(depth);
      case 1: return control(0, depth);
      case 2: return length(make(1 + below(2), depth));
      case 3:
      case 4: {
        const Id init = make(0, 0);
        const Id xs = make(1, depth);
        return ir::combine_rows(b_, some_operator(), 0, {init}, {xs}, Op::Total)[0];
      }
      case 5: {
        const Term x = term(depth);
        const Term y = term(depth) & 7;
        const Term divisor(b_, ir::check(b_, unequal(y, 0), y, ir::Fault::Division, {x}));
        return select(equal(y, 0), x, x / divisor);
      }
      default: {
        const Term x = term(depth);
        const Term y = term(depth);
        return combine(ops[below(5)], x, y) + below(3);
      }
    }
  }

  constexpr Id writes(Id xs, int depth) {
    const Id source = make(1, depth);
    const Id indices = ir::tabulate(b_, b_.shape(source), [&](const Ids& i) {
      return Term(b_, ir::element(b_, source, i)) % 11;
    });
    const Id values = b_.rank(xs) == 1 ? map(source, 0, depth) : make(0, depth);
    if (below(2) == 0) return ir::scatter(b_, ir::none, {xs}, {indices}, {values})[0];
    if (b_.rank(xs) > 1) return xs;
    return ir::reduce_by_index(b_, some_operator(), 0, {xs}, {indices}, {values})[0];
  }

  constexpr Id array(int rank, int depth) {
    const int kind = below(13);
    if (kind == 0) return control(rank, depth);
    if (kind < 5) return map(make(1 + below(2), depth), rank - 1, depth);
    if (kind == 5 && rank == 1) {
      const Id rows = make(2, depth);
      if (below(2) == 0) return ir::flatten(b_, rows);
      return ir::combine_rows(b_, some_operator(), 0, {b_.index(1)}, {rows}, Op::Total)[0];
    }
    const Id xs = make(rank, depth);
    const Term n = length(xs);
    switch (kind) {
      case 5: return ir::permute(b_, xs, {1, 0});
      case 6:
        return below(2) == 0 ? ir::reverse(b_, xs, below(rank)) : ir::rotate(b_, xs, 0, make(0, 0));
      case 7:
        return below(2) == 0 ? ir::slice(b_, xs, 0, n / 3, n, n.like(1 + below(2)))
                             : ir::concat(b_, xs, xs, below(rank));
      case 8:
        return ir::combine_rows(b_, some_operator(), 0, {b_.index(2)}, {xs},
                                below(2) == 0 ? Op::Running : Op::Before)[0];
      case 9: return ir::filter(b_, {xs}, ir::convert_all(b_, Type::Bool, map(xs, 0, depth)))[0];
      case 10: return writes(xs, depth);
      case 11: {
        const Id value = make(0, depth);
        return ir::either(
            b_, n > 1, [&] { return ir::update(b_, xs, {n - 2}, value); }, [&] { return xs; });
      }
      default: {
        const Id other = ir::reverse(b_, xs, 0);
        return ir::pointwise(b_, {xs, other}, Calls([&](const Ids& x) {
                               return Ids{Term(b_, x[0]) * 3 - Term(b_, x[1])};
                             }))[0];
      }
    }
  }

  ir::Builder& b_;
  std::uint64_t state_;
  Ids values_[3];  // What is in scope, by rank.
};

template <std::uint64_t Seed>
struct Source {
  using Recorder = weft::detail::Tape;
  static constexpr Ids record(Recorder& tape) { return Generator(tape, Seed).program(3); }
};

}  // namespace fuzz
