#pragma once

#include <utility>
#include <weft/gpu/runtime/launch.hpp>
#include <weft/gpu/runtime/placement.hpp>
#include <weft/gpu/runtime/plain_copy.hpp>
#include <weft/gpu/runtime/plain_product.hpp>
#include <weft/gpu/runtime/replay.hpp>
#include <weft/gpu/runtime/sort.hpp>
#include <weft/gpu/runtime/streaming.hpp>

namespace weft::gpu {

/// Runs a plan. The host walks its outer levels, doing the scalar work and the control flow itself,
/// and each loop that it meets goes to a kernel, to compiled host code, or one level further down.
class Executor {
 public:
  /// `rates` are as for a Placer.
  static void run(const Queue& queue, Compiled& compiled, const Program& program,
                  const run::Call& call, const Rates* rates) {
    // Arguments never change, so a call whose kernels need more heap can simply start again.
    for (Word least_heap = 0;;) {
      try {
        Executor executor(queue, compiled, program, call, rates);
        executor.state_.least_heap = least_heap;
        return queue.rehearsing ? executor.rehearse() : executor.run_all();
      } catch (const HeapExhausted& needed) {
        least_heap =
            3 * std::min(ir::largest_size,
                         needed.bytes < 0 ? ir::largest_size : std::max(needed.bytes, least_heap));
      }
    }
  }

 private:
  using Words = std::vector<Word>;

  Executor(const Queue& queue, Compiled& compiled, const Program& program, const run::Call& call,
           const Rates* rates)
      : state_(queue, compiled.facts, program.failures, call.site),
        g_(state_.g),
        queue_(state_.queue),
        compiled_(compiled),
        program_(program),
        call_(call),
        placer_(state_, compiled, call, rates) {}

  bool can_lend() const {
    const Properties& device = queue_.properties();
    for (int k = 0; k < g_.arity(ir::root); ++k)
      if (wanted_on_device(call_, k)) return false;
    return device.shares_memory &&
           (device.is_gpu ? queue_.tuning.share_with_gpu : queue_.tuning.share_with_cpu);
  }

  void rehearse() {
    const auto remark = [&](const Text& text) {
      queue_.notes->push_back({run::Note::Placement, ir::none, text});
    };
    try {
      run_all();
      if (state_.guessed) remark("sizes that depend on the data are guesses");
    } catch (const std::exception& error) {
      remark(state_.guessed ? "the rest depends on the data"
                            : Text("the call would fail: ") + error.what());
    }
  }

  void run_all() {
    queue_.lends = can_lend();
    for (Id id = g_[ir::root].child; id; id = g_[id].next) {
      if (g_.op(id) == Op::Const) state_.set(id, g_[id].imm);
      if (g_.op(id) == Op::Input) state_.set(id, call_.frame[g_[id].imm]);
      if (g_.op(id) == Op::Array) take_argument(id);
    }
    for (Id id = g_[ir::root].child; id; id = g_[id].next) {
      execute(id);
      if (ir::is_region(g_.op(id)) || g_.op(id) == Op::Sort) release_after(id);
    }
    const int results = g_.arity(ir::root);
    for (int k = 0; k < results; ++k) describe(g_.arg(ir::root, k), call_.results[k]);
    state_.settle();
    for (int k = 0; k < results; ++k) run::check_destination(call_.results[k], call_.site);
    for (int k = 0; k < results; ++k)
      if (g_.rank(g_.arg(ir::root, k)) > 0)
        deliver(g_.arg(ir::root, k), call_.results[k], call_.kept ? call_.kept + k : nullptr);
  }

  Word arg(Id id, int k = 0) { return state_.value(g_.arg(id, k)); }
  Words values(const ir::Ids& ids) {
    Words found;
    for (const Id id : ids) found.push_back(state_.value(id));
    return found;
  }

  void execute_body(Id region) {
    for (Id id = g_[region].child; id; id = g_[id].next) execute(id);
  }

