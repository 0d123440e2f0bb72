#pragma once

#include <weft/ir/rewriter.hpp>
#include <weft/ir/uses.hpp>
#include <weft/ir/writes.hpp>

namespace weft::passes {

using namespace ir;

/// A stable sort, made of the same nodes as any program.
class Sorter {
 public:
  /// `arrays` in the order of the first one's elements.
  static constexpr Ids sorted(Builder& b, const Ids& arrays) {
    const Sorter sorter(b, b.extent(arrays[0], 0));
    return branch(b, sorter.n_ <= few, Calls([&](const Ids&) { return sorter.by_rank(arrays); }),
                  Calls([&](const Ids&) { return sorter.by_radix(arrays); }));
  }

 private:
  static constexpr int few = 128;
  static constexpr int digits = 256;
  static constexpr int block = 1 << 15;

  constexpr Sorter(Builder& b, Id n) : b_(b), n_(b, n) {}

  // An unsigned integer that orders as the element does: NaN last, and both zeros alike.
  constexpr Term key(Id keys, Id i) const {
    const Term x(b_, element(b_, keys, i));
    const Type bits = integer_type(size_of(x.type()), false);
    const Word sign = sign_bit(bits);
    if (!is_float(x.type())) return is_signed(x.type()) ? x.to(bits) ^ sign : x.to(bits);
    const Term raw = (x + 0.0).bits_as(bits);
    const Term fill =
        (raw.to(integer_type(size_of(bits), true)) >> (8 * size_of(bits) - 1)).to(bits);
    return select(equal(x, x), raw ^ (fill | sign), -1);
  }

  constexpr Ids blanks(Ids arrays) const {
    for (Id& xs : arrays) xs = blank(b_, b_.type(xs), {n_});
    return arrays;
  }

  constexpr Ids by_rank(const Ids& arrays) const {
    return accumulate(b_, none, blanks(arrays), flag::unique, n_, [&](Id open, Id i) {
      const Term own = key(arrays[0], i);
      const Id ahead = sum_over(b_, n_, Type::I32, [&](Id j) {
        const Term other = key(arrays[0], j);
        return ((other < own) | (equal(other, own) & (Term(b_, j) < Term(b_, i)))).to(Type::I32);
      });
      return write(b_, open, elements(b_, arrays, i), {cast(b_, Type::I64, ahead)});
    });
  }

  constexpr Ids by_radix(const Ids& arrays) const {
    return iterate(b_, b_.index(size_of(b_.type(arrays[0]))), arrays,
                   Calls([&](const Ids& in) { return by_digit(in.drop(1), Term(b_, in[0]) * 8); }));
  }

  // Each block counts its digits, a scan turns the counts into places, and each block deals its
  // elements out in order.
  constexpr Ids by_digit(const Ids& arrays, Term shift) const {
    const Term blocks(b_, as_size(b_, divide_up(n_, block)));
    const auto length = [&](Id k) { return as_size(b_, ir::min(n_ - Term(b_, k) * block, block)); };
    const auto position = [&](Id k, Id j) { return Term(b_, k) * block + Term(b_, j); };
    const auto digit = [&](Id i) {
      const Term whole = key(arrays[0], i);
      return (whole >> shift.to(whole.type())).to(Type::U8).to(Type::I64);
    };
    const Ids each_digit{b_.index(digits)};
    const Id counts = ir::tabulate(b_, {blocks}, [&](const Ids& k) {
      const Id zeros = ir::replicate(b_, each_digit, b_.constant(Type::I32, 0));
      return accumulate(
          b_, monoid(b_, Op::Add, Type::I32), {zeros}, 0, length(k[0]), [&](Id open, Id j) {
            return write(b_, open, {b_.constant(Type::I32, 1)}, {digit(position(k[0], j))});
          })[0];
    });
    const Id starts =
        fold(b_, as_size(b_, blocks * digits), monoid(b_, Op::Add, Type::I64), {b_.index(0)},
             Calls([&](const Ids& i) {
               const Term at(b_, i[0]);
               return Ids{cast(b_, Type::I64, element(b_, counts, {at % blocks, at / blocks}))};
             }),
             Op::Before)[0];
    return accumulate(b_, none, blanks(arrays), flag::unique, blocks, [&](Id open, Id k) {
      const Id cursors = ir::tabulate(b_, each_digit, [&](const Ids& d) {
        return element(b_, starts, Term(b_, d[0]) * blocks + Term(b_, k));
      });
      Ids loop_and_bag;
      iterate(b_, length(k), {cursors}, Calls([&](const Ids& in) {
                const Id i = position(k, in[0]);
                const Term place(b_, element(b_, in[1], digit(i)));
                loop_and_bag = {in[0], write(b_, open, elements(b_, arrays, i), {place})};
                return Ids{overwrite(b_, in[1], {digit(i)}, place + 1)};
              }));
      return b_.make({Op::Each}, loop_and_bag);
    });
  }

  Builder& b_;
  Term n_;
};

constexpr bool is_nested_sort(const Graph& g, Id id) {
  if (g.nodes[id].op != Op::Sorted) return false;
  while (id != root && g.op(id) != Op::For && g.op(id) != Op::Lambda) id = g[id].region;
  return id != root;
}

/// Each target has a sort of its own for a whole array. One inside a parallel loop becomes ordinary
/// nodes, so that it is spread over lanes and threads together with that loop.
class ExpandSorts final : Rewriter {
 public:
  using Rewriter::Rewriter;
  using Rewriter::run;

 private:
  constexpr Id rewrite(Id id) override {
    if (!is_nested_sort(from, id)) return copy(id);
    Ids arrays{mapped(id)};
    if (from[id].imm)
      arrays.push(ir::tabulate(to, to.shape(arrays[0]), [](const Ids& i) { return i[0]; }));
    return Sorter::sorted(to, arrays).back();
  }
};

constexpr bool has_nested_sorts(const Graph& g) {
  for (Id id = 1; id < g.size; ++id)
    if (is_nested_sort(g, id)) return true;
  return false;
}

constexpr void expand_sorts(const Graph& from, Builder& to) { ExpandSorts(from, to).run(); }

}  // namespace weft::passes
