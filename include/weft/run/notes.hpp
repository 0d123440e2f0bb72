#pragma once

#include <string>
#include <vector>
#include <weft/ir/graph.hpp>

namespace weft::run {

/// Something that a target says about one call of a plan.
struct Note {
  enum Kind {
    Placement,  ///< Where a step runs, and why.
    Transfer,   ///< A copy between the host and a device.
    Source,     ///< The text of a kernel.
    Time,       ///< One run of a kernel, a transfer or a step on the host; `text` says which.
  };

  Kind kind;
  ir::Id step;  ///< The loop that it concerns, or none.
  std::string text;
  double seconds = 0;
};

/// In the order in which things happen.
using Notes = std::vector<Note>;

}  // namespace weft::run