  void execute(Id id) {
    const Op op = g_.op(id);
    if (ir::is_scalar_op(op)) return state_.evaluate(id);
    const auto field = static_cast<std::size_t>(g_[id].imm);
    switch (op) {
      case Op::For:
      case Op::Loop:
      case Op::Sort: {
        const Id outer = std::exchange(queue_.step, is_reshaped_ ? queue_.step : id);
        run_step(id);
        queue_.step = outer;
        return;
      }
      case Op::HostCall: {
        const Words arguments = values(g_.args(id));
        state_.settle();
        return state_.set(id, queue_.rehearsing
                                  ? state_.guess(g_.type(id))
                                  : program_.failures[g_[id].imm].function(arguments.data()));
      }
      case Op::When: return arg(id) ? execute_body(id) : void();
      case Op::Fold: {
        Folding& fold = foldings_[id];
        fold.before = fold.running;
        fold.running = apply(g_.arg(id), fold.before, values(g_.args(id, 1 + g_.fields(id))));
        return;
      }
      case Op::Before: return state_.set(id, foldings_[g_.arg(id)].before[field]);
      case Op::Running: return state_.set(id, foldings_[g_.arg(id)].running[field]);
      case Op::Check:
      case Op::Assert:
        if (!arg(id) && !state_.guessed) state_.raise(id);
        return op == Op::Check ? state_.set(id, arg(id, 1)) : void();
      case Op::Alloc: return allocate(id);
      case Op::Swap: return std::swap(state_.mirrors[g_.arg(id)], state_.mirrors[g_.arg(id, 1)]);
      case Op::Load: return state_.set(id, load(g_.arg(id), arg(id, 1)));
      case Op::Store: return store(g_.arg(id), arg(id, 1), arg(id, 2));
      case Op::Update: return update(id);
      case Op::Variable:
      case Op::Get: return state_.set(id, arg(id));
      case Op::Set: return state_.set(g_.arg(id), arg(id, 1));
      default: return;
    }
  }

  // Loops

  void run_step(Id id) {
    for (const HostStep& step : program_.host_steps)
      if (step.step == id && placer_.prefers_host(step))
        return run_on_host(state_, step, call_.site);
    if (g_.op(id) == Op::Loop)
      iterate(id);
    else if (g_.op(id) == Op::Sort)
      sort(id);
    else
      run_nest(id);
  }

  void sort(Id id) {
    const Word count = arg(id, 2);
    queue_.place([&] { return fill("on the device: a radix sort of $0 keys", {count}); });
    const Address from = state_.mirrors[g_.arg(id)].read(queue_, Mirror::device);
    const Address to = state_.mirrors[g_.arg(id, 1)].write(queue_, Mirror::device);
    radix_sort(queue_, g_.type(g_.arg(id)), from, to, count, g_[id].imm == 1);
  }

  void run_nest(Id loop) {
    const Nest& nest = compiled_.nest(loop);
    const std::optional<Product>& product = compiled_.product(loop);
    const auto stays = [&](Id buffer) { return stays_on_device(buffer, loop); };
    if ((!is_reshaped_ && Streaming::run(state_, compiled_, nest, stays)) ||
        run_plain_copy(state_, nest) ||
        (product && PlainProduct::run(state_, compiled_, nest, *product)))
      return;
    const Scheduler scheduler(state_, nest, product);
    const std::optional<Schedule> schedule = scheduler.best();
    for (const Reshaping& reshaping : scheduler.reshapings(schedule))
      if (run_reshaped(nest, reshaping)) return;
    if (!schedule) {
      queue_.place(
          [&] { return fill("from the host: an iteration at a time, $0 in all", {arg(loop)}); });
      return iterate(loop);
    }
    for (const Word row : Launch(state_, compiled_, nest, scheduler).run(*schedule)) {
      queue_.place(
          [&] { return fill("from the host: iteration $0, which fills the device", {row}); });
      state_.set(loop, row);
      execute_body(loop);
    }
  }

  bool run_reshaped(const Nest& nest, const Reshaping& how) {
    const std::shared_ptr<Reshaped>& reshaped = compiled_.reshaped.get({nest.loop, how.way}, [&] {
      std::optional<ir::Compact> plan = Reshaper::reshape(g_, nest, how.way);
      return std::shared_ptr<Reshaped>(plan ? new Reshaped{std::move(*plan)} : nullptr);
    });
    if (!reshaped) return false;
    queue_.place([&] { return how.description(); });
    state_.settle();
    const Program program{reshaped->plan.graph(), program_.failures, {}};
    Executor inner(queue_, reshaped->compiled, program, call_, nullptr);
    inner.is_reshaped_ = true;
    inner.state_.least_heap = state_.least_heap;
    const Graph& g = inner.g_;
    for (Id id = g[ir::root].child; id; id = g[id].next) {
      const Word imm = g[id].imm;
      if (g.op(id) == Op::Const) inner.state_.set(id, imm);
      if (g.op(id) == Op::Input)
        inner.state_.set(id, imm == Reshaper::parts    ? how.parts
                             : imm == Reshaper::length ? how.length
                                                       : state_.value(static_cast<Id>(imm)));
    }
    const auto trade_buffers = [&] {
      for (const Id array : ir::members(g, ir::root, Op::Array))
        std::swap(inner.state_.mirrors[array], state_.mirrors[g[array].imm]);
    };
    inner.state_.guessed = state_.guessed;
    trade_buffers();
    inner.execute_body(ir::root);
    inner.state_.settle();
    trade_buffers();
    const ir::Ids totals = totals_of(g_, nest.loop);
    for (int k = 0; k < totals.size(); ++k)
      state_.set(totals[k], inner.state_.value(g.arg(ir::root, k)));
    state_.guessed = inner.state_.guessed;
    return true;
  }

