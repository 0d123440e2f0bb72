#pragma once

#include <utility>
#include <weft/gpu/codegen/accumulator_kernels.hpp>
#include <weft/gpu/codegen/nest_kernel.hpp>
#include <weft/gpu/runtime/schedule.hpp>

namespace weft::gpu {

struct Reshaped;

/// What is kept about a plan on one device, from call to call.
struct Compiled {
  Facts facts;
  Memo<Id, Nest> nests{};
  Memo<Id, std::optional<Product>> products{};
  Memo<Variant, Loaded> nest_kernels{};
  Memo<std::tuple<Id, Route, int>, Loaded> accumulator_kernels{};
  Memo<std::pair<Id, Reshaper::Way>, std::shared_ptr<Reshaped>> reshaped{};

  const Nest& nest(Id loop) {
    return nests.get(loop, [&] { return Nest(facts, loop); });
  }
  const std::optional<Product>& product(Id loop) {
    return products.get(loop, [&] { return Product::find(facts.g, nest(loop)); });
  }
  Scheduler scheduler(State& state, Id loop) { return {state, nest(loop), product(loop)}; }
};

/// A nest as a plan of its own.
struct Reshaped {
  ir::Compact plan;
  Compiled compiled{Facts(plan.graph())};
};

/// Runs one nest on the device: its kernel, and those that have to follow it.
class Launch {
 public:
  Launch(State& state, Compiled& compiled, const Nest& nest, const Scheduler& scheduler)
      : state_(state),
        g_(state.g),
        queue_(state.queue),
        compiled_(compiled),
        nest_(nest),
        scheduler_(scheduler) {}

  void bind(const Parameter& parameter, Word bits) { binding(parameter).bits = bits; }

  /// Has kernels use a part of a buffer that is at `address`. Offset 0 is `shift` bytes from there.
  void use_window(Id buffer, Address address, Word shift) {
    windows_[buffer] = {static_cast<Word>(address) + shift, true, shift};
  }

  /// Gives the iterations that are left for the host, because each can fill the device.
  std::vector<Word> run(Schedule schedule) {
    Word addresses = 0;
    for (const Id buffer : nest_.buffers) {
      if (nest_.writes.contains(buffer) && !windows_.contains(buffer))
        state_.mirrors[buffer].write(queue_, Mirror::device);
      addresses |= argument({Parameter::Buffer, buffer}).bits;
    }
    // It only pays to know where sizes are built in too.
    schedule.variant.aligned = addresses % 16 == 0 && schedule.variant.shapes != Variant{}.shapes;
    const Loaded& kernel = load(schedule);
    for (const Accumulator& each : nest_.accumulators) prepare(each, schedule);
    if (schedule.variant.defers) return run_by_length(schedule);
    if (schedule.variant.sliced) carry_folds(schedule.first);
    launch_nest(kernel, schedule);
    for (const Id total : totals_of(g_, nest_.loop)) state_.expect_total(total);
    for (const Accumulator& each : nest_.accumulators) {
      if (each.route == Route::Copies) combine_copies(each, schedule.teams());
      if (each.route == Route::Logged) apply_log(each, schedule.count * scheduler_.entries(each));
    }
    return {};
  }

 private:
  struct Binding {
    Parameter parameter;
    Word bits;
    DeviceBuffer memory;
  };

  Binding& binding(const Parameter& parameter) {
    for (Binding& each : bindings_)
      if (each.parameter == parameter) return each;
    return bindings_.emplace_back(Binding{parameter, 0, {}});
  }
  Address allocate(const Parameter& parameter, Word count, int element_bytes = sizeof(Word)) {
    Binding& bound = binding(parameter);
    bound.memory = {};
    bound.memory = {queue_.device->pool, queue_.stream,
                    std::min(count, ir::largest_size) * element_bytes};
    bound.bits = static_cast<Word>(bound.memory.address());
    if (queue_.recording)
      queue_.recording->keep(std::move(bound.memory), queue_.tuning.scratch_bytes);
    return static_cast<Address>(bound.bits);
  }
  void exchange(const Parameter& a, const Parameter& b) {
    Binding& first = binding(a);
    Binding& second = binding(b);
    std::swap(first.parameter, second.parameter);
  }

