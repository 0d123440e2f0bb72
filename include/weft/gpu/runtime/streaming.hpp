#pragma once

#include <weft/gpu/runtime/launch.hpp>

namespace weft::gpu {

/// Runs a nest over host data a slice at a time. While the device works on one slice, the next is
/// uploaded and the last is downloaded. Only three are ever there, so the data need not fit.
class Streaming {
 public:
  /// If that is worth doing or has to be done, does it and gives true. `stays` tells whether a
  /// buffer is wanted on the device after this step.
  template <class F>
  static bool run(State& state, Compiled& compiled, const Nest& nest, const F& stays) {
    Word bytes = 0;
    for (const Id buffer : nest.buffers) bytes += state.mirrors[buffer].bytes();
    if (bytes < 2 * state.queue.tuning.slice_bytes || state.queue.lends) return false;
    const Scheduler scheduler = compiled.scheduler(state, nest.loop);
    const std::optional<Schedule> schedule = scheduler.best();
    if (!schedule || schedule->variant.square || schedule->variant.defers) return false;

    Streaming streaming(state, nest);
    const bool crowded = streaming.is_crowded(bytes);
    for (const Id buffer : nest.buffers)
      if (!state.mirrors[buffer].holds(Mirror::device) && (crowded || !stays(buffer)))
        streaming.parts_.push_back(
            {buffer, state.mirrors[buffer].holds(Mirror::host), nest.writes.contains(buffer)});
    if (!streaming.cut()) return false;
    Launch launch(state, compiled, nest, scheduler);
    streaming.run_slices(launch, scheduler, *schedule);
    return true;
  }

 private:
  static constexpr int slots = 3;

  // A buffer that travels in parts.
  struct Part {
    Id buffer;
    bool up;
    bool down;
    std::vector<Range> windows{};  // The elements that each slice touches.
    DeviceBuffer memory[slots]{};

    Word elements() const {
      Word sum = 0;
      for (const Range& window : windows) sum += window.size();
      return sum;
    }
  };

  Streaming(State& state, const Nest& nest)
      : state_(state),
        g_(state.g),
        queue_(state.queue),
        nest_(nest),
        rows_(state.value(g_.arg(nest.loop))) {}

  bool is_crowded(Word bytes) const {
    const Properties& device = queue_.properties();
    return static_cast<double>(bytes) >
               queue_.tuning.memory_share * static_cast<double>(device.memory_bytes) ||
           std::any_of(nest_.buffers.begin(), nest_.buffers.end(), [&](Id buffer) {
             return state_.mirrors[buffer].bytes() > device.largest_allocation;
           });
  }

  Range rows_of(Word slice) const {
    return {slice * length_, std::min(rows_, (slice + 1) * length_) - 1};
  }
  int bytes_of(const Part& part) const { return ir::size_of(g_.type(part.buffer)); }

  // Chooses the slices, and keeps the parts of which each slice needs only its share.
  bool cut() {
    for (std::size_t before = 0; before != parts_.size();) {
      before = parts_.size();
      Word bytes = 0;
      for (const Part& part : parts_) bytes += state_.mirrors[part.buffer].bytes();
      length_ = divide_up(rows_, std::max<Word>(1, bytes / queue_.tuning.slice_bytes));
      slices_ = divide_up(rows_, length_);
      if (slices_ < 2) return false;
      for (Part& part : parts_) part.windows.clear();
      for (Word slice = 0; slice < slices_; ++slice) {
        const Ranges ranges(state_, nest_, rows_of(slice));
        for (Part& part : parts_) part.windows.push_back(window(part.buffer, ranges));
      }
      std::erase_if(parts_, [&](const Part& part) { return !can_travel(part); });
    }
    return !parts_.empty();
  }

  Range window(Id buffer, const Ranges& ranges) const {
    const Range all = state_.mirrors[buffer].offsets();
    Range touched{all.high + 1, all.low - 1};
    reaches(g_, nest_.loop, [&](Id id) {
      const bool direct = (g_.op(id) == Op::Load || g_.op(id) == Op::Store) && g_.arg(id) == buffer;
      if (direct || written_by(g_, id).contains(buffer))
        touched =
            touched.joined(direct && g_.within(id, nest_.loop) ? ranges.of(g_.arg(id, 1)) : all);
      return false;
    });
    const Word gap = interleaving(g_, buffer);
    return {std::max(touched.low, all.low) / gap, std::min(touched.high, all.high) / gap};
  }

  bool can_travel(const Part& part) const {
    std::vector<Range> windows = part.windows;
    std::sort(windows.begin(), windows.end(), [](Range a, Range b) { return a.low < b.low; });
    for (std::size_t k = 1; part.down && k < windows.size(); ++k)
      if (windows[k].low <= windows[k - 1].high) return false;
    const Word count = state_.mirrors[part.buffer].count();
    return count > 0 && part.elements() <= count + count / 2;
  }

  // A window starts where its buffer would be aligned.
  Address start_of(const Part& part, Word slice) const {
    return part.memory[slice % slots].address() +
           static_cast<Address>(part.windows[slice].low * bytes_of(part) & 15);
  }

  void run_slices(Launch& launch, const Scheduler& scheduler, const Schedule& whole) {
    queue_.place([&] {
      return fill("is streamed in $0 slices, with its transfers overlapping", {slices_});
    });
    for (Part& part : parts_) {
      Word most = 0;
      for (const Range& window : part.windows) most = std::max(most, window.size());
      for (DeviceBuffer& slot : part.memory) slot = queue_.allocate(most * bytes_of(part) + 16);
      if (part.down) state_.mirrors[part.buffer].write(queue_, Mirror::host);
    }
    const Queue sides[] = {side_queue(Mirror::host), side_queue(Mirror::device)};
    const Word cells = whole.count / rows_;
    for (Word slice = -1; slice <= slices_; ++slice) {
      queue_.driver().synchronize(queue_.stream);
      if (slice >= 0 && slice < slices_) {
        for (const Part& part : parts_)
          launch.use_window(part.buffer, start_of(part, slice),
                            -part.windows[slice].low * bytes_of(part));
        launch.run(scheduler.for_slice(whole.variant, rows_of(slice).low * cells,
                                       rows_of(slice).size() * cells));
      }
      queue_.timed("upload and download", ir::none, false, [&] {
        detail::for_each_task(2, true, [&](Word to) {
          move(sides[to], static_cast<Mirror::Side>(to),
               to == Mirror::device ? slice + 1 : slice - 1);
        });
      });
    }
    for (const Part& part : parts_) {
      if (part.up) queue_.count_transfer(true, part.elements() * bytes_of(part));
      if (part.down) queue_.count_transfer(false, part.elements() * bytes_of(part));
    }
    state_.settle();
  }

  Queue side_queue(Mirror::Side to) const {
    Queue side{queue_.device,
               queue_.device->side_streams.get(to, [&] { return queue_.driver().make_stream(); })};
    side.tuning = queue_.tuning;
    side.rehearsing = queue_.rehearsing;
    return side;
  }

  void move(const Queue& side, Mirror::Side to, Word slice) const {
    for (const Part& part : parts_)
      if (slice >= 0 && slice < slices_ && (to == Mirror::device ? part.up : part.down))
        state_.mirrors[part.buffer].move_part(side, to, start_of(part, slice), part.windows[slice]);
  }

  State& state_;
  const Graph& g_;
  const Queue& queue_;
  const Nest& nest_;
  Word rows_;
  Word length_ = 0;
  Word slices_ = 0;
  std::vector<Part> parts_;
};

}  // namespace weft::gpu