  bool stays_on_device(Id buffer, Id step) const {
    if (g_[step].region != ir::root) return true;
    for (Id id = g_[step].end; id < g_.size; ++id)
      if (g_.op(id) != Op::Result && g_.args(id).contains(buffer)) return true;
    for (int k = 0; k < g_.arity(ir::root); ++k)
      if (buffer_of_result(g_, k) == buffer && wanted_on_device(call_, k)) return true;
    return false;
  }

  void iterate(Id loop) {
    Word n = arg(loop);
    if (queue_.rehearsing && n > 1) {
      queue_.place([] { return "repeats; its first step is shown"; });
      state_.guessed |= ir::holds(g_, loop, Op::Set) || !folds_of(g_, loop).empty();
      n = 1;
    }
    for (const Id fold : folds_of(g_, loop))
      foldings_[fold].running = values(g_.args(fold, 1).slice(0, g_.fields(fold)));
    // The first steps bring the buffers to the device.
    constexpr Word settled = 6;
    const bool replays = n >= queue_.tuning.replay_steps && !queue_.recording && !queue_.notes &&
                         has_like_steps(g_, loop);
    for (Word i = 0; i < n && (g_.arity(loop) == 1 || arg(loop, 1)); ++i) {
      state_.set(loop, i);
      execute_body(loop);
      if (replays && i == settled)
        i += replay_steps(state_, n - 1 - i, [&] { execute_body(loop); });
    }
    for (const Id total : totals_of(g_, loop))
      state_.set(total, foldings_[g_.arg(total)].running[g_[total].imm]);
  }

  Words apply(Id op, const Words& left, const Words& right) {
    for (Id id = g_[op].child; id; id = g_[id].next)
      if (const auto k = static_cast<std::size_t>(g_[id].imm); g_.op(id) == Op::Param)
        state_.set(id, k < left.size() ? left[k] : right[k - left.size()]);
    execute_body(op);
    return values(g_.args(op));
  }

  // Memory

  // In a rehearsal, only arguments on the host hold anything.
  Word load(Id buffer, Word offset) {
    queue_.spoil_recording();
    Mirror& mirror = state_.for_host(buffer);
    if (!queue_.rehearsing ||
        (g_.op(buffer) == Op::Array && !g_.has(buffer, run::on_device) && !state_.guessed))
      return mirror.load(queue_, g_.type(buffer), offset);
    if (mirror.count() > 0) mirror.load(queue_, g_.type(buffer), 0);
    return state_.guess(g_.type(buffer));
  }
  void store(Id buffer, Word offset, Word value) {
    queue_.spoil_recording();
    Mirror& mirror = state_.for_host(buffer);
    if (!queue_.rehearsing || mirror.count() > 0)
      mirror.store(queue_, g_.type(buffer), queue_.rehearsing ? 0 : offset, value);
  }

  void update(Id id) {
    const ir::Ids buffers = written_by(g_, id);
    Words next = values(g_.args(id, 2 + buffers.size()));
    if (g_.arg(id)) {
      Words old;
      for (const Id buffer : buffers) old.push_back(load(buffer, arg(id, 1)));
      next = apply(g_.arg(id), old, next);
    }
    for (int k = 0; k < buffers.size(); ++k) store(buffers[k], arg(id, 1), next[k]);
  }

  memory::Strided argument(Id array) const {
    return run::array_at(call_.frame + g_[array].imm, ir::size_of(g_.type(array)), g_.rank(array));
  }

