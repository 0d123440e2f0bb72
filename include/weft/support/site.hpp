#pragma once

namespace weft {

/// A line of the user's program. As a defaulted parameter, `here()` gives the caller's line.
struct Site {
  const char* file;
  int line;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace weft
