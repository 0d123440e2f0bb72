#pragma once

#include <optional>
#include <weft/gpu/lang/target.hpp>

namespace weft {

/// The target that runs each step where a cost model expects it to finish first.
struct Best {
  static constexpr bool is_target = true;
  static constexpr bool threaded() { return true; }

  std::optional<Gpu> gpu;
  bool has_device_data = false;

  template <class Program>
  static constexpr ir::Graph plan() {
    return Gpu::plan<Program>();
  }

  template <class Program>
  void run(const run::Call& call) const {
    if (reason_for_cpu<Program>(call)) return par.run<Program>(call);
    gpu->queue().device->run(gpu->queue(), gpu::Lowered<Program>::template program<true>(), call,
                             true);
  }

  template <class Program>
  run::Notes rehearse(const run::Call& call) const {
    if (const char* const reason = reason_for_cpu<Program>(call))
      return {{run::Note::Placement, ir::none, reason}};
    return gpu->queue().device->rehearse(
        gpu->queue(), gpu::Lowered<Program>::template program<true>(), call, true);
  }

  template <class Program>
  run::Notes profile(const run::Call& call) const {
    run::Notes notes;
    if (const char* const reason = reason_for_cpu<Program>(call))
      return {
          {run::Note::Placement, ir::none, reason},
          {run::Note::Time, ir::none, "on the host", gpu::elapsed([&] { run<Program>(call); })}};
    Best{gpu->noting(notes), has_device_data}.run<Program>(call);
    return notes;
  }

 private:
  template <class Program>
  const char* reason_for_cpu(const run::Call& call) const {
    if (has_device_data) return nullptr;
    if (!gpu) return "all on the host: there is no GPU";
    return is_tiny<Program>(call) ? "all on the host: the work is tiny" : nullptr;
  }

  // Whether asking the cost model would take longer than the work: no integer that the plan is
  // given is large, for the depth of its loops.
  template <class Program>
  static bool is_tiny(const run::Call& call) {
    constexpr ir::Graph g = Program::template graph<>.graph();
    constexpr int depth = gpu::loop_depth(g);
    constexpr ir::Word limit = ir::Word{1}
                               << (depth > 0 ? gpu::Tuning::tiny_work_bits / depth : 62);
    for (ir::Id id = g[ir::root].child; id; id = g[id].next)
      if (g.op(id) == ir::Op::Input && ir::is_integer(g.type(id)) && call.frame[g[id].imm] > limit)
        return false;
    return true;
  }
};

/// Chooses between the CPU and `gpu`.
inline Best best(const Gpu& gpu) { return {gpu}; }

/// Chooses between the CPU and the machine's first GPU, if it has one.
inline Best best() {
  static const std::optional<Gpu> found = []() -> std::optional<Gpu> {
    for (const auto open : {&Gpu::cuda, &Gpu::opencl}) {
      try {
        if (const Gpu gpu = open(0); gpu.queue().properties().is_gpu) return gpu;
      } catch (const DeviceError&) {
        // The CPU will do.
      }
    }
    return {};
  }();
  return {found};
}

}  // namespace weft
