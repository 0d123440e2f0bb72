#pragma once

#include <utility>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/runtime/state.hpp>

namespace weft::gpu {

/// Recognises a nest that only moves elements between two layouts, as a transposition does. The
/// copy kernels do that better than a thread for each element.
class PlainCopy {
 public:
  /// Makes the copy and gives true, if the nest is one.
  static bool run(State& state, const Nest& nest) {
    const Graph& g = state.g;
    const int rank = nest.perfect.size();
    Id store = ir::none;
    for (Id id = nest.loop; id < g[nest.loop].end; ++id) {
      if (g.op(id) == Op::Store && !store)
        store = id;
      else if (!ir::is_scalar_op(g.op(id)) && g.op(id) != Op::Load && !nest.perfect.contains(id))
        return false;
    }
    if (!store || rank > memory::max_rank) return false;
    const Id load = g.arg(store, 2);
    if (load < nest.loop || g.op(load) != Op::Load || interleaving(g, g.arg(load)) != 1)
      return false;

    const PlainCopy reader(state, nest);
    const std::optional<Affine> to = reader.affine(g.arg(store, 1));
    const std::optional<Affine> from = reader.affine(g.arg(load, 1));
    if (!to || !from) return false;
    Word extents[memory::max_rank];
    for (int k = 0; k < rank; ++k)
      if ((extents[k] = state.value(g.arg(nest.perfect[k]))) <= 0) return false;
    const int bytes = ir::size_of(g.type(load));
    const auto layout = [&](Address origin, const Affine& offset) {
      return memory::Strided{pointer_to(origin + static_cast<Address>(offset.back() * bytes)),
                             bytes, rank, extents, offset.data()};
    };
    state.queue.trace([&] { return fill("%$0 on the device: a copy", {nest.loop}); });
    const Address source = state.mirrors[g.arg(load)].read(state.queue, Mirror::device);
    const Address dest = state.mirrors[g.arg(store)].write(state.queue, Mirror::device);
    copy(state.queue, layout(dest, *to), true, layout(source, *from), true);
    return true;
  }

 private:
  /// A stride for each loop, and last a constant.
  using Affine = std::array<Word, memory::max_rank + 1>;

  PlainCopy(State& state, const Nest& nest) : state_(state), g_(state.g), nest_(nest) {}

  std::optional<Affine> affine(Id id) const {
    Affine sum{};
    if (id < nest_.loop) sum.back() = state_.value(id);
    if (g_.op(id) == Op::For && id >= nest_.loop) sum[nest_.perfect.find(id)] = 1;
    if (id < nest_.loop || g_.op(id) == Op::For) return sum;

    const Op op = g_.op(id);
    const bool scales = op == Op::Mul && std::min(g_.arg(id), g_.arg(id, 1)) < nest_.loop;
    if (op != Op::Add && op != Op::Sub && !scales) return {};
    std::optional<Affine> x = affine(g_.arg(id));
    std::optional<Affine> y = affine(g_.arg(id, 1));
    if (!x || !y) return {};
    if (scales && g_.arg(id) < nest_.loop) std::swap(x, y);
    for (std::size_t k = 0; k < sum.size(); ++k)
      sum[k] =
          ir::evaluate<Op::Ctz>(op, Type::I64, Type::I64, (*x)[k], scales ? y->back() : (*y)[k], 0);
    return sum;
  }

  State& state_;
  const Graph& g_;
  const Nest& nest_;
};

}  // namespace weft::gpu
