#pragma once

#include <weft/gpu/codegen/tiled_kernel.hpp>
#include <weft/gpu/reshape.hpp>
#include <weft/gpu/runtime/effort.hpp>
#include <weft/gpu/runtime/ranges.hpp>

namespace weft::gpu {

/// A kernel, and how its iterations are spread over the device.
struct Schedule {
  Variant variant;
  Word count;
  Word chunk_size = 0;
  Word blocks = 0;
  Word heap_bytes = 0;
  double time = 0;  ///< Estimated, as an Effort's is.
  Word first = 0;   ///< Of a slice's iterations.

  Word chunks() const { return divide_up(count, chunk_size); }
  Text description() const {
    const Text team =
        variant.square ? fill("tile of $0 x $1 results",
                              {TiledKernel::tile_rows(variant), TiledKernel::tile_columns(variant)})
                       : "iteration";
    const char* const size = !variant.together && !variant.square ? "thread"
                             : variant.block == warp              ? "warp"
                                                                  : "block";
    return fill("a $0 for each $1, $2 in all$3", {size, team, count,
                                                  variant.binned ? ", with bins in shared memory"
                                                  : variant.hot_bins ? ", keeping its hottest bins"
                                                                     : ""});
  }
  Word teams() const { return blocks * (variant.together ? 1 : variant.block); }
};

/// Another way to run a nest, with the Inputs that it needs.
struct Reshaping {
  Reshaper::Way way;
  double time;
  Word parts = 0;
  Word length = 0;

  Text description() const {
    if (way == Reshaper::Split)
      return fill("has too few rows, so each is reduced in $0 parts", {parts});
    return way == Reshaper::Distribute
               ? "has too few rows, so each loop in it runs for all of them at once"
               : "adds up rows, so each column is reduced";
  }
};

inline bool overwrites_argument(const State& state, const Nest& nest) {
  return std::any_of(nest.writes.begin(), nest.writes.end(),
                     [&](Id buffer) { return state.overwrites.contains(buffer); });
}

/// Chooses how a nest runs, from its sizes and nothing else, so that its bits repeat.
class Scheduler {
 public:
  Scheduler(State& state, const Nest& nest, const std::optional<Product>& product)
      : state_(state),
        g_(state.g),
        queue_(state.queue),
        tuning_(queue_.tuning),
        nest_(nest),
        product_(product),
        count_(state.value(g_.arg(nest.loop))),
        ranges_(state, nest, {0, std::max<Word>(count_, 1) - 1}),
        estimator_(state, nest.loop, &ranges_),
        base_{nest.loop, queue_.block()} {
    flatten();
    base_.narrow =
        nest.indices.nodes.back() > nest.loop && count_ < Word{1} << 31 && ranges_.fit_32_bits();
    choose_bins();
    choose_items();
    for (const Id length : nest.row_lengths(g_, innermost()))
      base_.defers |= ranges_.of(length).high > tuning_.thread_row;
  }
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() = default;

  /// The quickest kernel, or none if the host should take the iterations in turn.
  std::optional<Schedule> best() const {
    if (count_ <= 0 || !nest_.launchable) return {};
    if (const std::optional<Schedule> tiles = tiled()) return tiles;
    Schedule chosen = spread(base_, count_);
    if (!base_.defers && chosen.time >= tuning_.launch_cost &&
        ir::holds(g_, innermost(), Op::For)) {
      for (const int block : {warp, queue_.block()}) {
        // With a warp for each, long rows would push each other out of the cache between passes.
        const bool suits =
            block == queue_.block() || longest_row() <= static_cast<double>(tuning_.warp_row);
        if (!suits || nest_.uses(Route::Logged)) continue;
        if (const Schedule other = spread(by_block(block), count_); other.time < chosen.time)
          chosen = other;
      }
      const double rows = estimator_.trips(nest_.loop);
      if (rows * estimator_.by_host(nest_.loop) < chosen.time + tuning_.launch_cost) return {};
    }
    const double busy = std::min(
        static_cast<double>(queue_.resident_threads()),
        static_cast<double>(chosen.teams() * (chosen.variant.together ? chosen.variant.block : 1)));
    if (chosen.time * busy >= tuning_.special_work) specialise(chosen.variant);
    return chosen;
  }

