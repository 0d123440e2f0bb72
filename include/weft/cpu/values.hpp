#pragma once

#include <weft/cpu/interior.hpp>
#include <weft/cpu/variance.hpp>

namespace weft::cpu {

/// What a node of the plan is in one copy of a loop's body. An index keeps its form for as long as
/// it can, because that tells consecutive reads from gathers.
struct Lifted {
  Id base = none;    ///< A scalar or a pack, plus
  Id stride = none;  ///< this times the lane's number, or
  Id narrow = none;  ///< this pack of narrower integers.
};

/// The first layer of lowering: values, and arithmetic on them. A body is lowered as several copies
/// at once, node by node, each copy under its own mask.
class Values {
 public:
  constexpr Values(const Graph& plan, const Machine& target, Builder& out)
      : g(plan), machine(target), b(out), start_(plan.size), count_(plan.size) {}

  int scratch_words = 0;

 protected:
  constexpr ~Values() = default;

  constexpr int copies() const { return masks.size(); }
  constexpr bool is_pack(Id made) const { return b.has(made, flag::vector); }
  constexpr bool varies(Id id) const { return variance && variance->varies(id); }
  constexpr bool has_value(Id id) const { return count_[id] > 0; }
  constexpr bool is_shared(Id id) const { return count_[id] <= 1; }

  constexpr Lifted lifted(Id id, int copy) {
    const int count = count_[id];
    if (count > 0) return pool_[start_[id] + copy % count];
    if (g.nodes[id].op != Op::Const) throw Error("lowering used a value that its task lacks");
    return {b.constant(g.nodes[id].type, g.nodes[id].imm)};
  }
  constexpr Id value(Id id, int copy = 0) { return whole(lifted(id, copy)); }
  constexpr Term term(Id id, int copy = 0) { return {b, value(id, copy)}; }

  /// Gives `id` a value in each of `count` copies. If there are more copies, the values repeat.
  template <class F>
  constexpr void define(Id id, int count, const F& make) {
    const int first = pool_.size();
    for (int copy = 0; copy < count; ++copy) pool_.push({});
    for (int copy = 0; copy < count; ++copy) {
      const Lifted made{make(copy)};
      pool_[first + copy] = made;
    }
    start_[id] = first;
    count_[id] = count;
  }
  constexpr void bind(Id id, Lifted made) {
    start_[id] = pool_.size();
    count_[id] = 1;
    pool_.push(made);
  }
  constexpr void alias(Id id, Id other) {
    if (count_[other] == 0) return bind(id, lifted(other, 0));
    start_[id] = start_[other];
    count_[id] = count_[other];
  }

  struct Binding {
    Id id;
    int start;
    int count;
  };

  /// Makes one copy's values of `ids` stand for all, until they are restored.
  constexpr List<Binding> narrow_to(const Ids& ids, int copy) {
    List<Binding> saved;
    for (const Id id : ids) {
      saved.push({id, start_[id], count_[id]});
      start_[id] += copy % count_[id];
      count_[id] = 1;
    }
    return saved;
  }
  constexpr void restore(const List<Binding>& saved) {
    for (const Binding& old : saved) {
      start_[old.id] = old.start;
      count_[old.id] = old.count;
    }
  }

  /// How many copies a node needs.
  constexpr int copies_for(Id id) const {
    const Node& n = g.nodes[id];
    for (int k = 0; k < n.count; ++k)
      if (count_[g.operands[n.first + k]] > 1) return copies();
    return 1;
  }

  constexpr Id instruction(Op placement, Code code, Type type, bool pack, Ids inputs,
                           Word detail = 0) {
    if (!inputs.empty() && inputs.back() == none) inputs.pop();  // No mask.
    return b.make(
        {placement, type, static_cast<Word>(code) + detail * 256, pack ? flag::vector : 0}, inputs);
  }
  constexpr void effect(Code code, const Ids& inputs, Word detail = 0) {
    instruction(Op::Effect, code, Type::None, false, inputs, detail);
  }
  constexpr void pass(int word, Id made) {
    scratch_words = word >= scratch_words ? word + 1 : scratch_words;
    effect(Code::Pass, {made}, word);
  }
  constexpr void pass_all(const Ids& words) {
    for (int k = 0; k < words.size(); ++k) pass(k, words[k]);
  }

