#pragma once

#include <cstdint>
#include <weft/support/site.hpp>

namespace weft::mpi {

/// Why a program cannot run on distributed arrays.
enum class Obstacle : std::uint8_t {
  None,
  RemoteRead,
  RemoteWrite,
  MixedArrays,
  MovedAxis,
  RaggedJoin,
  NestedCollective,
  LoopDerivative,
  TooManyStages,
};

/// The first obstacle that was met.
struct Verdict {
  Obstacle obstacle = Obstacle::None;
  Site site{};

  constexpr void refuse(Obstacle found, Site where) {
    if (obstacle == Obstacle::None) *this = {found, where};
  }
};

/// Reports an obstacle. The line shows in the compiler's message.
template <Obstacle obstacle, int at_line>
constexpr bool passes_on() {
  using enum Obstacle;
  static_assert(obstacle != RemoteRead,
                "weft: this cannot be distributed: each row reads rows that another rank may hold, "
                "as a stencil, a gather, a sort or all pairs do; see at_line, and replicate that "
                "array with weft::mpi::gather");
  static_assert(obstacle != RemoteWrite,
                "weft: this cannot be distributed: each row writes to rows that another rank may "
                "hold; see at_line, and scatter into a replicated array");
  static_assert(obstacle != MixedArrays,
                "weft: this cannot be distributed: a distributed array meets a replicated one, or "
                "changes its length, in a cond, a loop's state or a filter; see at_line");
  static_assert(obstacle != MovedAxis,
                "weft: this cannot be distributed: a result must keep the distributed axis first "
                "and in order; see at_line, and transpose or reverse it back");
  static_assert(obstacle != RaggedJoin,
                "weft: this cannot be distributed: flat_map; call it on the array's local(), and "
                "give its result to weft::mpi::distributed");
  static_assert(obstacle != NestedCollective,
                "weft: this cannot be distributed: ranks would have to communicate inside an "
                "operator, a ragged map, or a loop that a map or a cond holds; see at_line, and "
                "move the loop outermost");
  static_assert(obstacle != LoopDerivative,
                "weft: this cannot be distributed: reverse mode through a sequential loop whose "
                "steps communicate; see at_line, and use jvp or differentiate one step");
  static_assert(obstacle != TooManyStages,
                "weft: this program communicates too often to compile; split it into several "
                "functions");
  return obstacle == None;
}

}  // namespace weft::mpi
