#pragma once

#include <optional>
#include <weft/gpu/lang/target.hpp>

namespace weft {
namespace gpu {

/// The largest size for which a plan's work is tiny, if all its loops have that size.
constexpr Word tiny_size(const Graph& g) {
  unsigned cost = 1;
  for (Id id = 1; id < g.size; ++id)
    cost += g.op(id) == Op::Sort ? 64 : std::max(1, ir::info(g.op(id)).cost);
  const int depth = std::max(1, loop_depth(g));
  const int bits = std::max(8, Tuning::tiny_work_bits - static_cast<int>(std::bit_width(cost)));
  return Word{1} << (bits / depth);
}

}  // namespace gpu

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

  // Whether no GPU could repay a round trip: no integer that the plan is given is large, for the
  // depth and the cost of its loops.
  template <class Program>
  static bool is_tiny(const run::Call& call) {
    constexpr ir::Word limit = gpu::tiny_size(Program::template graph<>.graph());
    bool tiny = true;
    for (const ir::Id word : gpu::constant_list<&integer_words<Program>>)
      tiny &= call.frame[word] <= limit;
    return tiny;
  }

  template <class Program>
  static constexpr ir::Ids integer_words() {
    const ir::Graph g = Program::template graph<>.graph();
    ir::Ids words;
    for (const ir::Id id : ir::members(g, ir::root, ir::Op::Input))
      if (ir::is_integer(g.type(id))) words.push(static_cast<ir::Id>(g[id].imm));
    return words;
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