  constexpr Term index(std::int64_t n) { return index_term(b, n); }
  constexpr Term iota(Type type = Type::I64) {
    return {b, instruction(Op::Pure, Code::Iota, type, true, {})};
  }
  constexpr Id first_lanes(Id count) {
    return instruction(Op::Pure, Code::FirstLanes, Type::Bool, true, {count});
  }
  constexpr Id any(Id mask) {
    return is_pack(mask) ? instruction(Op::Pure, Code::Any, Type::Bool, false, {mask}) : mask;
  }
  constexpr Id lane(Id x, Id which) {
    return is_pack(x) ? instruction(Op::Pure, Code::Lane, b.type(x), false, {x, which}) : x;
  }
  constexpr Id shuffle(Pattern pattern, Id x, Id y, int distance = 0) {
    if (x == y && !is_pack(x)) return x;
    return instruction(Op::Pure, Code::Shuffle, b.type(x), true, {x, y},
                       static_cast<int>(pattern) | distance << 8);
  }

  constexpr Id both(Id mask, Id other) {
    if (!mask || !other) return mask ? mask : other;
    const Op op = b.op(other);
    // Comparing under a mask is one instruction, and needs no register for the comparison itself.
    if (machine.registers == 32 && is_pack(mask) && is_pack(other) &&
        b.depth_of(other) >= b.depth_of(mask)) {
      if (op == Op::And) return both(both(mask, b.arg(other)), b.arg(other, 1));
      if (is_comparison(op) && op != Op::Within && b.type(b.arg(other)) != Type::Bool)
        return instruction(Op::Pure, Code::CompareUnder, Type::Bool, true,
                           b.args(other) + Ids{mask}, static_cast<int>(op));
    }
    return binary(b, Op::And, mask, other);
  }
  constexpr Id under(Id mask, Id yes, Id otherwise) {
    return mask ? select(b, mask, yes, otherwise) : yes;
  }
  constexpr Id any_copy(const Ids& per_copy) {
    Id some = b.truth(false);
    for (const Id mask : per_copy) some = binary(b, Op::Or, some, mask);
    return any(some);
  }

  constexpr Id variable(Id init, bool pack) {
    return b.make({Op::Variable, b.type(init), 0, pack ? flag::vector : 0}, &init, 1);
  }
  constexpr Term get(Id variable) {
    return {b,
            b.make({Op::Get, b.type(variable), 0, b[variable].flags & flag::vector}, &variable, 1)};
  }
  constexpr void set(Id variable, Id made) { b.make({Op::Set}, {variable, made}); }

  template <class F>
  constexpr void when(Id condition, const F& body) {
    if (b.is_const(condition, 0)) return;
    b.open(Op::When, {condition});
    body();
    b.close();
  }

  /// An index as a variable part and a constant, so that neighbours share their address arithmetic.
  struct Split {
    Term rest;
    Term constant;
  };
  constexpr Split split(Id x) {
    const bool offset = b.op(x) == Op::Add && b.op(b.arg(x, 1)) == Op::Const;
    return {{b, offset ? b.arg(x) : x}, {b, offset ? b.arg(x, 1) : zero_}};
  }
  constexpr Id index_arithmetic(Op op, Id x, Id y) {
    const Split s = split(x);
    if (op == Op::Mul)
      return b.op(y) == Op::Const ? s.rest * Term(b, y) + s.constant * Term(b, y)
                                  : binary(b, op, x, y);
    const Split t = split(y);
    return combine(op, s.rest, t.rest) + combine(op, s.constant, t.constant);
  }

  constexpr Id whole(const Lifted& x) {
    if (x.narrow) return Term(b, x.narrow).to(Type::I64) + Term(b, x.base);
    return x.stride ? (iota() * Term(b, x.stride) + Term(b, x.base)).id : x.base;
  }

  /// `op` on scalars and packs, in the form that suits the machine.
  constexpr Id arithmetic(Op op, Type type, Id x, Id y = none, Id z = none) {
    if (op == Op::Add && b.op(y) == Op::Select && b.is_const(b.arg(y, 2), neutral(op, type)))
      return add_if(b.arg(y), x, b.arg(y, 1));
    if (is_float(type) && machine.fma && (op == Op::Add || op == Op::Sub)) {
      const auto signed_as = [&](Id v) { return op == Op::Sub ? unary(b, Op::Neg, v) : v; };
      if (b.op(y) == Op::Mul) return scalar(b, Op::Fma, type, signed_as(b.arg(y)), b.arg(y, 1), x);
      if (b.op(x) == Op::Mul) return scalar(b, Op::Fma, type, b.arg(x), b.arg(x, 1), signed_as(y));
    }
    if (op == Op::Not && (b.op(x) == Op::Lt || b.op(x) == Op::Le) && is_integer(b.type(b.arg(x))))
      return binary(b, b.op(x) == Op::Lt ? Op::Le : Op::Lt, b.arg(x, 1), b.arg(x));
    if (y && b.op(y) == Op::Const && is_pack(x)) {
      const Word k = b[y].imm;
      if (is_float(type) && (op == Op::Min || op == Op::Max) &&
          (k & ~sign_bit(type)) <= highest(type))
        return instruction(Op::Pure, Code::Limit, type, true, {x, y}, static_cast<int>(op));
      if (is_integer(type) && (op == Op::Div || op == Op::Rem) && k > 1 && (k & (k - 1)) == 0)
        return by_power_of_two(op, Term(b, x), k);
      if (size_of(type) == 4 && is_integer(type) && (op == Op::Div || op == Op::Rem) && k > 1 &&
          k <= highest(Type::I32)) {
        const Term quotient(b, instruction(Op::Pure, Code::Quotient, type, true, {x}, k));
        return op == Op::Div ? quotient : Term(b, x) - quotient * k;
      }
    }
    return scalar(b, op, type, x, y, z);
  }