  /// The reshapings that should be quicker than `chosen`, the quickest first.
  std::vector<Reshaping> reshapings(const std::optional<Schedule>& chosen) const {
    std::vector<Reshaping> found;
    if (count_ > 0 && nest_.row_sum_loop(g_)) return {{Reshaper::Interchange, 0}};
    if (count_ <= 1 || !nest_.launchable || base_.aliased || base_.defers ||
        base_.depth < nest_.perfect.size() ||
        (chosen && (chosen->variant.square || chosen->time < tuning_.launch_cost)) ||
        !ir::holds(g_, innermost(), Op::For))
      return found;
    const auto rows = static_cast<double>(count_);
    const Effort effort = estimator_.by_block(innermost(), 1);
    if (!effort.unknown_scratch &&
        effort.scratch * rows <= static_cast<double>(tuning_.scratch_bytes))
      found.push_back({Reshaper::Distribute, estimator_.by_host(innermost(), rows)});
    if (const Id inner = nest_.split_loop(g_)) found.push_back(split(inner));
    const double to_beat = chosen ? chosen->time + tuning_.launch_cost
                                  : estimator_.trips(nest_.loop) * estimator_.by_host(nest_.loop);
    std::erase_if(found,
                  [&](const Reshaping& each) { return each.time >= to_beat || each.parts == 1; });
    std::sort(found.begin(), found.end(),
              [](const Reshaping& a, const Reshaping& b) { return a.time < b.time; });
    return found;
  }

  /// The same, now that it is known how many of the kernel's blocks a compute unit holds.
  Schedule fitted(const Schedule& schedule, int occupancy) const {
    if (schedule.variant.square || !keeps_state(schedule.variant)) return schedule;
    Schedule fit = spread(schedule.variant, schedule.count, occupancy);
    fit.first = schedule.first;
    return fit;
  }

  /// The kernel for `count` rows that smaller teams have deferred.
  Schedule for_deferred(int block, Word count) const {
    Variant variant = by_block(block);
    variant.listed = true;
    return spread(variant, count);
  }

  Schedule for_slice(Variant variant, Word first, Word count) const {
    variant.sliced = true;
    Schedule schedule = spread(variant, count);
    schedule.first = first;
    return schedule;
  }

  /// The kernel for what a Product does with its sums.
  Schedule for_given_sums() const {
    Variant variant = base_;
    variant.given = true;
    return spread(variant, count_);
  }

  /// The most entries that one iteration makes in an accumulator's log.
  Word entries(const Accumulator& accumulator) const {
    Word total = 0;
    for (Id id = innermost(); id < g_[innermost()].end; ++id) {
      if (g_.op(id) != Op::Update || g_.arg(id, 2) != g_.arg(accumulator.update, 2)) continue;
      std::vector<Word> extents;
      for (Id loop = id; (loop = ir::enclosing_loop(g_, loop)) != innermost();)
        extents.push_back(std::max<Word>(0, state_.value(g_.arg(loop))));
      total += memory::checked_count(extents.data(), static_cast<int>(extents.size()));
    }
    return total;
  }

  Word cells(const Accumulator& accumulator) const {
    return state_.mirrors[g_.arg(accumulator.update, 2)].count();
  }

 private:
  Id innermost() const { return nest_.perfect[base_.depth - 1]; }