  Argument argument(const Parameter& parameter) {
    const auto address = [](Address at) { return Argument{static_cast<Word>(at), true}; };
    switch (parameter.kind) {
      case Parameter::Scalar: return {state_.argument(parameter.id), false};
      case Parameter::Buffer:
        if (const auto window = windows_.find(parameter.id); window != windows_.end())
          return window->second;
        return address(state_.mirrors[parameter.id].read(queue_, Mirror::device));
      case Parameter::Status: return address(state_.status());
      case Parameter::Launch: return {0, false};
      default: return {binding(parameter).bits, parameter.is_address()};
    }
  }

  void launch(const Loaded& kernel, Word blocks) {
    std::vector<Argument> arguments;
    arguments.reserve(kernel.parameters.size());
    for (const Parameter& each : kernel.parameters) arguments.push_back(argument(each));
    // Numbered last: finding an argument may have meant waiting for the launches before.
    const Word number = state_.next_launch(kernel.can_fail);
    for (std::size_t k = 0; k < arguments.size(); ++k)
      if (kernel.parameters[k].kind == Parameter::Launch) arguments[k].bits = number;
    queue_.launch(kernel, blocks, arguments);
  }

  // Also fits the schedule to the kernel.
  const Loaded& load(Schedule& schedule) {
    const Variant& variant = schedule.variant;
    const Loaded& kernel = compiled_.nest_kernels.get(variant, [&] {
      return queue_.load(
          variant.square
              ? TiledKernel::write(state_.facts, nest_, *compiled_.product(nest_.loop), variant)
              : NestKernel::write(state_.facts, nest_, variant));
    });
    schedule = scheduler_.fitted(schedule, kernel.occupancy);
    return kernel;
  }

  void carry_folds(Word first) {
    bind({Parameter::First}, first);
    for (const Id fold : nest_.folds) {
      if (first == 0)
        for (const Parameter::Kind kind : {Parameter::Carry, Parameter::NextCarry})
          allocate({kind, fold}, g_.fields(fold));
      exchange({Parameter::Carry, fold}, {Parameter::NextCarry, fold});
    }
  }

  void launch_nest(const Loaded& kernel, const Schedule& schedule) {
    if (schedule.first == 0)
      queue_.place([&] { return "on the device: " + schedule.description(); });
    const auto takes = [&](Parameter::Kind kind) {
      return std::find(kernel.parameters.begin(), kernel.parameters.end(), Parameter{kind}) !=
             kernel.parameters.end();
    };
    bind({Parameter::Count}, schedule.count);
    bind({Parameter::Chunks}, schedule.chunks());
    bind({Parameter::ChunkSize}, schedule.chunk_size);
    if (takes(Parameter::Board)) {
      const Word words = board::records + kernel.record_words * schedule.chunks();
      queue_.fill(allocate({Parameter::Board}, words), 0, words * Word{sizeof(Word)});
    }
    if (takes(Parameter::Heap)) {
      const Word bytes = std::max(schedule.heap_bytes, state_.least_heap);
      bind({Parameter::HeapBytes}, bytes);
      allocate({Parameter::Heap}, bytes, 1);
    }
    launch(kernel, schedule.blocks);
  }

  // Irregular rows go to a thread, a warp or a block by their length: each kind of team runs those
  // that suit it and lists the rest for the next.
  std::vector<Word> run_by_length(Schedule schedule) {
    const Tuning& tuning = queue_.tuning;
    const Word block_row = schedule.variant.depth == 1 ? tuning.block_row : ir::largest_size;
    const std::pair<Word, int> tiers[] = {
        {tuning.thread_row, warp}, {tuning.warp_row, queue_.block()}, {block_row, warp}};
    for (const auto& [longest_row, next_block] : tiers) {
      bind({Parameter::LongestRow}, longest_row);
      allocate({Parameter::Deferred}, schedule.count);
      const Loaded& kernel = load(schedule);
      launch_nest(kernel, schedule);
      Word left = 0;
      fetch(&left, {Parameter::Board}, board::deferred, 1);
      if (left == 0) return {};
      exchange({Parameter::Rows}, {Parameter::Deferred});
      schedule = scheduler_.for_deferred(next_block, left);
    }
    std::vector<Word> rows(schedule.count);
    fetch(rows.data(), {Parameter::Rows}, 0, rows.size());
    std::sort(rows.begin(), rows.end());
    state_.settle();
    return rows;
  }

