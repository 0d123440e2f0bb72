#pragma once

#include <utility>
#include <weft/gpu/runtime/launch.hpp>
#include <weft/gpu/runtime/program.hpp>

namespace weft::gpu {

/// The buffer that holds result `k`, or none for a scalar.
inline Id buffer_of_result(const Graph& g, int k) {
  return g.op(g.arg(ir::root, k)) == Op::Result ? g.arg(g.arg(ir::root, k)) : ir::none;
}

inline bool wanted_on_device(const run::Call& call, int k) {
  return call.results[k].destination ? call.results[k].on_device : call.kept != nullptr;
}

/// Decides which steps of a plan run as compiled code on the host.
class Placer {
 public:
  /// With `rates`, every step goes where it should finish first. Without, only sequential ones
  /// leave the device.
  Placer(State& state, Compiled& compiled, const run::Call& call, const Rates* rates)
      : state_(state),
        g_(state.g),
        tuning_(state.queue.tuning),
        compiled_(compiled),
        call_(call),
        rates_(rates) {}

  bool prefers_host(const HostStep& step) const {
    const Id loop = step.step;
    if (g_.has(loop, ir::flag::on_host)) return to_host("cpu_function asks for it");
    if (calls_host(g_, loop)) return to_host("it calls a host function");
    if (feeds_sequential(g_, loop)) return to_host("it is made for a sequential step");
    const Estimator estimator(state_, loop);
    if (g_.op(loop) == Op::Sort) {
      const double work = estimator.sorting(loop);
      const double launches = 3 * ir::size_of(g_.type(g_.arg(loop)));
      return is_quicker_on_host(step, *rates_, work,
                                launches * rates_->launch + work * rates_->device_operation);
    }
    const double trips = estimator.trips(loop);
    const bool brief =
        g_.op(loop) == Op::Loop && g_.arity(loop) == 1 && trips <= tuning_.brief_loop;
    // A few steps are not worth moving whole arrays for.
    if (is_sequential(g_, loop)) return !brief && to_host("it is sequential");
    if (!rates_ && (brief || sizes_change(loop))) return false;

    const Rates& rates = rates_ ? *rates_ : tuning_.typical_rates;
    const double work = trips * estimator.by_thread(loop).time;
    if (work * rates.host_operation + transfers(step, Mirror::host, rates) < rates.launch)
      return to_host("it takes less than a launch");
    const auto threads = static_cast<double>(state_.queue.resident_threads());
    double running = trips * estimator.by_host(loop) / tuning_.launch_cost * rates.launch;
    if (g_.op(loop) == Op::Loop)
      running += work * rates.device_operation;
    else if (const auto schedule = compiled_.scheduler(state_, loop).best())
      running = rates.launch + std::max(work, schedule->time * threads) * rates.device_operation;
    return is_quicker_on_host(step, rates, work, running);
  }

 private:
  bool to_host(const char* reason) const {
    state_.queue.place([&] { return fill("on the host: $0", {reason}); });
    return true;
  }

  // `running` is the seconds that the `work` takes on the device.
  bool is_quicker_on_host(const HostStep& step, const Rates& rates, double work,
                          double running) const {
    const double on_host = work * rates.host_operation + transfers(step, Mirror::host, rates);
    const double on_device = running + transfers(step, Mirror::device, rates);
    state_.queue.place([&] {
      return fill("should take $0 us on the host and $1 us on the device, with transfers",
                  {std::llround(on_host * 1e6), std::llround(on_device * 1e6)});
    });
    return on_host < on_device && to_host("that is quicker");
  }

  // Bringing the step's buffers to one side, and from there those that are results.
  double transfers(const HostStep& step, Mirror::Side side, const Rates& rates) const {
    double seconds = 0;
    if (state_.queue.lends) return seconds;
    for (const Id id : step.inputs) {
      if (!is_buffer(g_.op(id))) continue;
      const Mirror& mirror = state_.mirrors[id];
      const double one = rates.launch + static_cast<double>(mirror.bytes()) * rates.byte;
      if (mirror.lacks(side)) seconds += one;
      for (int k = 0; k < g_.arity(ir::root); ++k)
        if (buffer_of_result(g_, k) == id && wanted_on_device(call_, k) != (side == Mirror::device))
          seconds += one;
    }
    return seconds;
  }

  // Whether the length of a For in a loop follows the loop's state, as a search's frontier does.
  bool sizes_change(Id loop) const {
    std::vector<bool> follows(g_[loop].end);
    for (Id id = loop + 1; id < g_[loop].end; ++id) {
      follows[id] = g_.op(id) == Op::Get && g_.arg(id) < loop;
      if (ir::is_scalar_op(g_.op(id)) || g_.op(id) == Op::Check)
        for (const Id input : g_.args(id)) follows[id] = follows[id] || follows[input];
      if (g_.op(id) == Op::For && follows[g_.arg(id)]) return true;
    }
    return false;
  }

  State& state_;
  const Graph& g_;
  const Tuning& tuning_;
  Compiled& compiled_;
  const run::Call& call_;
  const Rates* rates_;
};

/// Brings a step's buffers to the host, runs it there, and takes what it gives.
inline void run_on_host(State& state, const HostStep& step, Site site) {
  const Graph& g = state.g;
  state.settle();
  state.queue.spoil_recording();
  std::vector<Word> frame;
  for (const Id id : step.inputs) {
    if (!is_buffer(g.op(id))) {
      frame.push_back(state.value(id));
      continue;
    }
    Mirror& mirror = state.mirrors[id];
    const bool written =
        written_by(g, step.step).contains(id) ||
        reaches(g, step.step, [&](Id inner) { return written_by(g, inner).contains(id); });
    const Address address =
        written ? mirror.write(state.queue, Mirror::host) : mirror.read(state.queue, Mirror::host);
    frame.insert(frame.end(),
                 {static_cast<Word>(address), mirror.count() * interleaving(g, id), 1});
  }
  if (state.queue.rehearsing) {
    for (const Id id : step.outputs)
      if (g.op(id) != Op::Alloc) state.set(id, state.guess(g.type(id)));
    return;
  }
  std::vector<run::Result> results(step.outputs.size());
  state.queue.timed("on the host", step.step, false,
                    [&] { step.run({frame.data(), results.data(), site}); });
  for (std::size_t k = 0; k < results.size(); ++k) {
    const Id id = step.outputs[k];
    if (g.op(id) != Op::Alloc) {
      state.set(id, results[k].shape[0]);
      continue;
    }
    state.mirrors[id].reset(results[k].shape[0], ir::size_of(g.type(id)));
    state.mirrors[id].adopt(std::move(results[k].buffer));
  }
}

}  // namespace weft::gpu