  constexpr void lower_scalar(Id id, Op op) {
    Node n = g.nodes[id];
    n.op = op;
    define(id, copies_for(id), [&](int copy) {
      const Lifted x = lifted(g.operands[n.first], copy);
      const Lifted y = n.count > 1 ? lifted(g.operands[n.first + 1], copy) : Lifted{};
      if (x.stride || y.stride || x.narrow || y.narrow || n.op == Op::Cast)
        if (const Lifted kept = keeping_form(n, x, y); kept.base) return kept;
      return Lifted{arithmetic(n.op, n.type, whole(x), whole(y),
                               n.count > 2 ? value(g.arg(id, 2), copy) : none)};
    });
  }

  const Graph g;
  const Machine machine;
  Builder& b;
  Ids masks{none};  ///< For each copy, the lanes that are running; `none` for all.
  const Variance* variance = nullptr;  ///< While a loop has the lanes.
  const Interior* interior = nullptr;  ///< While its guesses are known to be right.

 private:
  constexpr Id add_if(Id condition, Id sum, Id more) {
    const Type type = b.type(sum);
    // Without mask registers, a product that is skipped for a factor of 0 has the other cleared.
    if (machine.registers < 32 && b.op(more) == Op::Mul && b.op(condition) == Op::Ne &&
        b.arg(condition) == b.arg(more) && b.is_const(b.arg(condition, 1), 0)) {
      const Id other = select(b, condition, b.arg(more, 1), b.arg(condition, 1));
      return arithmetic(Op::Add, type, sum, binary(b, Op::Mul, b.arg(more), other));
    }
    return select(b, condition, arithmetic(Op::Add, type, sum, more), sum);
  }

  constexpr Id by_power_of_two(Op op, Term x, Word divisor) {
    const Term rounded =
        is_signed(x.type()) ? x + ((x >> (8 * size_of(x.type()) - 1)) & (divisor - 1)) : x;
    if (op == Op::Div) return rounded >> std::countr_zero(static_cast<std::uint64_t>(divisor));
    return x - (rounded & -divisor);
  }

  constexpr Lifted keeping_form(const Node& n, const Lifted& x, const Lifted& y) {
    const Op op = n.op;
    const auto or_zero = [&](Id part) { return Term(b, part ? part : b.index(0)); };
    if (op == Op::Cast) {
      const Type from = b.type(x.base);
      if (n.type == Type::I64 && is_pack(x.base) && is_integer(from) &&
          (from == Type::I32 || size_of(from) < 4))
        return {b.index(0), none, cast(b, Type::I32, x.base)};
      if (x.stride && is_integer(n.type) && size_of(n.type) == 4)
        return {iota(n.type) * Term(b, x.stride).to(n.type) + Term(b, x.base).to(n.type)};
      return {};
    }
    if (!y.base || is_pack(x.base) || is_pack(y.base)) return {};
    const bool plain_y = !y.stride && !y.narrow;
    if (op == Op::Within && x.narrow && plain_y && b.is_const(x.base, 0))
      return {Term(b, x.narrow).to(Type::U32) <
              ir::min(Term(b, y.base), Word{1} << 31).to(Type::U32)};
    if (op == Op::Add && (x.narrow || y.narrow))
      return plain_y || (!x.stride && !x.narrow)
                 ? Lifted{index_arithmetic(op, x.base, y.base), none, x.narrow + y.narrow}
                 : Lifted{};
    if (x.narrow || y.narrow) return {};
    if (op == Op::Add || op == Op::Sub)
      return {index_arithmetic(op, x.base, y.base),
              combine(op, or_zero(x.stride), or_zero(y.stride))};
    if (op == Op::Mul && !(x.stride && y.stride))
      return {index_arithmetic(op, x.base, y.base),
              binary(b, op, x.stride + y.stride, x.stride ? y.base : x.base)};
    return {};
  }

  Id zero_ = b.index(0);
  List<Lifted> pool_;
  List<int> start_;
  List<int> count_;
};

}  // namespace weft::cpu
