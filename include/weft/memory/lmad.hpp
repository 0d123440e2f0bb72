#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <weft/support/error.hpp>
#include <weft/support/site.hpp>

namespace weft {

namespace memory {

inline constexpr int max_rank = 8;
inline constexpr std::int64_t largest_size = std::int64_t{1} << 56;

inline std::string format_shape(const std::int64_t* extents, std::int64_t rank) {
  std::string text = "[";
  for (int k = 0; k < rank; ++k) text += (k ? ", " : "") + std::to_string(extents[k]);
  return text + ']';
}

inline std::string format_site(Site site) {
  return site.file ? std::string(" at ") + site.file + ':' + std::to_string(site.line) : "";
}

[[noreturn, gnu::cold]] inline void raise_bad_shape(const std::int64_t* extents, int rank) {
  throw ShapeError("the shape " + format_shape(extents, rank) + " is negative or too large");
}

/// The number of elements in a shape, which must be valid.
constexpr std::int64_t checked_count(const std::int64_t* extents, int rank) {
  std::int64_t count = 1;
  bool empty = false;
  for (int k = 0; k < rank; ++k) {
    empty = empty || extents[k] == 0;
    if (extents[k] < 0 || __builtin_mul_overflow(count, extents[k] ? extents[k] : 1, &count) ||
        count > largest_size)
      raise_bad_shape(extents, rank);
  }
  return empty ? 0 : count;
}

}  // namespace memory

/// A linear memory access descriptor: element (i, j, ...) lies at offset + i * strides[0] +
/// j * strides[1] + ..., counted in elements.
template <int Rank>
  requires(Rank >= 1 && Rank <= memory::max_rank)
struct Lmad {
  using Axes = std::array<std::int64_t, Rank>;

  Axes extents{};
  Axes strides{};
  std::int64_t offset = 0;

  static constexpr Lmad row_major(const Axes& extents) {
    memory::checked_count(extents.data(), Rank);
    Lmad dense{extents};
    std::int64_t stride = 1;
    for (int k = Rank - 1; k >= 0; --k) {
      dense.strides[k] = stride;
      stride *= extents[k];
    }
    return dense;
  }

  constexpr std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : extents) count *= extent;
    return count;
  }

  constexpr std::int64_t position(const Axes& at) const {
    std::int64_t sum = offset;
    for (int k = 0; k < Rank; ++k) sum += at[k] * strides[k];
    return sum;
  }

  Lmad sliced(int axis, std::int64_t start, std::int64_t stop, std::int64_t step, Site site) const {
    const std::int64_t n = extents[axis];
    if (step == 0) throw ShapeError("a slice's step is 0" + memory::format_site(site));
    if (step > 0 ? start < 0 || start > stop || stop > n : stop < -1 || stop > start || start >= n)
      throw IndexError("the slice from " + std::to_string(start) + " to " + std::to_string(stop) +
                       " is out of bounds for size " + std::to_string(n) +
                       memory::format_site(site));
    Lmad part = *this;
    part.extents[axis] = start == stop ? 0 : (stop - start - (step > 0 ? 1 : -1)) / step + 1;
    if (part.extents[axis] > 0) part.offset += start * strides[axis];
    if (part.extents[axis] > 1) part.strides[axis] *= step;
    return part;
  }

  Lmad reversed(int axis) const { return sliced(axis, extents[axis] - 1, -1, -1, {}); }

  constexpr Lmad permuted(const std::array<int, Rank>& axes) const {
    Lmad turned = *this;
    for (int k = 0; k < Rank; ++k) {
      turned.extents[k] = extents[axes[k]];
      turned.strides[k] = strides[axes[k]];
    }
    return turned;
  }

  /// The same elements in the same order, under another shape. Axes that are merged or split must
  /// be evenly spaced.
  template <int Other>
  Lmad<Other> reshaped(const std::array<std::int64_t, Other>& shape, Site site) const {
    Lmad<Other> result = Lmad<Other>::row_major(shape);
    result.offset = offset;
    const auto refuse = [&](const char* why) {
      return ShapeError("cannot reshape " + memory::format_shape(extents.data(), Rank) + " to " +
                        memory::format_shape(shape.data(), Other) + memory::format_site(site) +
                        why);
    };
    if (result.size() != size()) throw refuse("");
    if (size() == 0) return result;
    int axis = Rank;
    std::int64_t run = 1;  // Evenly spaced elements that no new axis has yet.
    std::int64_t stride = 1;
    for (int k = Other - 1; k >= 0; --k) {
      while (run % shape[k] != 0) {
        if (extents[--axis] == 1) continue;
        if (run == 1)
          stride = strides[axis];
        else if (strides[axis] != stride * run)
          throw refuse(
              ": its strides do not allow it; copy it first, or reshape inside a weft::fn");
        run *= extents[axis];
      }
      result.strides[k] = stride;
      stride *= shape[k];
      run /= shape[k];
    }
    return result;
  }
};

}  // namespace weft
