// Random well-typed programs. Their floats are small whole numbers, NaNs and infinities, so that no
// regrouping rounds and every way of running a program must agree exactly.
//
// It is constexpr, so that a seed can also be compiled to kernels. No two operands of one C++ call
// may draw or record, since compilers order them differently.
#pragma once

#include "compiler/choices.hpp"

namespace fuzz {

struct Parameter {
  Type type;
  int rank;
  bool row_major;
};

// These arrays follow one integer in the frame.
inline constexpr Parameter parameters[] = {{Type::I64, 1, true},
                                           {Type::I32, 1, false},
                                           {Type::F64, 1, true},
                                           {Type::I64, 2, true},
                                           {Type::F32, 2, false}};
inline constexpr int most_results = 2;

class Generator {
 public:
  constexpr Generator(ir::Builder& builder, const Recipe& recipe)
      : b_(builder), recipe_(recipe), random_(recipe.seed) {}

  constexpr Ids program() {
    values_[0].push(b_.make({Op::Input, Type::I64, 0}, {}));
    int word = 1;
    for (const auto& [type, rank, row_major] : parameters) {
      values_[rank].append(weft::detail::declare_arrays(b_, {type}, ir::size_of(type), row_major,
                                                        List<std::int64_t>{-1, -1}.slice(0, rank),
                                                        word));
      word += weft::run::array_words(rank);
    }
    depth_ = random_.among({2, 3, 3, 4});
    Ids results;
    for (int k = 1 + random_.below(most_results); k > 0; --k)
      results.push(make(random_.below(3), false));
    if (focused_) return {focused_};
    return results;
  }

  List<Key> expressions;  // All that were made, the outer ones first.

 private:
  static constexpr int largest_float = 8;

  // Makes a value of any type, which later ones in the same scope may use again.
  constexpr Id make(int rank, bool may_reuse = true) {
    const Key key = random_.next();
    const Choices outer = std::exchange(random_, Choices(key));
    const Key pick = random_.next();
    const bool reuse = random_.one_in(5) && may_reuse;
    Id made = ir::none;
    if (depth_ == 0 || reuse || recipe_.cut.contains(key)) {
      // Half the time, one of the latest: those are the parameters of the function around it.
      const Ids& known = values_[rank];
      const int reach = pick % 2 == 0 && known.size() > 2 && functions_ > 0 ? 2 : known.size();
      made = known[known.size() - 1 - static_cast<int>(pick / 2 % static_cast<Key>(reach))];
    } else {
      expressions.push(key);
      --depth_;
      made = random_.one_in(7) ? of_any_rank(rank) : rank == 0 ? scalar() : array(rank);
      ++depth_;
      values_[rank].push(made);
      if (key == recipe_.focus && functions_ == 0) focused_ = made;
    }
    random_ = outer;
    return made;
  }

  // A function that is the same each time it is recorded.
  template <class F>
  constexpr auto function(F body) {
    return Calls([this, body, key = random_.next(), depth = depth_](const Ids& given) {
      const Choices outer = std::exchange(random_, Choices(key));
      const int outer_depth = std::exchange(depth_, depth);
      const int sizes[] = {values_[0].size(), values_[1].size(), values_[2].size()};
      for (const Id id : given) values_[b_.rank(id)].push(id);
      ++functions_;
      Ids results = body(given);
      --functions_;
      for (int rank = 0; rank < 3; ++rank) values_[rank].truncate(sizes[rank]);
      depth_ = outer_depth;
      random_ = outer;
      return results;
    });
  }
  constexpr auto giving(int rank, Type type) {
    return function([=, this](const Ids&) { return Ids{make_as(rank, type)}; });
  }

  // Types.

  constexpr Type any_type() {
    using enum Type;
    return random_.among(
        {I64, I64, I64, I32, I32, F64, F64, F64, F32, F32, I8, I16, U8, U16, U32, U64});
  }

  constexpr Id each(Id xs, const auto& f) {
    return ir::pointwise(b_, {xs}, Calls([&](const Ids& x) { return Ids{f(Term(b_, x[0]))}; }))[0];
  }

  // Small enough to be added up or multiplied without rounding. Arguments are, and keep their
  // infinities.
  constexpr Id small(Id xs) {
    Id source = xs;
    while (b_.op(source) == Op::Index) source = b_.arg(source);
    if (!ir::is_float(b_.type(xs)) || b_.op(source) == Op::Array) return xs;
    return each(xs, [](Term x) { return ir::min(ir::max(x, -largest_float), largest_float); });
  }

