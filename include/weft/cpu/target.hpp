#pragma once

#include <weft/cpu/isa.hpp>
#include <weft/passes/pipeline.hpp>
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
    run_plan<Program::template after<passes::pass_count>>(call, Program::failures.all);
  }

  /// Runs any compact graph in imperative form. It may also store to its Array arguments.
  template <const ir::Frozen<>& plan>
  void run_plan(const run::Call& call, const ir::Failure* failures) const {
    static constexpr auto kept = ir::shrink<plan>();
    run::Interpreter<>(kept.graph(), failures, call).run();
  }
};

inline constexpr Cpu seq{false};
inline constexpr Cpu par{true};

}  // namespace weft
