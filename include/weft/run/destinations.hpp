#pragma once

#include <weft/run/call.hpp>

// Writing results to the caller's memory, as if it overlapped nothing.
namespace weft::run {

/// An array argument that a plan reads.
struct Argument {
  int word;
  int element_bytes;
  int rank;
};

template <int N>
struct Arguments {
  int count;
  Argument items[N + 1];
};

template <const auto& plan>
inline constexpr auto arguments_of = [] {
  constexpr ir::Graph g = plan.graph();
  constexpr int count = [](ir::Graph graph) {
    int n = 0;
    for (ir::Id id = graph[ir::root].child; id; id = graph[id].next)
      n += graph.op(id) == ir::Op::Array ? 1 : 0;
    return n;
  }(g);
  Arguments<count> found{};
  for (ir::Id id = g[ir::root].child; id; id = g[id].next)
    if (g.op(id) == ir::Op::Array)
      found.items[found.count++] = {static_cast<int>(g[id].imm), ir::size_of(g.type(id)),
                                    g.rank(id)};
  return found;
}();

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_self_overlap(const memory::Strided& dest,
                                                                      Site site) {
  throw ShapeError("the destination, of shape " + memory::format_shape(dest.extents, dest.rank) +
                   " and strides " + memory::format_shape(dest.strides, dest.rank) +
                   ", overlaps itself" + memory::format_site(site));
}

/// Decides whether result `k` can be written in place while the program runs. Bit w of `overwrites`
/// allows it to coincide with the argument at word w.
template <int N>
WEFT_INLINE void choose_route(const Call& call, int k, int results, const Arguments<N>& arguments,
                              Word overwrites) {
  Result& result = call.results[k];
  const memory::Strided& dest = *result.destination;
  result.direct = dest.is_row_major();
  if (!result.direct && memory::overlaps_itself(dest)) raise_self_overlap(dest, call.site);
#pragma GCC unroll 16
  for (int a = 0; a < N; ++a) {
    const Argument& argument = arguments.items[a];
    const memory::Strided source =
        array_at(call.frame + argument.word, argument.element_bytes, argument.rank);
    if (may_overlap(dest, source))
      result.direct &=
          argument.word < 63 && (overwrites >> argument.word & 1) && coincide(dest, source);
  }
  for (int other = 0; other < results; ++other)
    if (other != k && call.results[other].destination &&
        may_overlap(dest, *call.results[other].destination))
      result.direct = false;
}

/// Copies the results that the target did not write itself.
inline void copy_to_destinations(const Call& call, int results, bool threaded) {
  for (int k = 0; k < results; ++k) check_destination(call.results[k], call.site);
  for (int k = 0; k < results; ++k) {
    const Result& result = call.results[k];
    if (!result.destination || result.written) continue;
    const memory::Strided& dest = *result.destination;
    const memory::RowMajor source(result.buffer.data(), dest.element_bytes, dest.rank,
                                  dest.extents);
    memory::copy_disjoint(dest, source.array, threaded);
  }
}

}  // namespace weft::run