  constexpr Id as(Type type, Id xs) {
    if (b_.type(xs) == type) return xs;
    if (!ir::is_float(type)) return ir::convert_all(b_, type, xs);
    if (ir::is_float(b_.type(xs))) return ir::convert_all(b_, type, small(xs));
    return each(xs, [&](Term x) { return (x % largest_float).to(type); });
  }
  constexpr Id make_as(int rank, Type type) { return as(type, make(rank)); }
  constexpr Term integer() { return {b_, make_as(0, Type::I64)}; }
  constexpr Term length(Id xs) { return {b_, b_.extent(xs, 0)}; }

  // Scalars.

  constexpr Term test() {
    const Term x(b_, make(0));
    if (!ir::is_float(x.type()) && random_.one_in(2)) return equal(x & (1 + random_.below(3)), 0);
    const Term y(b_, make_as(0, x.type()));
    return combine(random_.among({Op::Lt, Op::Le, Op::Ne}), x, y);
  }

  constexpr Id arithmetic(Id x, Id y, Key choice) {
    using enum Op;
    constexpr Op ops[] = {Add, Sub, Mul, Min, Max, Xor, And, Or, Shl, Shr};
    const Op op = ops[choice % (ir::is_float(b_.type(x)) ? 5 : 10)];
    if (op == Min || op == Max) return ir::binary(b_, op, x, y);
    x = small(x);
    return ir::binary(b_, op, x, small(y));
  }

  // Fails if the index is out of range, unless that is tested first.
  constexpr Id read(Id xs) {
    const Term i = integer() % 7;
    if (b_.rank(xs) > 1 || random_.one_in(4))
      return ir::checked_element(b_, xs, {i.apply(Op::Abs)});
    const Term inside = within(i, length(xs));
    return select(inside, Term(b_, ir::checked_element(b_, xs, {i})), 5);
  }

  constexpr Id division() {
    const Term x(b_, make_as(0, random_.among({Type::I64, Type::I32, Type::U32})));
    const Op op = random_.among({Op::Div, Op::Rem});
    if (random_.one_in(3)) return combine(op, x, random_.among({2, 3, 8, -1}));
    const Term y(b_, make_as(0, x.type()));
    const Term quotient =
        combine(op, x, Term(b_, ir::check(b_, unequal(y, 0), y, ir::Fault::Division, {x})));
    return random_.one_in(4) ? quotient : select(equal(y, 0), x, quotient);
  }

  constexpr Id scalar() {
    switch (random_.below(14)) {
      case 0: return read(make(1));
      case 1: return length(make(1 + random_.below(2)));
      case 2:
      case 3:
      case 4: return fold(make(1), Op::Total);
      case 5: return division();
      case 6: {
        const Term x(b_, make(0));
        const Term through = x.to(any_type());
        return through.to(random_.among({Type::I64, Type::I32, Type::I8, Type::U16, Type::U32}));
      }
      case 7: {
        const Term condition = test();
        const Id x = make(0);
        return random_.one_in(6)
                   ? ir::check(b_, condition, x, ir::Fault::Requirement, {}, "required")
                   : ir::select(b_, condition, x, make_as(0, b_.type(x)));
      }
      case 8: {
        const Term x(b_, make(0));
        if (random_.one_in(3)) return x.apply(random_.among({Op::Neg, Op::Abs}));
        const Id constant = x.like(random_.among({0, 1, 2, 3, -1}));
        return arithmetic(x, constant, random_.next());
      }
      default: {
        const Id x = make(0);
        const Id y = make_as(0, b_.type(x));
        return arithmetic(x, y, random_.next());
      }
    }
  }

  // Combinators.

  // The last of these keeps the last value that is not zero, and does not commute.
  constexpr auto some_operator() {
    return Calls([this, kind = random_.below(5)](const Ids& operands) {
      return ir::pointwise(b_, operands, Calls([&](const Ids& in) {
                             const Term x(b_, in[0]);
                             const Term y(b_, in[1]);
                             return Ids{kind < 2    ? x + y
                                        : kind == 2 ? ir::max(x, y)
                                        : kind == 3 ? ir::min(x, y)
                                                    : select(equal(y, 0), x, y)};
                           }));
    });
  }

  constexpr Id fold(Id xs, Op delivery) {
    const Id init = small(make_as(0, b_.type(xs)));
    if (b_.rank(xs) > 1 || ir::is_float(b_.type(xs)) || !random_.one_in(3)) {
      xs = small(xs);
      return ir::combine_rows(b_, some_operator(), 0, {init}, {xs}, delivery)[0];
    }
    // Composes the maps t -> at + b: an operator on tuples that does not commute.
    const Calls compose([this](const Ids& in) {
      const Term scale(b_, in[2]);
      return Ids{Term(b_, in[0]) * scale, Term(b_, in[1]) * scale + Term(b_, in[3])};
    });
    const Id scales = each(xs, [](Term x) { return x | 1; });
    return ir::combine_rows(b_, compose, 0, {init, init}, {scales, xs}, delivery)[1];
  }

