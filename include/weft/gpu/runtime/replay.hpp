#pragma once

#include <weft/gpu/runtime/state.hpp>

namespace weft::gpu {

/// Whether the host's scalars are the same in every step of a loop, unless the device supplies
/// them.
inline bool has_like_steps(const Graph& g, Id loop) {
  if (g.op(loop) != Op::Loop || g.arity(loop) > 1) return false;
  for (Id id = loop + 1; id < g[loop].end; ++id)
    if (g.inputs(id).contains(loop) || (g.op(id) == Op::Set && g.arg(id) < loop) ||
        g.op(id) == Op::HostCall)
      return false;
  return true;
}

/// Records some steps of such a loop. If they only launch kernels, and leave every buffer where
/// they found it, the device repeats them by itself: on CUDA, as a graph. Gives how many steps were
/// done.
template <class F>
Word replay_steps(State& state, Word steps, const F& run_step) {
  constexpr Word period =
      12;  // Buffers that trade places in twos, threes, fours or sixes are back.
  if (steps < period) return 0;
  const auto layout = [&] {
    std::vector<std::array<Word, 4>> all;
    for (const Mirror& mirror : state.mirrors) all.push_back(mirror.signature());
    return all;
  };
  const auto before = layout();
  Recording recording;
  struct Stop {
    Queue& queue;
    ~Stop() { queue.recording = nullptr; }
  } const stop{state.queue};
  state.queue.recording = &recording;
  Word done = 0;
  for (; done < period && !recording.spoiled; ++done) run_step();
  if (recording.spoiled || recording.commands.empty() || layout() != before) return done;
  const Word times = steps / period - 1;
  state.queue.place([&] { return fill("has $0 steps replayed on the device", {times * period}); });
  state.queue.replay(recording, times);
  return done + times * period;
}

}  // namespace weft::gpu