  void fetch(Word* to, const Parameter& from, int first, std::size_t count) {
    queue_.peek(to, static_cast<Address>(binding(from).bits) + first * sizeof(Word),
                static_cast<Word>(count * sizeof(Word)));
  }

  // Accumulators

  int bytes_of(const Accumulator& accumulator, int field) const {
    return ir::size_of(g_.type(g_.arg(accumulator.update, 2 + field)));
  }

  Address allocate_log(Parameter::Kind log, const Accumulator& accumulator, Word entries) {
    for (int k = 0; k < g_.fields(accumulator.update); ++k)
      allocate({log, accumulator.update, 1 + k}, entries, bytes_of(accumulator, k));
    return allocate({log, accumulator.update}, entries);
  }

  void prepare(const Accumulator& accumulator, const Schedule& schedule) {
    const Id id = accumulator.update;
    const Word cells = scheduler_.cells(accumulator);
    bind({Parameter::Cells, id}, cells);
    if (accumulator.route == Route::Copies)
      allocate({Parameter::Copies, id}, cells * schedule.teams(), bytes_of(accumulator, 0));
    if (accumulator.route != Route::Logged) return;
    const Word shape[] = {schedule.count, scheduler_.entries(accumulator)};
    const Word entries = memory::checked_count(shape, 2);
    bind({Parameter::Entries, id}, shape[1]);
    queue_.fill(allocate_log(Parameter::Log, accumulator, entries), 0xff,
                entries * Word{sizeof(Word)});
    if (!g_.arg(id)) allocate({Parameter::Winners, id}, cells);
  }

  void launch_step(const Accumulator& accumulator, Word step, Word count) {
    if (count == 0) return;
    const int block = queue_.block();
    bind({Parameter::Step}, step);
    bind({Parameter::Count}, count);
    launch(compiled_.accumulator_kernels.get({accumulator.update, accumulator.route, block},
                                             [&] {
                                               return queue_.load(AccumulatorKernel::write(
                                                   state_.facts, accumulator, block));
                                             }),
           std::min(queue_.most_blocks(block), divide_up(count, block)));
  }

  void combine_copies(const Accumulator& accumulator, Word copies) {
    constexpr Word fan_in = AccumulatorKernel::fan_in;
    const Word cells = scheduler_.cells(accumulator);
    bind({Parameter::Entries, accumulator.update}, copies * cells);
    Word apart = 1;
    for (; apart * fan_in < copies; apart *= fan_in)
      launch_step(accumulator, apart, divide_up(copies, apart * fan_in) * cells);
    launch_step(accumulator, -apart, cells);
  }

  void apply_log(const Accumulator& accumulator, Word entries) {
    const Id id = accumulator.update;
    if (g_.arg(id)) {
      allocate_log(Parameter::NextLog, accumulator, entries);
      for (Word run = 1; run < entries; run *= 2) {
        launch_step(accumulator, run, entries);
        for (int k = 0; k <= g_.fields(id); ++k)
          exchange({Parameter::Log, id, k}, {Parameter::NextLog, id, k});
      }
    } else {
      launch_step(accumulator, 1, entries);
    }
    launch_step(accumulator, AccumulatorKernel::last_step, entries);
  }

  State& state_;
  const Graph& g_;
  const Queue& queue_;
  Compiled& compiled_;
  const Nest& nest_;
  const Scheduler& scheduler_;
  std::list<Binding> bindings_;
  std::map<Id, Argument> windows_;
};

}  // namespace weft::gpu
