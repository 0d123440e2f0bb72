#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <weft/memory/view.hpp>

namespace weft::memory {

/// A view whose element type and rank are known only at run time. Strides count elements.
struct Strided {
  std::byte* data;
  int element_bytes;
  int rank;
  const std::int64_t* extents;
  const std::int64_t* strides;

  std::int64_t size() const {
    std::int64_t count = 1;
    for (int k = 0; k < rank; ++k) count *= extents[k];
    return count;
  }

  bool is_row_major() const {
    std::int64_t stride = 1;
    for (int k = rank - 1; k >= 0; stride *= extents[k--])
      if (extents[k] != 1 && strides[k] != stride) return false;
    return true;
  }
};

template <class T, int Rank>
Strided erase(const View<T, Rank>& v) {
  return {reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(v.data())), sizeof(T),
          Rank, v.lmad().extents.data(), v.lmad().strides.data()};
}

/// The addresses from the first byte of an array to just past its last.
struct Span {
  std::uintptr_t begin;
  std::uintptr_t end;
};

inline Span span_of(const Strided& a) {
  const auto origin = reinterpret_cast<std::uintptr_t>(a.data);
  Span span{origin, origin + static_cast<std::uintptr_t>(a.element_bytes)};
  for (int k = 0; k < a.rank; ++k) {
    if (a.extents[k] == 0) return {0, 0};
    const std::int64_t reach = (a.extents[k] - 1) * a.strides[k] * a.element_bytes;
    (reach < 0 ? span.begin : span.end) += static_cast<std::uintptr_t>(reach);
  }
  return span;
}

/// False only if the two share no byte.
inline bool may_overlap(const Strided& a, const Strided& b) {
  const Span x = span_of(a);
  const Span y = span_of(b);
  return x.begin < y.end && y.begin < x.end;
}

/// Whether both put every element at the same address.
inline bool coincide(const Strided& a, const Strided& b) {
  if (a.data != b.data || a.element_bytes != b.element_bytes || a.rank != b.rank) return false;
  for (int k = 0; k < a.rank; ++k)
    if (a.extents[k] != b.extents[k] || (a.extents[k] > 1 && a.strides[k] != b.strides[k]))
      return false;
  return true;
}

/// Whether two elements of an array share an address.
inline bool overlaps_itself(const Strided& a) {
  struct Axis {
    std::int64_t stride, last, reach_before;
  };
  Axis axes[max_rank];
  int count = 0;
  for (int k = 0; k < a.rank; ++k) {
    if (a.extents[k] == 0) return false;
    if (a.extents[k] == 1) continue;
    int at = count++;
    const std::int64_t stride = a.strides[k] < 0 ? -a.strides[k] : a.strides[k];
    for (; at > 0 && axes[at - 1].stride > stride; --at) axes[at] = axes[at - 1];
    axes[at] = {stride, a.extents[k] - 1, 0};
  }
  if (count > 0 && axes[0].stride == 0) return true;
  for (int k = 1; k < count; ++k)
    axes[k].reach_before = axes[k - 1].reach_before + axes[k - 1].stride * axes[k - 1].last;

  // Looks for steps along the axes, not all zero, that cancel. Only a step that the smaller axes
  // could still undo is tried, so ordinary layouts take one try per axis.
  const auto cancels = [&](const auto& self, int k, std::int64_t gap, bool moved) -> bool {
    if (k < 0) return moved && gap == 0;
    const Axis& axis = axes[k];
    const std::int64_t low = std::max(-axis.last, (-gap - axis.reach_before) / axis.stride);
    const std::int64_t high = std::min(axis.last, (-gap + axis.reach_before) / axis.stride);
    for (std::int64_t step = low; step <= high; ++step)
      if (self(self, k - 1, gap + step * axis.stride, moved || step != 0)) return true;
    return false;
  };
  return cancels(cancels, count - 1, 0, false);
}

}  // namespace weft::memory
