#pragma once

#include <cstdint>
#include <weft/ir/graph.hpp>
#include <weft/memory/copy.hpp>

namespace weft::gpu {
class DeviceBuffer;
}

// What passes between the language and a target when a program runs.
namespace weft::run {

using ir::Word;

/// An array argument takes these words of the frame: its address, its extents, then its strides.
constexpr int array_words(int rank) { return 1 + 2 * rank; }

/// The flag of an Array node whose address is a GPU's.
inline constexpr int on_device = 1 << 15;

inline memory::Strided array_at(const Word* words, int element_bytes, int rank) {
  return {reinterpret_cast<std::byte*>(words[0]), element_bytes, rank, words + 1, words + 1 + rank};
}

/// One scalar or array that a program gives.
struct Result {
  Word shape[ir::max_rank];  ///< The extents; or, first, the scalar.
  memory::Buffer buffer;     ///< The elements, in row-major order, unless `written`.
  const memory::Strided* destination = nullptr;  ///< Where the caller wants them, if anywhere.
  bool direct = false;  ///< The destination is row-major and may be written while the program runs.
  bool written = false;    ///< The target did so.
  bool on_device = false;  ///< The destination is in a GPU's memory.
  int fields = 1;          ///< How many results, from this one on, go to one array of structs.
};

struct Call {
  const Word* frame;
  Result* results;
  Site site;                          ///< For failures that have no line of their own.
  gpu::DeviceBuffer* kept = nullptr;  ///< If array results stay on a GPU, a place for each result.
};

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_wrong_destination(const Result& result,
                                                                           Site site) {
  const memory::Strided& wanted = *result.destination;
  throw ShapeError("the result has the shape " + memory::format_shape(result.shape, wanted.rank) +
                   " but its destination has " + memory::format_shape(wanted.extents, wanted.rank) +
                   memory::format_site(site));
}

/// Checks a result's shape, once it is known, against its destination's.
inline void check_destination(const Result& result, Site site) {
  if (!result.destination) return;
  for (int k = 0; k < result.destination->rank; ++k)
    if (result.shape[k] != result.destination->extents[k]) raise_wrong_destination(result, site);
}

}  // namespace weft::run
