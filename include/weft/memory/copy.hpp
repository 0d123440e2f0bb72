#pragma once

#include <bit>
#include <cstring>
#include <weft/memory/copy_plan.hpp>
#include <weft/memory/pool.hpp>
#include <weft/memory/streaming.hpp>
#include <weft/support/parallel.hpp>
#include <weft/support/platform.hpp>

namespace weft::memory {

/// Two axes of a copy. `line` varies faster in the destination.
struct Plane {
  std::byte* to;
  const std::byte* from;
  CopyPlan::Axis across;
  CopyPlan::Axis line;
  std::int64_t element_bytes;
  std::int64_t ahead;  ///< How many bytes on in the source the next box starts.
};

/// Copies a plane with vector instructions, if it can.
using PlaneKernel = bool (*)(const Plane&);

/// Copies between layouts that do not overlap, a box at a time. A box fits in a core's cache, and
/// is long along the axes that lie together in either layout, so both use all of every cache line.
/// For a large destination it is put in order in a buffer, and from there bypasses the caches.
class BoxCopy {
  using Axis = CopyPlan::Axis;
  using Size = std::int64_t;

 public:
  BoxCopy(const CopyPlan& plan, Size bytes, PlaneKernel kernel)
      : plan_(plan), kernel_(kernel), bytes_(bytes) {
    const Axis& line = plan.axes[plan.rank - 1];
    streams_ = bytes >= streamed_bytes && line.to == plan.element_bytes;
    for (int k = 0; k < plan.rank; ++k) {
      sides_[k] = 1;
      int at = k;
      for (; at > 0 && reach(by_source_[at - 1]) >= reach(k); --at)
        by_source_[at] = by_source_[at - 1];
      by_source_[at] = k;
    }
    const int narrowness = plan.element_bytes == 1 ? 2 : 1;
    lengthen(false, written_run / narrowness);
    lengthen(true, read_run / narrowness);
    for (Size run = 2 * written_run; box_bytes() <= most_box_bytes / 2 && run <= most_box_bytes;
         run *= 2)
      lengthen(false, run);
    for (int k = 0; k < plan.rank; ++k) boxes_ *= (plan.axes[k].extent - 1) / sides_[k] + 1;
  }

  [[gnu::noinline]] void run(bool threaded) const {
    Size lines[most_lines];
    const Upcoming reads{
        0, lines, streams_ ? list_lines(lines, lines + most_lines, 0, plan_.rank - 1) : lines};
    const Size tasks = std::clamp<Size>(bytes_ / task_bytes, 1, boxes_);
    detail::for_each_task(tasks, threaded, [&](Size task) {
      const Buffer buffer(streams_ ? static_cast<std::size_t>(box_bytes() * 9 / 8) : 0);
      const Size each = (boxes_ - 1) / tasks + 1;
      for (Size box = task * each; box < std::min(boxes_, (task + 1) * each); ++box)
        copy_box(box, buffer.data(), reads);
      if (streams_) drain_stores();
    });
  }

 private:
  static constexpr Size written_run = 1024;  // In bytes.
  static constexpr Size read_run = 256;
  static constexpr Size most_box_bytes = 16 << 10;  // Unless those two need more.
  static constexpr Size most_lines = 2048;
  static constexpr Size task_bytes = 256 << 10;

  // An axis along which the source repeats goes last.
  std::uint64_t reach(int axis) const {
    return static_cast<std::uint64_t>(std::abs(plan_.axes[axis].from) - 1);
  }

  Size box_bytes() const {
    Size bytes = plan_.element_bytes;
    for (int k = 0; k < plan_.rank; ++k) bytes *= sides_[k];
    return bytes;
  }

  // Grows the box along one layout's fastest axes, until they have that many bytes of it.
  void lengthen(bool in_source, Size wanted) {
    Size run = plan_.element_bytes;
    for (int k = 0; k < plan_.rank && run < wanted; ++k) {
      const int axis = in_source ? by_source_[k] : plan_.rank - 1 - k;
      const Size extent = plan_.axes[axis].extent;
      Size side =
          static_cast<Size>(std::bit_ceil(static_cast<std::uint64_t>((wanted - 1) / run + 1)));
      if (2 * side > extent) side = extent;  // A thin last box would be slow.
      sides_[axis] = std::max(sides_[axis], side);
      run *= sides_[axis];
    }
  }

  // Lists the offsets of the cache lines that a box reads, as far as there is room.
  Size* list_lines(Size* next, Size* end, Size offset, int level) const {
    const Size stride = plan_.axes[by_source_[level]].from;
    for (Size i = 0; i < sides_[by_source_[level]] && next < end; ++i, offset += stride)
      if (level > 0)
        next = list_lines(next, end, offset, level - 1);
      else if (next == end - most_lines || next[-1] >> 6 != offset >> 6)
        *next++ = offset;
    return next;
  }

  // Boxes are numbered in the source's order, so that reads go on where they left off.
  void copy_box(Size number, std::byte* buffer, Upcoming reads) const {
    CopyPlan box = plan_;
    Size ahead = 0;
    for (int k = 0; k < plan_.rank; ++k) {
      const Size side = sides_[by_source_[k]];
      Axis& axis = box.axes[by_source_[k]];
      const Size count = (axis.extent - 1) / side + 1;
      const Size start = number % count * side;
      number /= count;
      if (count > 1 && ahead == 0) ahead = side * axis.from;
      box.to += start * axis.to;
      box.from += start * axis.from;
      axis.extent = std::min(side, axis.extent - start);
    }
    reads.origin = reinterpret_cast<std::uintptr_t>(box.from) + static_cast<std::uintptr_t>(ahead);
    if (streams_ && !has_long_runs(box)) {
      CopyPlan ordering = box;
      ordering.to = buffer;
      box.from = buffer;
      Size stride = box.element_bytes;
      for (int k = box.rank - 1; k >= 0; stride *= box.axes[k--].extent) {
        // Padding keeps a column of the buffer out of one set of the cache.
        if (k == box.rank - 2 && stride % 512 == 0 && box.axes[k].to != stride) stride += 64;
        ordering.axes[k].to = box.axes[k].from = stride;
      }
      copy_planes(ordering, 0, nullptr);
    }
    copy_planes(box, ahead, streams_ ? &reads : nullptr);
  }

