#pragma once

#include <weft/lang/parallel.hpp>

// A stable sort, made of the same nodes as any program, so that it nests and runs on every target.
namespace weft {
namespace detail {

class Sorter {
  using Term = ir::Term;
  using Op = ir::Op;

 public:
  /// `arrays` in the order of the first one's elements.
  static constexpr Ids sorted(ir::Builder& b, const Ids& arrays) {
    const Sorter sorter(b, b.extent(arrays[0], 0));
    return ir::branch(b, sorter.n_ <= few,
                      ir::Calls([&](const Ids&) { return sorter.by_rank(arrays); }),
                      ir::Calls([&](const Ids&) { return sorter.by_radix(arrays); }));
  }

 private:
  static constexpr int few = 128;
  static constexpr int digits = 256;
  static constexpr int block = 1 << 15;

  constexpr Sorter(ir::Builder& b, Id n) : b_(b), n_(b, n) {}

  // An unsigned integer that orders as the element does: NaN last, and both zeros alike.
  constexpr Term key(Id keys, Id i) const {
    const Term x(b_, ir::element(b_, keys, i));
    const Type bits = ir::integer_type(ir::size_of(x.type()), false);
    const Word sign = ir::sign_bit(bits);
    if (!ir::is_float(x.type())) return ir::is_signed(x.type()) ? x.to(bits) ^ sign : x.to(bits);
    const Term raw = (x + 0.0).bits_as(bits);
    const Term fill =
        (raw.to(ir::integer_type(ir::size_of(bits), true)) >> (8 * ir::size_of(bits) - 1)).to(bits);
    return select(equal(x, x), raw ^ (fill | sign), -1);
  }

  constexpr Ids blanks(Ids arrays) const {
    for (Id& xs : arrays) xs = ir::blank(b_, b_.type(xs), {n_});
    return arrays;
  }

  constexpr Ids by_rank(const Ids& arrays) const {
    return ir::accumulate(b_, ir::none, blanks(arrays), ir::flag::unique, n_, [&](Id open, Id i) {
      const Term own = key(arrays[0], i);
      const Id ahead = ir::sum_over(b_, n_, Type::I32, [&](Id j) {
        const Term other = key(arrays[0], j);
        return ((other < own) | (equal(other, own) & (Term(b_, j) < Term(b_, i)))).to(Type::I32);
      });
      return ir::write(b_, open, ir::elements(b_, arrays, i), {ir::cast(b_, Type::I64, ahead)});
    });
  }

  constexpr Ids by_radix(const Ids& arrays) const {
    return ir::iterate(
        b_, b_.index(ir::size_of(b_.type(arrays[0]))), arrays,
        ir::Calls([&](const Ids& in) { return by_digit(in.drop(1), Term(b_, in[0]) * 8); }));
  }

  // Each block counts its digits, a scan turns the counts into places, and each block deals its
  // elements out in order.
  constexpr Ids by_digit(const Ids& arrays, Term shift) const {
    const Term blocks(b_, ir::as_size(b_, divide_up(n_, block)));
    const auto length = [&](Id k) {
      return ir::as_size(b_, ir::min(n_ - Term(b_, k) * block, block));
    };
    const auto position = [&](Id k, Id j) { return Term(b_, k) * block + Term(b_, j); };
    const auto digit = [&](Id i) {
      const Term whole = key(arrays[0], i);
      return (whole >> shift.to(whole.type())).to(Type::U8).to(Type::I64);
    };
    const Ids each_digit{b_.index(digits)};
    const Id counts = ir::tabulate(b_, {blocks}, [&](const Ids& k) {
      const Id zeros = ir::replicate(b_, each_digit, b_.constant(Type::I32, 0));
      return ir::accumulate(
          b_, ir::monoid(b_, Op::Add, Type::I32), {zeros}, 0, length(k[0]), [&](Id open, Id j) {
            return ir::write(b_, open, {b_.constant(Type::I32, 1)}, {digit(position(k[0], j))});
          })[0];
    });
    const Id starts = ir::fold(
        b_, ir::as_size(b_, blocks * digits), ir::monoid(b_, Op::Add, Type::I64), {b_.index(0)},
        ir::Calls([&](const Ids& i) {
          const Term at(b_, i[0]);
          return Ids{ir::cast(b_, Type::I64, ir::element(b_, counts, {at % blocks, at / blocks}))};
        }),
        Op::Before)[0];
    return ir::accumulate(
        b_, ir::none, blanks(arrays), ir::flag::unique, blocks, [&](Id open, Id k) {
          const Id cursors = ir::tabulate(b_, each_digit, [&](const Ids& d) {
            return ir::element(b_, starts, Term(b_, d[0]) * blocks + Term(b_, k));
          });
          Ids loop_and_bag;
          ir::iterate(b_, length(k), {cursors}, ir::Calls([&](const Ids& in) {
                        const Id i = position(k, in[0]);
                        const Term place(b_, ir::element(b_, in[1], digit(i)));
                        loop_and_bag = {in[0],
                                        ir::write(b_, open, ir::elements(b_, arrays, i), {place})};
                        return Ids{ir::overwrite(b_, in[1], {digit(i)}, place + 1)};
                      }));
          return b_.make({Op::Each}, loop_and_bag);
        });
  }

  ir::Builder& b_;
  Term n_;
};

/// `arrays` in the lexicographic order of `keys`.
constexpr Ids sorted_by(ir::Builder& b, const Ids& keys, Ids arrays) {
  const Id n = b.extent(keys[0], 0);
  Id order = ir::tabulate(b, {n}, [](const Ids& i) { return i[0]; });
  const auto in_order = [&](Id xs) {
    return ir::reindex(b, xs, 0, n, [&](Id i) { return ir::element(b, order, i); });
  };
  for (int k = keys.size() - 1; k >= 0; --k)
    order = Sorter::sorted(b, {in_order(keys[k]), order})[1];
  for (Id& xs : arrays) xs = in_order(xs);
  return arrays;
}

struct Sort {
  static constexpr Ids record(const Operands& in) {
    // A derivative follows the elements most cheaply through a gather.
    if (in[0].size() == 1 && !ir::is_differentiated(in.b, in[0]))
      return Sorter::sorted(in.b, in[0]);
    return sorted_by(in.b, in[0], in[0]);
  }
};

struct SortBy {
  static constexpr Ids record(const Operands& in) {
    const Mapping key(in, 0);
    return sorted_by(in.b, ir::tabulate_rows(in.b, key.length, ir::Calls(key)), in[1]);
  }
};

}  // namespace detail

/// The elements in ascending order, NaN last. Equal ones keep their order; tuples compare field by
/// field.
template <ArrayOperand X>
constexpr auto sort(X&& xs) {
  static_assert(rank_v<X> == 1,
                "weft: sort takes a vector; weft::map it over the rows, or use weft::sort_by");
  return detail::call<detail::Sort, detail::FormOf<X>>({}, WEFT_FORWARD(xs));
}

/// The elements or rows in ascending order of `key`, which gives a scalar or a tuple of them.
template <class F, ArrayOperand X>
constexpr auto sort_by(const F& key, X&& xs, Site site = Site::here()) {
  using namespace detail;
  static_assert(rank_of<Returned<F, Row<FormOf<X>>>> == 0,
                "weft: a key must be a scalar or a tuple of scalars");
  return call_with<SortBy, FormOf<X>>(site, taking<Row<FormOf<X>>>(key), WEFT_FORWARD(xs));
}

}  // namespace weft
