#pragma once

#include <cmath>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/runtime/ranges.hpp>

namespace weft::gpu {

/// What one run of a region's body takes.
struct Effort {
  double time = 0;     ///< In one thread's additions.
  double scratch = 0;  ///< Bytes of heap, as far as they are known.
  bool unknown_scratch = false;
};

/// Estimates the parts of one step of a plan, from the sizes that are known before it runs.
class Estimator {
 public:
  Estimator(State& state, Id step, const Ranges* ranges = nullptr)
      : state_(state), g_(state.g), tuning_(state.queue.tuning), step_(step), ranges_(ranges) {}

  std::optional<Word> known(Id id) const {
    if (g_.op(id) == Op::Const) return g_[id].imm;
    if (id < step_ && g_.within(step_, g_[id].region)) return state_.value(id);
    return {};
  }

  double trips(Id loop) const {
    const std::optional<Word> n = known(g_.arg(loop));
    if (const Word last = !n && ranges_ ? ranges_->of(loop).high : ir::largest_size;
        last < Word{1} << 32)
      return static_cast<double>(last + 1) / (g_.has(loop, even_rows) ? 1 : 2);
    const double most = n ? static_cast<double>(std::max<Word>(*n, 0)) : tuning_.unknown_trips;
    return g_.arity(loop) > 1 ? std::min(most, tuning_.unknown_trips) : most;
  }

  /// For one thread, whose neighbours have the neighbouring iterations of `lanes`.
  Effort by_thread(Id region, const Varying* lanes = nullptr) const {
    return walk(region, lanes, 0);
  }
  /// For a block that shares the inner loops.
  Effort by_block(Id region, int block) const { return walk(region, nullptr, block); }

  double sorting(Id sort) const {
    const double count = static_cast<double>(known(g_.arg(sort, 2)).value_or(0));
    return count * ir::size_of(g_.type(g_.arg(sort))) * tuning_.scattered_cost;
  }

  /// For the host, which launches the inner loops, each for so many `rows` at once.
  double by_host(Id region, double rows = 1) const {
    double time = 0;
    for (Id id = g_[region].child; id; id = g_[id].next) {
      const Op op = g_.op(id);
      if (op == Op::For) {
        const double work = by_thread(id).time;
        time += tuning_.launch_cost +
                rows * trips(id) * work / static_cast<double>(state_.queue.resident_threads());
      } else if (op == Op::Sort) {
        time += 3 * ir::size_of(g_.type(g_.arg(id))) * tuning_.launch_cost;
      } else if (op == Op::Loop) {
        time += ir::holds(g_, id, Op::For) ? trips(id) * by_host(id, rows)
                                           : tuning_.launch_cost + trips(id) * by_thread(id).time;
      } else if (op == Op::When) {
        time += by_host(id, rows);
      } else if (op == Op::Load || op == Op::Store || op == Op::Update) {
        time += tuning_.launch_cost;
      }
    }
    return time;
  }

 private:
  Effort walk(Id region, const Varying* lanes, int block) const {
    Effort total{1};
    const auto add = [&](const Effort& part, double times, double teams = 1) {
      total = {total.time + part.time * times, total.scratch + part.scratch * teams,
               total.unknown_scratch || part.unknown_scratch};
    };
    for (Id id = g_[region].child; id; id = g_[id].next) {
      const Op op = g_.op(id);
      total.time += ir::info(op).cost;
      if (op == Op::Load || op == Op::Store || op == Op::Update)
        total.time += access(g_.arg(id, 1), lanes);
      if (block && (op == Op::Store || op == Op::Update)) total.time += 2 * tuning_.barrier_cost;
      if (op == Op::Fold || (op == Op::Update && g_.arg(id)))
        add(by_thread(g_.arg(id)), 1, std::max(block, 1));
      if (op == Op::Sort) total.time += sorting(id);
      if (state_.facts.on_heap(id)) add(scratch(id), 0);
      if (op == Op::When) add(walk(id, lanes, block), 1);
      if (block && can_share(g_, id)) {
        const Varying inner(g_, id);
        add(by_thread(id, &inner), std::ceil(trips(id) / block),
            std::min<double>(block, trips(id)));
        total.time += tuning_.barrier_cost * (1 + folds_of(g_, id).size() * std::log2(block) / 2);
      } else if (ir::is_loop(op)) {
        add(walk(id, lanes, block), trips(id));
      }
    }
    return total;
  }

  double access(Id offset, const Varying* lanes) const {
    if (!lanes) return tuning_.access_cost;
    if (!(*lanes)(offset)) return 1;
    const std::optional<Id> stride = lanes->stride(offset, true);
    const std::optional<Word> apart = !stride ? std::nullopt : *stride ? known(*stride) : 1;
    return apart ? std::min(
                       tuning_.scattered_cost,
                       tuning_.access_cost * std::max(1.0, std::abs(static_cast<double>(*apart))))
                 : tuning_.scattered_cost;
  }

  Effort scratch(Id alloc) const {
    double bytes = ir::size_of(g_.type(alloc));
    for (const Id extent : g_.shape(alloc)) {
      const std::optional<Word> n = known(extent);
      if (!n) return {0, 0, true};
      bytes *= static_cast<double>(std::max<Word>(*n, 0));
    }
    return {0, (bytes + 16) * (state_.facts[alloc].swapped ? 2 : 1)};
  }

  State& state_;
  const Graph& g_;
  const Tuning& tuning_;
  Id step_;
  const Ranges* ranges_;
};

}  // namespace weft::gpu