  void flatten() {
    base_.aliased = overwrites_argument(state_, nest_);
    for (; base_.depth < nest_.perfect.size(); ++base_.depth) {
      const Id inner = nest_.perfect[base_.depth];
      // A row's first reads are repeated for each of its cells, so they must not be written over.
      for (Id id = innermost(); base_.aliased && id < inner; ++id)
        if (g_.op(id) == Op::Load) return;
      const Word extent = state_.value(g_.arg(inner));
      if (extent <= 0 || count_ > ir::largest_size / extent) return;
      count_ *= extent;
    }
  }

  void choose_bins() {
    const Word room = std::min<Word>(tuning_.histogram_bytes, shared_bytes() * 3 / 4);
    Word bytes_per_bin = 0;
    Word most_cells = 0;
    for (int k = 0; k < std::min<Word>(32, std::ssize(nest_.accumulators)); ++k) {
      const Accumulator& each = nest_.accumulators[k];
      const Word bytes = bytes_per_bin + ir::size_of(g_.type(g_.arg(each.update, 2)));
      const Word needed = std::max(most_cells, cells(each));
      if (each.route != Route::Atomic || !ir::is_monoid_operator(g_, g_.arg(each.update)) ||
          needed * bytes > room)
        continue;
      base_.binned |= 1U << k;
      base_.bins = static_cast<int>(room / bytes);
      bytes_per_bin = bytes;
      most_cells = needed;
    }
    Word taken = base_.bins * bytes_per_bin;
    if (!base_.binned && may_have_hot_bins() && 12 * Word{tuning_.hot_bins} <= room) {
      base_.hot_bins = tuning_.hot_bins;
      taken = 12 * Word{tuning_.hot_bins};
    }
    base_.shared_bytes = static_cast<int>(shared_bytes() * 7 / 8 - taken);
  }

  // CUDA allows a kernel no more unless it asks.
  Word shared_bytes() const { return std::min<Word>(queue_.properties().shared_bytes, 48 << 10); }

  bool may_have_hot_bins() const {
    if (nest_.accumulators.empty()) return false;
    const Accumulator& first = nest_.accumulators[0];
    return first.route == Route::Atomic && ir::is_monoid_operator(g_, g_.arg(first.update)) &&
           !nest_.indices.nodes.contains(g_.arg(first.update, 1)) && cells(first) < Word{1} << 31;
  }

  void choose_items() {
    if (!is_straight(g_, innermost())) return;
    const int items = run_length(g_, innermost());
    const Word extent = state_.value(g_.arg(innermost()));
    if (base_.depth == 1) {
      base_.items = items_for(innermost());
    } else if (extent >= 4 * items && !nest_.uses(Route::Logged)) {
      base_.row_items = items;
      count_ = count_ / extent * divide_up(extent, items);
    }
  }

