#pragma once

#include <weft/gpu/runtime/affine.hpp>

namespace weft::gpu {

/// If a nest only moves elements between two layouts, as a transposition does, makes the copy and
/// gives true. The copy kernels do that better than a thread for each element.
inline bool run_plain_copy(State& state, const Nest& nest) {
  const Graph& g = state.g;
  const int rank = nest.perfect.size();
  const Id store = nest.only_store(g, nest.perfect);
  if (!store || rank > memory::max_rank) return false;
  const Id load = g.arg(store, 2);
  if (load < nest.loop || g.op(load) != Op::Load || interleaving(g, g.arg(load)) != 1) return false;

  const std::optional<Affine> to = Affine::of(state, nest.perfect, g.arg(store, 1));
  const std::optional<Affine> from = Affine::of(state, nest.perfect, g.arg(load, 1));
  if (!to || !from) return false;
  Word extents[memory::max_rank];
  for (int k = 0; k < rank; ++k)
    if ((extents[k] = state.value(g.arg(nest.perfect[k]))) <= 0) return false;
  const auto layout = [&](Address origin, const Affine& offset) {
    return memory::Strided{pointer_to(offset.start(origin, g.type(load))),
                           ir::size_of(g.type(load)), rank, extents, offset.strides.data()};
  };
  state.queue.place([] { return "on the device: a copy"; });
  const Address source = state.mirrors[g.arg(load)].read(state.queue, Mirror::device);
  const Address dest = state.mirrors[g.arg(store)].write(state.queue, Mirror::device);
  copy(state.queue, layout(dest, *to), true, layout(source, *from), true);
  return true;
}

}  // namespace weft::gpu
