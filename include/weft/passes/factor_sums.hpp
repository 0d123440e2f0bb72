#pragma once

#include <weft/passes/inliner.hpp>

namespace weft::passes {

/// A sum of adjoints, in a loop over j, of the form  Σi Σk a(i, k) b(j, k).  It is what is left of
/// a matrix product when only the sum of its rows is wanted.
class DoubleSum {
 public:
  Id around = none;  ///< The loops over j, i and k.
  Id outer = none;
  Id inner = none;
  Ids varying;  ///< The factors of a,
  Ids fixed;    ///< and of b.
  bool negated = false;

  constexpr DoubleSum() = default;
  constexpr DoubleSum(const Graph& g, Id total) : g_(&g) {
    if (g.op(total) != Op::Total || !is_adjoint_sum(total)) return;
    outer = g.source(total);
    around = g[outer].region;
    if (g.op(around) != Op::For) return;
    add_factors(g.arg(g.arg(total), 2));
    bool possible = inner && !fixed.empty() && g.arg(outer) < around && g.arg(inner) < around &&
                    !holds(g, around, Op::Assert);
    for (const Id x : varying) possible = possible && is_free_of(x, around);
    if (!possible) inner = none;
  }

  constexpr bool found() const { return inner != none; }

 private:
  constexpr bool is_adjoint_sum(Id total) const {
    const Id fold = g_->arg(total);
    return g_->has(g_->arg(fold), flag::adjoint) && g_->is_const(g_->arg(fold, 1), 0);
  }

  // Whether `id` is plain arithmetic and reads that do not use the index of `loop`.
  constexpr bool is_free_of(Id id, Id loop) const {
    Ids work{id};
    for (int done = 0; done < work.size(); ++done) {
      const Id x = work[done];
      if (x < around || (x != loop && (x == around || x == outer || x == inner))) continue;
      if (!is_scalar_op(g_->op(x)) && g_->op(x) != Op::Index) return false;
      for (const Id input : g_->args(x)) work.push_new(input);
    }
    return true;
  }

  constexpr void add_factors(Id x) {
    const Graph& g = *g_;
    const Op op = g.within(x, outer) ? g.op(x) : Op::Const;
    if (op == Op::Mul || op == Op::Neg) {
      negated ^= op == Op::Neg;
      for (const Id operand : g.args(x)) add_factors(operand);
    } else if (op == Op::Total && !inner && is_adjoint_sum(x)) {
      inner = g.source(x);
      add_factors(g.arg(g.arg(x), 2));
    } else {
      (is_free_of(x, outer) ? fixed : varying).push(x);
    }
  }

  const Graph* g_ = nullptr;
};

/// Computes such a sum as  Σk b(j, k) Σi a(i, k),  with the sums over i made once for all j.
class FactorSums final : Inliner {
 public:
  constexpr FactorSums(const Graph& source, Builder& target)
      : Inliner(source, target), sums_(source.size) {
    for (Id id = 1; id < from.size; ++id)
      if (from.nodes[id].op == Op::Total && DoubleSum(from, id).found()) totals_.push(id);
  }
  using Inliner::run;

 private:
  constexpr Id rewrite(Id id) override {
    for (const Id total : totals_) {
      if (total == id) return finish_sum(id);
      if (from[from.source(total)].region == id) sums_[total] = start_sum(total);
    }
    return Inliner::rewrite(id);
  }

  // The product of `factors` with `loops` at `indices`, made afresh.
  constexpr Term product_at(const DoubleSum& sum, const Ids& factors, const Ids& loops,
                            const Ids& indices, Type type) {
    const Ids copied = image;
    for (Id id = sum.outer; id < from[sum.outer].end; ++id) image[id] = none;
    // An image stops `force` from copying a loop that the factors stand in but do not use.
    for (const Id loop : {sum.around, sum.outer})
      if (!image[loop]) image[loop] = to.index(0);
    for (int k = 0; k < loops.size(); ++k) image[loops[k]] = indices[k];
    Term product(to, to.constant(type, neutral(Op::Mul, type)));
    for (const Id factor : force(factors)) product = product * Term(to, factor);
    image = copied;
    return product;
  }

  constexpr Id start_sum(Id total) {
    const DoubleSum sum(from, total);
    const Type type = from.type(total);
    // With no terms, nothing may be read.
    const Term count = select(Term(to, mapped(sum.outer)) > 0, Term(to, mapped(sum.inner)), 0);
    return ir::tabulate(to, {as_size(to, count)}, [&](const Ids& k) {
      return sum_over(to, mapped(sum.outer), type, [&](Id i) {
        return product_at(sum, sum.varying, {sum.outer, sum.inner}, {i, k[0]}, type);
      });
    });
  }

  constexpr Id finish_sum(Id total) {
    const DoubleSum sum(from, total);
    const Type type = from.type(total);
    const Term result(to, sum_over(to, to.extent(sums_[total], 0), type, [&](Id k) {
                        return product_at(sum, sum.fixed, {sum.inner}, {k}, type) *
                               Term(to, element(to, sums_[total], k));
                      }));
    return sum.negated ? -result : result;
  }

  Ids totals_;
  Ids sums_;  // For each of them, the array of sums over i.
};

constexpr bool has_double_sums(const Graph& g) {
  for (Id id = 1; id < g.size; ++id)
    if (g.nodes[id].op == Op::Total && DoubleSum(g, id).found()) return true;
  return false;
}

constexpr void factor_sums(const Graph& from, Builder& to) { FactorSums(from, to).run(); }

}  // namespace weft::passes
