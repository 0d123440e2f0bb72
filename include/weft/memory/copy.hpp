#pragma once

#include <cstring>
#include <weft/memory/pool.hpp>
#include <weft/memory/strided.hpp>
#include <weft/support/parallel.hpp>

namespace weft::memory {

/// A copy between two layouts of one shape, reduced to as few axes as possible. They are ordered by
/// the destination's strides, which are positive; the last varies fastest. Strides count bytes.
struct CopyPlan {
  struct Axis {
    std::int64_t extent, to, from;
  };

  std::byte* to;
  const std::byte* from;
  int element_bytes;
  int rank = 0;
  Axis axes[max_rank]{};

  CopyPlan(const Strided& dest, const Strided& source)
      : to(dest.data), from(source.data), element_bytes(dest.element_bytes) {
    for (int k = 0; k < dest.rank; ++k) {
      Axis axis{dest.extents[k], dest.strides[k] * element_bytes,
                source.strides[k] * element_bytes};
      if (axis.extent == 1) continue;
      if (axis.to < 0) {
        to += (axis.extent - 1) * axis.to;
        from += (axis.extent - 1) * axis.from;
        axis = {axis.extent, -axis.to, -axis.from};
      }
      int at = rank++;
      for (; at > 0 && axes[at - 1].to < axis.to; --at) axes[at] = axes[at - 1];
      axes[at] = axis;
    }
    int merged = 0;
    for (int k = 1; k < rank; ++k) {
      const Axis& inner = axes[k];
      Axis& outer = axes[merged];
      if (outer.to == inner.to * inner.extent && outer.from == inner.from * inner.extent)
        outer = {outer.extent * inner.extent, inner.to, inner.from};
      else
        axes[++merged] = inner;
    }
    if (rank == 0) axes[0] = {1, element_bytes, element_bytes};
    rank = merged + 1;
  }
};

template <std::size_t Bytes>
void copy_line(std::byte* to, const std::byte* from, const CopyPlan::Axis& line,
               std::size_t bytes) {
  for (std::int64_t i = 0; i < line.extent; ++i)
    std::memcpy(to + i * line.to, from + i * line.from, Bytes ? Bytes : bytes);
}

inline void copy_line(std::byte* to, const std::byte* from, const CopyPlan::Axis& line,
                      int element_bytes) {
  const auto bytes = static_cast<std::size_t>(element_bytes);
  if (line.to == element_bytes && line.from == element_bytes) {
    std::memcpy(to, from, static_cast<std::size_t>(line.extent) * bytes);
    return;
  }
  switch (element_bytes) {
    case 1: return copy_line<1>(to, from, line, bytes);
    case 2: return copy_line<2>(to, from, line, bytes);
    case 4: return copy_line<4>(to, from, line, bytes);
    case 8: return copy_line<8>(to, from, line, bytes);
    default: return copy_line<0>(to, from, line, bytes);
  }
}

/// Copies between layouts of one shape that do not overlap.
inline void copy_disjoint(const Strided& dest, const Strided& source, bool threaded) {
  const std::int64_t count = dest.size();
  if (count == 0) return;
  const CopyPlan plan(dest, source);
  const CopyPlan::Axis line = plan.axes[plan.rank - 1];
  constexpr std::int64_t chunk = 1 << 16;
  detail::for_each_task((count + chunk - 1) / chunk, threaded, [&](std::int64_t task) {
    const std::int64_t end = std::min(count, (task + 1) * chunk);
    for (std::int64_t at = task * chunk; at < end;) {
      std::int64_t to = 0;
      std::int64_t from = 0;
      std::int64_t rest = at;
      for (int k = plan.rank - 1; k >= 0; rest /= plan.axes[k--].extent) {
        to += rest % plan.axes[k].extent * plan.axes[k].to;
        from += rest % plan.axes[k].extent * plan.axes[k].from;
      }
      const std::int64_t run = std::min(end - at, line.extent - at % line.extent);
      copy_line(plan.to + to, plan.from + from, {run, line.to, line.from}, plan.element_bytes);
      at += run;
    }
  });
}

/// Row-major memory at `data`, with the element size and shape of `like`.
struct RowMajor {
  std::int64_t strides[max_rank]{};
  Strided array;

  RowMajor(std::byte* data, int element_bytes, int rank, const std::int64_t* extents)
      : array{data, element_bytes, rank, extents, strides} {
    std::int64_t stride = 1;
    for (int k = rank - 1; k >= 0; stride *= extents[k--]) strides[k] = stride;
  }
  RowMajor(const RowMajor&) = delete;
  RowMajor& operator=(const RowMajor&) = delete;
};

/// Copies between any two layouts of one shape, as if they did not overlap.
inline void copy(const Strided& dest, const Strided& source, bool threaded) {
  if (coincide(dest, source)) return;
  if (!may_overlap(dest, source)) return copy_disjoint(dest, source, threaded);
  const Buffer staging(static_cast<std::size_t>(dest.size() * dest.element_bytes));
  const RowMajor staged(staging.data(), dest.element_bytes, dest.rank, dest.extents);
  copy_disjoint(staged.array, source, threaded);
  copy_disjoint(dest, staged.array, threaded);
}

}  // namespace weft::memory
