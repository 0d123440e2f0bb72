#pragma once

#include <weft/cpu/instruction_sets.hpp>
#include <weft/passes/pipeline.hpp>

namespace weft {

namespace cpu {
inline namespace WEFT_BUILT_FOR {

// Gives the value of an expression in the namespace of the best instruction set, up to `limit`.
#if WEFT_LEAST_ISA == 2
#define WEFT_IN_BEST_ISA(limit, ...) avx512::__VA_ARGS__
#elif WEFT_LEAST_ISA == 1
#define WEFT_IN_BEST_ISA(limit, ...) avx2::__VA_ARGS__
#elif defined(WEFT_CHOOSES_ISA)
#define WEFT_IN_BEST_ISA(limit, ...)                                    \
  (std::min(limit, detected_isa()) == Isa::avx512 ? avx512::__VA_ARGS__ \
   : std::min(limit, detected_isa()) == Isa::avx2 ? avx2::__VA_ARGS__   \
                                                  : baseline::__VA_ARGS__)
#else
#define WEFT_IN_BEST_ISA(limit, ...) baseline::__VA_ARGS__
#endif

template <const auto& plan>
WEFT_INLINE void enter([[maybe_unused]] Isa limit, Word* frame, const Context& context) {
  constexpr Task program{root, Mode::Scalar, Task::Role::Body};
  WEFT_IN_BEST_ISA(limit, function<plan, program>(frame, context));
}

template <class T>
WEFT_INLINE memory::PlaneKernel plane_kernel([[maybe_unused]] Isa limit) {
  if constexpr (sizeof(T) <= 8 && std::has_single_bit(sizeof(T)))
    return WEFT_IN_BEST_ISA(limit,
                            copy_plane<CppType<static_cast<int>(integer_type(sizeof(T), false))>>);
  else
    return nullptr;
}

#undef WEFT_IN_BEST_ISA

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
    cpu::Context context{&call, failures, threaded_, timer};
    [[maybe_unused]] std::conditional_t<cpu::has_stencil(plan.graph()), cpu::Skew, int> skew;
    if constexpr (cpu::has_stencil(plan.graph())) context.skew = &skew;
    // The program only reads its frame; tasks write their totals to theirs.
    cpu::enter<plan>(limit_, const_cast<ir::Word*>(call.frame), context);
  }

  /// The LMAD copy, between views of one shape. They may overlap, but `dest` not with itself.
  template <class T, int Rank>
  WEFT_INLINE void copy(const View<T, Rank>& dest, const View<const T, Rank>& source) const {
    memory::copy(memory::erase(dest), memory::erase(source), threaded_,
                 cpu::plane_kernel<T>(limit_));
  }

 private:
  bool threaded_;
  Isa limit_;
};

inline constexpr Cpu seq(false);
inline constexpr Cpu par(true);

}  // namespace weft