  // One long run if the block must stop to combine each tile. Otherwise enough short ones to keep
  // the memory busy.
  Variant::Items items_for(Id loop) const {
    int loaded_bytes = 0;
    int ordered_bytes = 0;
    for (Id id = g_[loop].child; id; id = g_[id].next) {
      if (g_.op(id) == Op::Load) loaded_bytes += ir::size_of(g_.type(id));
      if (g_.op(id) == Op::Fold && is_ordered(state_.facts, id))
        for (const Id field : g_.args(id, 1 + g_.fields(id)))
          ordered_bytes += g_.op(field) == Op::Cast
                               ? std::max(4, ir::size_of(g_.type(g_.arg(field))))
                               : ir::size_of(g_.type(field));
    }
    const auto power_of_two = [](int n, int least, int most) {
      return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(n, least, most))));
    };
    if (ordered_bytes > 0) {
      const bool scans = ir::scans(g_, loop);
      const int items = power_of_two(
          tuning_.scan_bytes / (scans ? ordered_bytes : std::max(loaded_bytes, 4)), 4, 16);
      return {items, items};
    }
    const int run = run_length(g_, loop);
    const int affordable =
        static_cast<int>(tuning_.unrolled_cost / estimator_.by_thread(loop).time);
    const int wanted = loaded_bytes ? std::min(tuning_.load_bytes / loaded_bytes, affordable) : run;
    return {power_of_two(wanted, run, 16), run};
  }

  // Parts for threads, if neighbouring rows are neighbours in memory; otherwise parts for blocks.
  Reshaping split(Id inner) const {
    const Varying rows(g_, innermost());
    const Varying terms(g_, inner);
    const double across = estimator_.by_thread(inner, &rows).time;
    const double along = estimator_.by_thread(inner, &terms).time;
    const Word teams = across <= along ? queue_.resident_threads()
                                       : queue_.resident_blocks(base_.block) * tuning_.fold_waves;
    const Word unit = across <= along ? warp : Word{8} * base_.block;
    const Word n = std::max<Word>(1, state_.value(g_.arg(inner)));
    const Word length = divide_up(divide_up(n, std::max<Word>(1, teams / count_)), unit) * unit;
    const double share =
        static_cast<double>(count_) / static_cast<double>(queue_.resident_threads());
    const double first =
        std::max(share * static_cast<double>(n),
                 static_cast<double>(across <= along ? length : length / base_.block));
    // The loops after it still have only the rows to share.
    double rest = 0;
    for (Id id = g_[inner].next; id; id = g_[id].next)
      if (ir::is_loop(g_.op(id)))
        rest += estimator_.trips(id) * estimator_.by_thread(id).time / base_.block;
    return {Reshaper::Split, first * std::min(across, along) + rest + 1.5 * tuning_.launch_cost,
            divide_up(n, length), length};
  }

  double longest_row() const {
    double longest = 0;
    for (Id id = innermost() + 1; id < g_[innermost()].end; ++id)
      if (g_.op(id) == Op::For) longest = std::max(longest, estimator_.trips(id));
    return longest;
  }

  // Builds small sizes into the kernel, so that their loops unroll and their rows stay in
  // registers, and finds room on the chip for the temporaries.
  void specialise(Variant& variant) const {
    for (int k = 0; k < nest_.shapes.size(); ++k)
      if (const Word size = state_.value(nest_.shapes[k]); size > 0 && size <= tuning_.small_size)
        variant.shapes[k] = static_cast<int>(size);
    const Word most =
        std::max(tuning_.private_bytes, variant.together ? tuning_.room_bytes * variant.block : 0);
    for (int k = 0; k < nest_.temporaries.size(); ++k) {
      const Id alloc = nest_.temporaries[k];
      Word cells = 1;
      for (const Id extent : g_.shape(alloc))
        cells = std::min(most + 1, cells * std::clamp<Word>(state_.value(extent), 1, most + 1));
      cells = static_cast<Word>(std::bit_ceil(static_cast<std::uint64_t>(cells)));
      if (cells * ir::size_of(g_.type(alloc)) > most) continue;
      variant.rooms[k] = static_cast<int>(cells);
      variant.private_bytes = tuning_.private_bytes;
    }
  }

  // The largest tiles that fit and still give every compute unit work.
  std::optional<Schedule> tiled() const {
    if (!product_ || base_.depth < nest_.perfect.size() || base_.aliased ||
        state_.value(g_.arg(product_->inner)) < TiledKernel::slab / 2)
      return {};
    const Word rows = state_.value(g_.arg(product_->rows));
    const Word columns = state_.value(g_.arg(product_->columns));
    int total_bytes = 0;
    for (const Id fold : folds_of(g_, product_->inner))
      for (const Id field : g_.args(g_.arg(fold)))
        total_bytes += std::max(4, ir::size_of(g_.type(field)));
    for (const int square : {8, 4, 2}) {
      Variant variant = base_;
      variant.square = square;
      variant.narrow = false;
      const int down = TiledKernel::tile_rows(variant);
      const int across = TiledKernel::tile_columns(variant);
      Word staged_bytes = 0;
      for (const Id load : product_->row_loads + product_->column_loads)
        staged_bytes += TiledKernel::slab * (std::max(down, across) + TiledKernel::padding) *
                        ir::size_of(g_.type(load));
      const Word tiles =
          count_ / rows / columns * divide_up(rows, down) * divide_up(columns, across);
      if (square * square * total_bytes > tuning_.register_bytes || staged_bytes > shared_bytes() ||
          2 * rows < down || 2 * columns < across || tiles < queue_.properties().units)
        continue;
      const Word blocks = std::min(tiles, queue_.most_blocks(variant.block));
      // Sharing the operands leaves about a quarter of the work.
      return Schedule{variant, tiles, 1, blocks, 0, spread(base_, count_).time / 4};
    }
    return {};
  }

  Variant by_block(int block) const {
    Variant variant = base_;
    variant.block = block;
    variant.together = true;
    const double each = base_.defers ? (block > warp ? 4 : 1) : longest_row() / block;
    variant.inner_items = each >= 8 ? 8 : each > 2 ? 4 : 1;
    return variant;
  }

  bool keeps_state(const Variant& variant) const {
    return variant.binned || variant.hot_bins || nest_.fallible || !nest_.folds.empty() ||
           nest_.uses(Route::Copies);
  }

  Schedule spread(const Variant& variant, Word count, int occupancy = 0) const {
    const Varying lanes(g_, innermost());
    const Effort effort = variant.together ? estimator_.by_block(innermost(), variant.block)
                                           : estimator_.by_thread(innermost(), &lanes);
    const Word teams_in_block = variant.together ? 1 : variant.block;
    double copied_cells = 0;
    for (const Accumulator& each : nest_.accumulators)
      if (each.route == Route::Copies) copied_cells += static_cast<double>(cells(each));

    // Blocks that keep something of their own are worth having only while they all run at once.
    const double memory =
        (effort.scratch + copied_cells * sizeof(Word)) * static_cast<double>(teams_in_block);
    const Word resident = queue_.resident_blocks(variant.block, occupancy);
    const bool once = memory > 0 || variant.binned || variant.hot_bins || nest_.scans ||
                      (!nest_.folds.empty() && is_straight(g_, nest_.loop));
    Word blocks = resident * (once ? 1 : nest_.folds.empty() ? tuning_.waves : tuning_.fold_waves);
    if (memory > 0)
      blocks = std::clamp<Word>(
          static_cast<Word>(static_cast<double>(tuning_.scratch_bytes) / memory), 1, blocks);

    Schedule schedule{variant, count};
    const Word tile = teams_in_block * variant.items.count;
    schedule.chunk_size = nest_.scans ? tile : divide_up(divide_up(count, tile), blocks) * tile;
    // A loop over chunks would have the compiler hoist so much that few blocks fit.
    schedule.variant.one_chunk = nest_.scans && memory == 0 && !effort.unknown_scratch &&
                                 !variant.binned && !variant.hot_bins && count < Word{1} << 31;
    schedule.blocks =
        schedule.variant.one_chunk ? schedule.chunks() : std::min(blocks, schedule.chunks());
    // Tickets may go to any block, but only as many teams as there are iterations will take any.
    const double heap = effort.scratch * static_cast<double>(std::min(schedule.teams(), count));
    schedule.heap_bytes = static_cast<Word>(std::min(
                              heap, static_cast<double>(tuning_.scratch_bytes) * variant.block)) +
                          (effort.unknown_scratch ? tuning_.scratch_bytes / 4 : 0);
    schedule.time =
        static_cast<double>(divide_up(count, std::min(blocks, resident) * teams_in_block)) *
            effort.time +
        2 * tuning_.access_cost * copied_cells * static_cast<double>(teams_in_block) /
            variant.block;
    return schedule;
  }

  State& state_;
  const Graph& g_;
  const Queue& queue_;
  const Tuning& tuning_;
  const Nest& nest_;
  const std::optional<Product>& product_;
  Word count_;
  const Ranges ranges_;
  const Estimator estimator_;
  Variant base_;
};

}  // namespace weft::gpu
