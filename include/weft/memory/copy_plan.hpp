#pragma once

#include <weft/memory/strided.hpp>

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
      if (axis.to < 0) {
        to += (axis.extent - 1) * axis.to;
        from += (axis.extent - 1) * axis.from;
        axis = {axis.extent, -axis.to, -axis.from};
      }
      int at = rank++;
      for (; at > 0 && axes[at - 1].to < axis.to; --at) axes[at] = axes[at - 1];
      axes[at] = axis;
    }
    merge_axes();
  }

  /// Drops unit axes, and joins those that follow each other in both layouts.
  void merge_axes() {
    int kept = 0;
    for (int k = 0; k < rank; ++k) {
      const Axis inner = axes[k];
      if (inner.extent == 1) continue;
      Axis& outer = axes[kept > 0 ? kept - 1 : 0];
      if (kept > 0 && outer.to == inner.to * inner.extent &&
          outer.from == inner.from * inner.extent)
        outer = {outer.extent * inner.extent, inner.to, inner.from};
      else
        axes[kept++] = inner;
    }
    if (kept == 0) axes[kept++] = {1, element_bytes, element_bytes};
    rank = kept;
  }
};

}  // namespace weft::memory