  constexpr Id map(Id xs, int row_rank) {
    const auto body = function([=, this](const Ids&) { return Ids{make(row_rank, false)}; });
    return ir::tabulate_rows(b_, length(xs), Calls([&](const Ids& i) {
                               return body({i[0], ir::element(b_, xs, i[0])});
                             }))[0];
  }

  // Integers below `limit` in size, one for each row of `xs`.
  constexpr Id indices(Id xs, Term limit) {
    return each(as(Type::I64, map(xs, 0)), [&](Term i) { return i % limit; });
  }

  constexpr Id writes(Id dest) {
    const Id source = make(1);
    Ids at{indices(source, length(dest) + 2)};
    if (b_.rank(dest) == 2 && !random_.one_in(3)) at.push(indices(source, ir::index_term(b_, 5)));
    const bool cells = at.size() == b_.rank(dest);
    const Id values = small(as(b_.type(dest), cells && !random_.one_in(4) ? source : make(0)));
    if (!cells || random_.one_in(2)) return ir::scatter(b_, ir::none, {dest}, at, {values})[0];
    dest = small(dest);
    return ir::reduce_by_index(b_, some_operator(), 0, {dest}, at, {values})[0];
  }

  constexpr Id over_segments() {
    const Id xs = make(1);
    const Id steps = each(make_as(1, Type::I64), [](Term x) { return x & 7; });
    const Calls add([this](const Ids& in) { return Ids{ir::binary(b_, Op::Add, in[0], in[1])}; });
    const Id offsets = each(ir::combine_rows(b_, add, 0, {b_.index(0)}, {steps}, Op::Before)[0],
                            [&](Term offset) { return ir::min(offset, length(xs)); });
    const bool joined = random_.one_in(3);
    const auto body = function([=, this](const Ids& row) {
      return Ids{joined ? map(row[0], 0) : fold(row[0], Op::Total)};
    });
    const Calls each_row([&](const Ids& i) { return body(ir::segment(b_, offsets, {xs}, i[0])); });
    const Id n = ir::segment_count(b_, offsets);
    if (joined) return ir::join_rows(b_, n, each_row)[0];
    return ir::tabulate_rows(b_, n, each_row)[0];
  }

  constexpr Id gram_matrix() {
    const Id rows = small(make(2));
    const Ids shape = b_.shape(rows);
    const bool of_columns = random_.one_in(2);
    const auto cell = [&](Id line, Id k) {
      return Term(b_, ir::element(b_, rows, Ids{of_columns ? k : line, of_columns ? line : k}));
    };
    return ir::tabulate(b_, {shape[of_columns], shape[of_columns]}, [&](const Ids& at) {
      return ir::sum_over(b_, shape[!of_columns], b_.type(rows), [&](Id k) {
        const Term left = cell(at[0], k);
        return left * cell(at[1], k);
      });
    });
  }

  constexpr Id vector() {
    switch (random_.below(8)) {
      case 0: return ir::flatten(b_, make(2));
      case 1: return fold(make(2), Op::Total);
      case 2: return read(make(2));
      case 3: return over_segments();
      case 4: {
        const Id xs = make(1);
        const Id keys = random_.one_in(2) ? xs : map(xs, 0);
        return weft::detail::sorted_by(b_, {keys}, {xs})[0];
      }
      case 5: {
        const Id first = make(0);
        const Id second = make_as(0, b_.type(first));
        return ir::stack(b_, {first, second, first});
      }
      case 6: {
        const auto body = giving(0, any_type());
        return ir::tabulate_rows(b_, ir::valid_size(b_, integer() % 20), body)[0];
      }
      default: {
        const Id xs = make(1);
        const auto body = giving(1, any_type());
        return ir::join_rows(b_, length(xs), Calls([&](const Ids& i) {
                               return body({ir::element(b_, xs, i[0])});
                             }))[0];
      }
    }
  }

  constexpr Id matrix() {
    if (random_.one_in(3)) return gram_matrix();
    const Id rows = make(2);
    if (!random_.one_in(3)) return ir::permute(b_, rows, {1, 0});
    return ir::reshape(b_, rows, {b_.extent(rows, 1), b_.extent(rows, 0)});
  }

  constexpr Id view(Id xs) {
    const int axis = random_.below(b_.rank(xs));
    const Term n(b_, b_.extent(xs, axis));
    const Term third = n / 3;
    switch (random_.below(6)) {
      case 0: return ir::reverse(b_, xs, axis);
      case 1: return ir::rotate(b_, xs, axis, integer());
      case 2: return ir::slice(b_, xs, axis, third, n, n.like(1 + random_.below(2)));
      case 3: return ir::concat(b_, xs, b_.rank(xs) == 1 ? make_as(1, b_.type(xs)) : xs, axis);
      case 4: {
        const int reach = random_.among({-2, -1, 1});
        return ir::reindex(b_, xs, axis, n, [&](Term i) {
          const Term moved = ir::max(i + reach, 0);
          return ir::min(moved, n - 1);
        });
      }
      default: {
        const Id at = indices(make(1), length(xs));
        return ir::tabulate_rows(
            b_, length(at), Calls([&](const Ids& i) {
              return Ids{ir::checked_element(b_, xs,
                                             {Term(b_, ir::element(b_, at, i[0])).apply(Op::Abs)})};
            }))[0];
      }
    }
  }