  // A host view with gaps is packed, and the plan is told its new strides, so the gaps do not
  // travel.
  void take_argument(Id array) {
    const memory::Strided given = argument(array);
    const bool on_device = g_.has(array, run::on_device);
    Mirror& mirror = state_.mirrors[array] = {given, on_device ? Mirror::device : Mirror::host,
                                              interleaving(g_, array)};
    if (on_device || mirror.count() <= given.size()) return;
    memory::Buffer elements(static_cast<std::size_t>(given.size() * given.element_bytes));
    const memory::RowMajor packed(elements.data(), given.element_bytes, given.rank, given.extents);
    memory::copy_disjoint(packed.array, given, true);
    mirror = {packed.array, Mirror::host, 1};
    mirror.adopt(std::move(elements));
    for (int k = 0; k < given.rank; ++k) state_.set(g_.arg(array, k), packed.strides[k]);
  }

  void allocate(Id id) {
    const Words shape = values(g_.shape(id));
    state_.mirrors[id].reset(memory::checked_count(shape.data(), g_.rank(id)),
                             ir::size_of(g_.type(id)));
    if (g_[id].imm == 0) return;
    run::Result& result = call_.results[g_[id].imm - 1];
    std::copy(shape.begin(), shape.end(), result.shape);
    run::check_destination(result, call_.site);
    if (!result.destination || !result.direct || queue_.rehearsing) return;
    bool overwrites = false;
    for (Id array = g_[ir::root].child; array; array = g_[array].next)
      overwrites |= g_.op(array) == Op::Array && may_overlap(argument(array), *result.destination);
    if (overwrites && state_.facts.uses_heap) return;  // The call may have to start again.
    if (overwrites && queue_.lends) return;            // Loans must not overlap.
    if (overwrites && result.on_device) state_.overwrites.push(id);
    state_.mirrors[id].borrow(result.on_device ? Mirror::device : Mirror::host,
                              result.destination->data);
  }

  void release_after(Id step) {
    for (Id id = g_[ir::root].child; id < step; id = g_[id].next)
      if (is_buffer(g_.op(id)) && state_.facts[id].last_use == step) state_.mirrors[id] = {};
    for (Id id = step; id < g_[step].end; ++id)
      if (g_.op(id) == Op::Alloc) state_.mirrors[id] = {};
  }

  void describe(Id id, run::Result& result) {
    if (g_.rank(id) == 0) result.shape[0] = state_.value(id);
    for (int axis = 0; axis < g_.rank(id); ++axis)
      result.shape[axis] = state_.value(g_.extent(id, axis));
  }

  void deliver(Id id, run::Result& result, DeviceBuffer* kept) {
    Mirror& mirror = state_.mirrors[g_.arg(id)];
    const Word count = memory::checked_count(result.shape, g_.rank(id));
    mirror.truncate(count);
    const bool to_device = result.destination ? result.on_device : kept != nullptr;
    Mirror::Side side = to_device ? Mirror::device : Mirror::host;
    if (queue_.rehearsing) {
      mirror.read(queue_, side);
    } else if (result.destination) {
      // Arguments that are on loan may be about to be written over.
      for (Id array = 1; queue_.lends && array < g_.size; ++array)
        if (g_.op(array) == Op::Array) state_.mirrors[array] = {};
      if (mirror.lacks(side) && !queue_.lends) side = to_device ? Mirror::host : Mirror::device;
      const memory::RowMajor source(pointer_to(mirror.read(queue_, side)), ir::size_of(g_.type(id)),
                                    g_.rank(id), result.shape);
      copy(queue_, *result.destination, to_device, source.array, side == Mirror::device);
      result.written = true;
    } else {
      mirror.read(queue_, side);
      if (to_device)
        *kept = fitted(mirror.take_device_memory(), mirror.bytes());
      else
        result.buffer = mirror.take_host_memory();
    }
  }

  // A filter reserves room for all the elements, which a small result should not keep.
  DeviceBuffer fitted(DeviceBuffer buffer, Word bytes) const {
    if (buffer.capacity() / 8 <= std::max<Word>(bytes, 1 << 14)) return buffer;
    DeviceBuffer exact = queue_.allocate(bytes);
    queue_.copy(exact.address(), buffer.address(), bytes);
    return exact;
  }

  struct Folding {
    Words before;
    Words running;
  };

  State state_;
  const Graph& g_;
  Queue& queue_;
  Compiled& compiled_;
  const Program& program_;
  const run::Call& call_;
  const Placer placer_;
  std::map<Id, Folding> foldings_;
  bool is_reshaped_ = false;  // Its plan is one step of another.
};

}  // namespace weft::gpu
