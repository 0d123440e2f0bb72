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

/// Checks that one array can be assigned to another.
inline void check_copy(const memory::Strided& dest, const memory::Strided& source, Site site) {
  Result result;
  result.destination = &dest;
  std::copy_n(source.extents, source.rank, result.shape);
  check_destination(result, site);
  if (memory::overlaps_itself(dest)) raise_self_overlap(dest, site);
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

/// Copies some `rows` of a result, from `first` on.
inline void copy_rows(const Result& result, std::int64_t first, std::int64_t rows, bool threaded) {
  if (result.written) return;
  memory::Strided dest = *result.destination;
  std::int64_t extents[memory::max_rank];
  std::copy_n(dest.extents, dest.rank, extents);
  extents[0] = rows;
  dest.extents = extents;
  dest.data += first * dest.strides[0] * dest.element_bytes;
  memory::RowMajor source(result.buffer.data(), dest.element_bytes, dest.rank, extents);
  source.array.data += first * source.strides[0] * dest.element_bytes;
  memory::copy_disjoint(dest, source.array, threaded);
}

/// Copies the fields of an array of structs a block at a time, so that its memory is passed once.
/// If `structs` is given, it is that array, in row-major order, and is zeroed on the way.
inline void interleave(const Result* fields, int count, bool threaded, std::byte* structs = nullptr,
                       std::int64_t struct_bytes = 0) {
  constexpr std::int64_t block_scalars = 16 << 10;
  const memory::Strided& like = *fields[0].destination;
  if (like.size() == 0) return;
  const std::int64_t n = like.extents[0];
  const std::int64_t width = like.size() / n;
  const std::int64_t rows = std::max<std::int64_t>(block_scalars / count / width, 1);
  detail::for_each_task((n - 1) / rows + 1, threaded, [&](std::int64_t block) {
    const std::int64_t first = block * rows;
    const std::int64_t length = std::min(rows, n - first);
    if (structs)
      std::memset(structs + first * width * struct_bytes, 0,
                  static_cast<std::size_t>(length * width * struct_bytes));
    for (int k = 0; k < count; ++k) copy_rows(fields[k], first, length, threaded);
  });
}

/// Copies the results that the target did not write itself.
inline void copy_to_destinations(const Call& call, int results, bool threaded) {
  for (int k = 0; k < results; ++k) check_destination(call.results[k], call.site);
  for (int k = 0; k < results; k += call.results[k].fields) {
    const Result& result = call.results[k];
    if (result.fields > 1)
      interleave(&result, result.fields, threaded);
    else if (result.destination)
      copy_rows(result, 0, result.destination->extents[0], threaded);
  }
}

}  // namespace weft::run
