#pragma once

#include <weft/cpu/isa.hpp>
#include <weft/run/interpreter.hpp>

namespace weft {

struct Cpu {
  static constexpr bool is_target = true;
  bool threads;
  Isa limit = Isa::avx512;

  constexpr bool threaded() const { return threads; }
  constexpr Cpu limited_to(Isa isa) const { return {threads, isa}; }

  template <class Program>
  void run(const run::Call& call) const {
    run::Interpreter<std::void_t<Program>>(Program::template graph<>.graph(), Program::failures.all, call).run();
  }
};

inline constexpr Cpu seq{false};
inline constexpr Cpu par{true};

}  // namespace weft
