#pragma once

#include <weft/cpu/instruction_sets.hpp>
#include <weft/passes/pipeline.hpp>

namespace weft {

namespace cpu {
inline namespace WEFT_BUILT_FOR {

template <const auto& plan>
WEFT_INLINE void enter([[maybe_unused]] Isa limit, Word* frame, const Context& context) {
  constexpr Task program{root, Mode::Scalar, Task::Role::Body};
#if WEFT_LEAST_ISA == 2
  avx512::function<plan, program>(frame, context);
#elif WEFT_LEAST_ISA == 1
  avx2::function<plan, program>(frame, context);
#elif defined(WEFT_CHOOSES_ISA)
  const Isa isa = std::min(limit, detected_isa());
  if (isa == Isa::avx512)
    avx512::function<plan, program>(frame, context);
  else if (isa == Isa::avx2)
    avx2::function<plan, program>(frame, context);
  else
    baseline::function<plan, program>(frame, context);
#else
  baseline::function<plan, program>(frame, context);
#endif
}

}  // namespace WEFT_BUILT_FOR
}  // namespace cpu

/// The target that runs SIMD kernels on the calling thread, or in the current TBB arena.
class Cpu {
 public:
  static constexpr bool is_target = true;

  constexpr explicit Cpu(bool threaded, Isa limit = Isa::avx512)
      : threaded_(threaded), limit_(limit) {}

  constexpr bool threaded() const { return threaded_; }

  /// The same, with no better instruction set than `isa`. A file built with -march has only its
  /// own.
  constexpr Cpu limited_to(Isa isa) const { return Cpu(threaded_, isa); }

  template <class Program>
  WEFT_INLINE void run(const run::Call& call, cpu::Timer* timer = nullptr) const {
    run_plan<Program::template after<passes::pass_count>>(call, Program::failures.all, timer);
  }

  /// Runs any compact graph in imperative form. It may also store to its Array arguments.
  template <const auto& plan>
  WEFT_INLINE void run_plan(const run::Call& call, const ir::Failure* failures,
                            cpu::Timer* timer = nullptr) const {
    // The program only reads its frame; tasks write their totals to theirs.
    cpu::enter<plan>(limit_, const_cast<ir::Word*>(call.frame),
                     {&call, failures, threaded_, timer});
  }

 private:
  bool threaded_;
  Isa limit_;
};

inline constexpr Cpu seq(false);
inline constexpr Cpu par(true);

}  // namespace weft
