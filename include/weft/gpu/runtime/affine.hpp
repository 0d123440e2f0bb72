#pragma once

#include <array>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/runtime/state.hpp>

namespace weft::gpu {

/// An offset as a constant, plus a stride for each of some nested loops.
struct Affine {
  std::array<Word, memory::max_rank> strides{};
  Word constant = 0;

  /// The form of `id`, if it has one. `loops` are outermost first.
  static std::optional<Affine> of(State& state, const ir::Ids& loops, Id id) {
    const Graph& g = state.g;
    Affine sum;
    if (id < loops[0]) return Affine{{}, state.value(id)};
    if (const int k = loops.find(id); k >= 0) {
      sum.strides[k] = 1;
      return sum;
    }
    const Op op = g.op(id);
    const bool scales = op == Op::Mul && std::min(g.arg(id), g.arg(id, 1)) < loops[0];
    if (op != Op::Add && op != Op::Sub && !scales) return {};
    std::optional<Affine> x = of(state, loops, g.arg(id));
    std::optional<Affine> y = of(state, loops, g.arg(id, 1));
    if (!x || !y) return {};
    if (scales && g.arg(id) < loops[0]) std::swap(x, y);
    const auto term = [&](Word left, Word right) {
      return ir::evaluate<Op::Ctz>(op, Type::I64, Type::I64, left, scales ? y->constant : right, 0);
    };
    for (int k = 0; k < loops.size(); ++k) sum.strides[k] = term(x->strides[k], y->strides[k]);
    sum.constant = term(x->constant, y->constant);
    return sum;
  }

  /// The address at which all indices are zero, in a buffer at `origin`.
  Address start(Address origin, Type element) const {
    return origin + static_cast<Address>(constant * ir::size_of(element));
  }
};

}  // namespace weft::gpu