  static bool has_long_runs(const CopyPlan& box) {
    const Axis& line = box.axes[box.rank - 1];
    return line.from == box.element_bytes && line.extent * line.from >= written_run;
  }

  void copy_planes(CopyPlan box, Size ahead, Upcoming* stream) const {
    box.merge_axes();
    Plane plane{box.to, box.from, {1, 0, 0}, {1, 0, 0}, box.element_bytes, ahead};
    const auto take = [&](int axis) {
      const Axis taken = box.axes[axis];
      std::copy(box.axes + axis + 1, box.axes + box.rank--, box.axes + axis);
      return taken;
    };
    if (const Axis& last = box.axes[box.rank - 1];
        last.to == box.element_bytes && last.from == last.to)
      plane.element_bytes *= take(box.rank - 1).extent;
    if (box.rank > 0) plane.line = take(box.rank - 1);
    if (box.rank > 0) {
      // The source's fastest axis; or the longest, if that makes too small a plane.
      Axis* const end = box.axes + box.rank;
      const Axis* best = std::min_element(box.axes, end, [](const Axis& a, const Axis& b) {
        return std::abs(a.from) < std::abs(b.from);
      });
      if (best->extent * plane.line.extent < 32)
        best = std::max_element(box.axes, end,
                                [](const Axis& a, const Axis& b) { return a.extent < b.extent; });
      plane.across = take(static_cast<int>(best - box.axes));
    }
    Size at[max_rank]{};
    for (int k = 0; k >= 0;) {
      if (stream || !kernel_ || !kernel_(plane)) copy_elements(plane, stream);
      for (k = box.rank - 1; k >= 0; at[k--] = 0) {
        const Axis& axis = box.axes[k];
        const Size moves = ++at[k] < axis.extent ? 1 : 1 - axis.extent;
        plane.to += moves * axis.to;
        plane.from += moves * axis.from;
        if (moves == 1) break;
      }
    }
  }

  template <class F>
  WEFT_INLINE static void each_element(const Plane& plane, const F& copy) {
    const bool turned = plane.line.extent < 8 && plane.across.extent > plane.line.extent;
    const Axis outer = turned ? plane.line : plane.across;
    const Axis inner = turned ? plane.across : plane.line;
    for (Size i = 0; i < outer.extent; ++i) {
      std::byte* const to = plane.to + i * outer.to;
      const std::byte* const from = plane.from + i * outer.from;
#pragma GCC unroll 2
      for (Size j = 0; j < inner.extent; ++j) copy(to + j * inner.to, from + j * inner.from);
    }
  }

  // An element of up to twice `Bytes` is its first and its last `Bytes`.
  template <Size Bytes = 1>
  WEFT_INLINE static void copy_short_elements(const Plane& plane) {
    const Size rest = plane.element_bytes - Bytes;
    if constexpr (Bytes < 32)
      if (rest >= Bytes) return copy_short_elements<2 * Bytes>(plane);
    if (Bytes <= 8 && rest == 0)
      return each_element(
          plane, [](std::byte* to, const std::byte* from) { std::memcpy(to, from, Bytes); });
    if constexpr (Bytes > 1)
      each_element(plane, [rest](std::byte* to, const std::byte* from) {
        std::memcpy(to, from, Bytes);
        std::memcpy(to + rest, from + rest, Bytes);
      });
  }

  [[gnu::noinline]] static void copy_elements(const Plane& plane, Upcoming* stream) {
    const auto bytes = static_cast<std::size_t>(plane.element_bytes);
    if (bytes <= 64) return copy_short_elements(plane);
    each_element(plane, [&](std::byte* to, const std::byte* from) {
      if (stream && bytes >= 256) {
        prefetch_ends(
            reinterpret_cast<std::uintptr_t>(to) + static_cast<std::uintptr_t>(6 * plane.line.to),
            bytes);
        stream_bytes(to, from, bytes, *stream);
      } else {
        std::memcpy(to, from, bytes);
      }
    });
  }

  CopyPlan plan_;
  PlaneKernel kernel_;
  Size bytes_;
  bool streams_;
  Size boxes_ = 1;
  Size sides_[max_rank];
  int by_source_[max_rank];  // The axes, the source's fastest first.
};

/// Copies between layouts of one shape that do not overlap.
[[gnu::noinline]] inline void copy_disjoint(const Strided& dest, const Strided& source,
                                            bool threaded, PlaneKernel kernel = nullptr) {
  if (const std::int64_t count = dest.size(); count > 0)
    BoxCopy(CopyPlan(dest, source), count * dest.element_bytes, kernel).run(threaded);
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
inline void copy(const Strided& dest, const Strided& source, bool threaded,
                 PlaneKernel kernel = nullptr) {
  if (coincide(dest, source)) return;
  if (!may_overlap(dest, source)) return copy_disjoint(dest, source, threaded, kernel);
  const Buffer staging(static_cast<std::size_t>(dest.size() * dest.element_bytes));
  const RowMajor staged(staging.data(), dest.element_bytes, dest.rank, dest.extents);
  copy_disjoint(staged.array, source, threaded, kernel);
  copy_disjoint(dest, staged.array, threaded, kernel);
}

}  // namespace weft::memory