  constexpr Id updated(Id xs) {
    const Term n = length(xs);
    if (random_.one_in(3)) {
      const Term start = n / 2;
      const Term zero = n.like(0);
      const Id block = ir::slice(b_, xs, 0, start, n, n.like(1));
      return ir::update_slice(b_, xs, {zero}, block);
    }
    const Term at = integer() & 3;
    const Id value = make_as(0, b_.type(xs));
    return ir::either(
        b_, at < n, [&] { return ir::update(b_, xs, {at}, value); }, [&] { return xs; });
  }

  constexpr Id array(int rank) {
    const int kind = random_.below(16);
    if (kind < 4) return map(make(1 + random_.below(2)), rank - 1);
    if (kind < 7) return rank == 1 ? vector() : matrix();
    const Id xs = make(rank);
    switch (kind) {
      case 7:
      case 8: return view(xs);
      case 9: return fold(xs, random_.among({Op::Running, Op::Before}));
      case 10: return ir::filter(b_, {xs}, ir::convert_all(b_, Type::Bool, map(xs, 0)))[0];
      case 11:
      case 12: return writes(xs);
      case 13: return updated(xs);
      default: {
        // Another array is likely to be of another shape, and fail.
        const Id other = random_.one_in(4) ? make_as(rank, b_.type(xs)) : ir::reverse(b_, xs, 0);
        const Key choice = random_.next();
        return ir::pointwise(b_, {xs, other}, Calls([&](const Ids& x) {
                               return Ids{arithmetic(x[0], x[1], choice)};
                             }))[0];
      }
    }
  }

  // Control and derivatives.

  constexpr Id loop(int rank) {
    const Id init = make(rank);
    const Type type = b_.type(init);
    const Term count = integer() & 3;
    if (random_.one_in(2))
      return ir::iterate(b_, ir::valid_size(b_, count), {init}, giving(rank, type))[0];
    // The state is whether to go on, the steps that are left, and the value.
    const auto body = giving(rank, type);
    const Calls step([&](const Ids& now) {
      const Term left = Term(b_, now[2]) - 1;
      return Ids{left > 0, left, body({left, now[3]})[0]};
    });
    const Id limit = b_.index(ir::largest_size);
    return ir::iterate(b_, limit, {count > 0, count, init}, step, true)[2];
  }

  constexpr Id derivative(int rank) {
    using namespace weft::detail;
    const bool reverse = !random_.one_in(3);
    const int other = random_.below(3);
    const Id x = small(make_as(reverse ? rank : other, Type::F64));
    const Id f =
        traced(b_, {x}, function([=, this](const Ids& seeds) {
                 // Most of what is in scope is a constant to the derivative, so give the parameter
                 // more weight.
                 const int own = b_.rank(seeds[0]);
                 for (int k = 0; k < 3; ++k) values_[own].push(seeds[0]);
                 if (own > 0)
                   values_[own - 1].push(ir::combine_rows(
                       b_, some_operator(), 0, {b_.constant(Type::F64, 0)}, seeds, Op::Total)[0]);
                 return Ids{as(Type::F64, make(reverse ? other : rank, false))};
               }));
    const Id direction = small(make_as(0, Type::F64));
    if (reverse) return pulled_back(b_, f, {direction})[0];
    return pushed_forward(b_, f, {{direction}})[0];
  }

  constexpr Id of_any_rank(int rank) {
    const int kind = random_.below(5);
    if (kind < 2) return loop(rank);
    if (kind < 4 && b_.open_derivatives < 2 && random_.below(4) > 0) return derivative(rank);
    const Term condition = test();
    const Type type = any_type();
    const auto yes = giving(rank, type);
    return ir::branch(b_, condition, yes, giving(rank, type))[0];
  }

  ir::Builder& b_;
  const Recipe& recipe_;
  Choices random_;
  int depth_ = 0;      // How much deeper expressions may nest.
  int functions_ = 0;  // How many are around the point being recorded.
  Ids values_[3];      // What is in scope, by rank.
  Id focused_ = ir::none;
};

template <std::uint64_t Seed>
struct Source {
  using Recorder = weft::detail::Tape;
  static constexpr Ids record(Recorder& tape) {
    const Recipe recipe{Seed};
    return Generator(tape, recipe).program();
  }
};

}  // namespace fuzz
