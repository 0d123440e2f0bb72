#pragma once

#include <weft/passes/pipeline.hpp>
#include <weft/run/interpreter.hpp>

namespace weft {

/// The target that interprets a program as it was written, with no fusion.
struct Reference {
  static constexpr bool is_target = true;
  static constexpr bool threaded() { return false; }

  template <class Program>
  void run(const run::Call& call) const {
    using Interpreter = run::Interpreter<std::void_t<Program>>;
    Interpreter(Program::template graph<passes::defining_passes>.graph(), Program::failures.all,
                call)
        .run();
  }
};

inline constexpr Reference reference{};

}  // namespace weft
