#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>
#include <weft/ir/print.hpp>
#include <weft/ir/uses.hpp>
#include <weft/run/call.hpp>
#include <weft/run/raise.hpp>

namespace weft::run {

/// Runs a graph one node at a time, in functional or imperative form. It is the statement of what
/// each node means, and as plain as it can be. (A template only so that unused, it costs nothing.)
template <class = void>
class Interpreter {
  using Graph = ir::Graph;
  using Id = ir::Id;
  using Op = ir::Op;
  using Words = std::vector<Word>;

 public:
  Interpreter(const Graph& graph, const ir::Failure* failures, const Call& call)
      : g_(graph),
        failures_(failures),
        call_(call),
        outputs_(graph),
        scalars_(graph.size),
        arrays_(graph.size),
        folds_(graph.size),
        opened_(graph.size) {}

  void run() {
    execute(ir::root);
    for (int k = 0; k < g_.arity(ir::root); ++k) deliver(g_.arg(ir::root, k), call_.results[k]);
  }

 private:
  // Row-major cells, from `start` on.
  struct Cells {
    std::shared_ptr<Words> words;
    std::int64_t start = 0;

    Word& operator[](std::int64_t k) const {
      return words->at(static_cast<std::size_t>(start + k));
    }
  };
  struct Folding {
    Words before, running, previous;
    std::vector<std::pair<std::int64_t, Words>>
        blocks;  // Pairwise partial results, with their sizes.
  };

  Word arg(Id id, int k = 0) const { return scalars_[g_.arg(id, k)]; }
  Words args(Id id, int first, int count) const {
    Words values;
    for (int k = 0; k < count; ++k) values.push_back(arg(id, first + k));
    return values;
  }
  Words shape(Id id) const { return args(id, -g_.rank(id), g_.rank(id)); }
  std::int64_t count(Id array, int skipped_axes = 0) const {
    const Words extents = shape(array);
    return memory::checked_count(extents.data() + skipped_axes, g_.rank(array) - skipped_axes);
  }
  static Cells fresh(std::int64_t count) { return {std::make_shared<Words>(count)}; }

  void append(Cells& to, Id value) const {
    if (g_.rank(value) == 0)
      to.words->push_back(scalars_[value]);
    else
      for (std::int64_t k = 0, n = count(value); k < n; ++k) to.words->push_back(arrays_[value][k]);
  }
  void assign(Id id, Id source) {
    scalars_[id] = scalars_[source];
    arrays_[id] = arrays_[source];
  }

  // The position of the indices that start at argument `first` of `id`.
  std::int64_t position(Id array, Id id, int first) const {
    std::int64_t offset = 0;
    for (int axis = 0; axis < g_.rank(array); ++axis)
      offset = offset * scalars_[g_.extent(array, axis)] +
               (first + axis < g_.arity(id) ? arg(id, first + axis) : 0);
    return offset;
  }

  void execute(Id region) {
    for (Id id = g_[region].child; id; id = g_[id].next) {
      const ir::Node& n = g_[id];
      if (ir::is_scalar_op(n.op))
        scalars_[id] = ir::evaluate(n.op, n.type, g_.type(g_.arg(id)), arg(id),
                                    n.count > 1 ? arg(id, 1) : 0, n.count > 2 ? arg(id, 2) : 0);
      else if (n.op <= Op::Assert)
        common(id);
      else if (n.op <= Op::Closed)
        functional(id);
      else
        imperative(id);
    }
  }

  void common(Id id) {
    const ir::Node& n = g_[id];
    const auto field = static_cast<std::size_t>(n.imm);
    switch (n.op) {
      case Op::Const: scalars_[id] = n.imm; break;
      case Op::Input: scalars_[id] = call_.frame[n.imm]; break;
      case Op::For: return parallel_loop(id);
      case Op::Loop: return sequential_loop(id);
      case Op::When: return arg(id) ? execute(id) : void();
      case Op::Fold: return fold(id);
      case Op::Running: scalars_[id] = folds_[g_.arg(id)].running[field]; break;
      case Op::Before: scalars_[id] = folds_[g_.arg(id)].before[field]; break;
      case Op::Total: scalars_[id] = folds_[g_.arg(id)].running[field]; break;
      case Op::HostCall:
        scalars_[id] = failures_[n.imm].function(args(id, 0, n.count).data());
        break;
      case Op::Check:
      case Op::Assert: {
        const int first = n.op == Op::Check ? 2 : 1;
        if (!arg(id))
          raise(failures_[n.imm], call_.site, args(id, first, n.count - first).data(),
                n.count - first);
        if (n.op == Op::Check) scalars_[id] = arg(id, 1);
        break;
      }
      default: break;
    }
  }

  // A cell of an argument, by its offset in memory.
  Word load_argument(Id array, std::int64_t offset) const {
    return ir::with_type(g_.type(array), [&]<class T>(T) {
      return ir::to_word(reinterpret_cast<const T*>(call_.frame[g_[array].imm])[offset]);
    });
  }

  // Arguments are gathered into row-major cells when they are first used as a whole.
  const Cells& cells(Id array) {
    if (g_.op(array) == Op::Array && !arrays_[array].words) {
      arrays_[array] = fresh(count(array));
      for (std::int64_t k = 0, n = count(array); k < n; ++k) {
        std::int64_t offset = 0;
        for (std::int64_t rest = k, axis = g_.rank(array) - 1; axis >= 0; --axis) {
          const Word extent = scalars_[g_.extent(array, static_cast<int>(axis))];
          offset += rest % extent * arg(array, static_cast<int>(axis));
          rest /= extent;
        }
        arrays_[array][k] = load_argument(array, offset);
      }
    }
    return arrays_[array];
  }
  Id loaded(Id value) {
    cells(value);
    return value;
  }

  void functional(Id id) {
    switch (g_.op(id)) {
      case Op::Index: {
        const Cells& whole = cells(g_.arg(id));
        const std::int64_t offset = position(g_.arg(id), id, 1);
        if (g_.rank(id) == 0)
          scalars_[id] = whole[offset];
        else
          arrays_[id] = {whole.words, whole.start + offset};
        break;
      }
      case Op::Table: arrays_[id] = {std::make_shared<Words>(args(id, 0, g_.arity(id)))}; break;
      case Op::Blank: arrays_[id] = fresh(count(id)); break;
      case Op::InPlace:
      case Op::Final: return assign(id, loaded(g_.arg(id)));
      case Op::Merge: return assign(id, loaded(g_.arg(id, arg(g_.arg(id)) ? 2 : 3)));
      case Op::Count:
        scalars_[id] = 0;
        for (std::int64_t k = 0, n = count(g_.arg(id)); k < n; ++k)
          scalars_[id] += cells(g_.arg(id))[k];
        break;
      case Op::Filter: return filter(id);
      case Op::Sorted: return sort(id, id, count(id));
      case Op::Open:
        opened_[id].assign(g_.fields(id), {});
        for (int k = 0; k < g_.fields(id); ++k)
          append(opened_[id][k] = fresh(0), loaded(g_.arg(id, 1 + k)));
        break;
      case Op::Write: {
        const Id open = g_.arg(id);
        return write(g_.arg(open), opened_[open],
                     position(g_.arg(open, 1), id, 1 + g_.fields(open)),
                     args(id, 1, g_.fields(open)));
      }
      case Op::Closed: arrays_[id] = opened_[g_.arg(id)][g_[id].imm]; break;
      default: break;
    }
  }

  void imperative(Id id) {
    const Id target = g_.arity(id) > 0 ? g_.arg(id) : ir::none;
    switch (g_.op(id)) {
      case Op::Alloc: arrays_[id] = fresh(count(id)); break;
      case Op::Swap: std::swap(arrays_[target], arrays_[g_.arg(id, 1)]); break;
      case Op::Load:
        scalars_[id] = g_.op(target) == Op::Array ? load_argument(target, arg(id, 1))
                                                  : arrays_[target][arg(id, 1)];
        break;
      case Op::Store:
        if (g_.op(target) != Op::Array)
          arrays_[target][arg(id, 1)] = arg(id, 2);
        else
          ir::with_type(g_.type(target), [&]<class T>(T) {
            reinterpret_cast<T*>(call_.frame[g_[target].imm])[arg(id, 1)] =
                ir::from_word<T>(arg(id, 2));
          });
        break;
      case Op::Update: {
        std::vector<Cells> buffers;
        for (int k = 0; k < g_.fields(id); ++k) buffers.push_back(arrays_[g_.arg(id, 2 + k)]);
        return write(target, buffers, arg(id, 1), args(id, 2 + g_.fields(id), g_.fields(id)));
      }
      case Op::Sort: return sort(id, g_.arg(id, 1), arg(id, 2));
      case Op::Set: scalars_[target] = arg(id, 1); break;
      default: assign(id, target);
    }
  }

  void filter(Id id) {
    const std::int64_t width = count(id, 1);
    arrays_[id] = fresh(0);
    for (std::int64_t i = 0, n = count(g_.arg(id, 1)); i < n; ++i)
      for (std::int64_t k = 0; k < width && cells(g_.arg(id, 1))[i]; ++k)
        arrays_[id].words->push_back(cells(g_.arg(id))[i * width + k]);
  }

  void sort(Id id, Id to, std::int64_t n) {
    const Cells from = cells(g_.arg(id));
    std::vector<std::pair<std::uint64_t, Word>> keyed;
    ir::with_type(g_.type(g_.arg(id)), [&]<class T>(T) {
      for (Word i = 0; i < n; ++i) keyed.emplace_back(ir::sort_key(ir::from_word<T>(from[i])), i);
    });
    std::sort(keyed.begin(), keyed.end());
    arrays_[to] = fresh(0);
    for (const auto& [key, i] : keyed) arrays_[to].words->push_back(g_[id].imm ? i : from[i]);
  }

  void write(Id op, const std::vector<Cells>& fields, std::int64_t offset, Words values) {
    if (op) {
      Words old;
      for (const Cells& field : fields) old.push_back(field[offset]);
      if (!folds_[op].previous.empty()) require_associative(op, old, folds_[op].previous, values);
      folds_[op].previous = values;
      values = apply(op, old, values);
    }
    for (std::size_t k = 0; k < fields.size(); ++k) fields[k][offset] = values[k];
  }

  Words apply(Id op, const Words& left, const Words& right) {
    for (Id id = g_[op].child; id; id = g_[id].next)
      if (const auto k = static_cast<std::size_t>(g_[id].imm); g_.op(id) == Op::Param)
        scalars_[id] = k < left.size() ? left[k] : right[k - left.size()];
    execute(op);
    return args(op, 0, g_.arity(op));
  }

  void require_associative(Id op, const Words& a, const Words& b, const Words& c) {
    if (g_.has(op, ir::flag::promised)) return;
    const Words ab = apply(op, a, b);
    const Words bc = apply(op, b, c);
    const Words left = apply(op, ab, c);
    const Words right = apply(op, a, bc);
    for (std::size_t k = 0; k < left.size(); ++k) {
      const ir::Type type = g_.type(g_.arg(op, static_cast<int>(k)));
      if (left[k] == right[k]) continue;
      if (ir::is_float(type)) {
        double scale = 0;
        for (const Words* w : {&a, &b, &c, &ab, &bc, &left, &right})
          scale += std::abs(ir::to_double(type, (*w)[k]));
        if (!(std::abs(ir::to_double(type, left[k]) - ir::to_double(type, right[k])) >
              1e-3 * scale))
          continue;
      }
      throw Error("the operator is not associative" + memory::format_site(call_.site) + ": on " +
                  ir::format_scalar(type, a[k]) + ", " + ir::format_scalar(type, b[k]) + " and " +
                  ir::format_scalar(type, c[k]) + " it gives " + ir::format_scalar(type, left[k]) +
                  " or " + ir::format_scalar(type, right[k]));
    }
  }

  // A reduction is grouped pairwise, so that long float sums stay accurate.
  void fold(Id id) {
    Folding& f = folds_[id];
    const Id op = g_.arg(id);
    Words value = args(id, 1 + g_.fields(id), g_.fields(id));
    if (!f.previous.empty()) require_associative(op, f.before, f.previous, value);
    f.previous = value;
    f.before = f.running;
    f.running = apply(op, f.before, value);
    std::int64_t size = 1;
    for (; !f.blocks.empty() && f.blocks.back().first == size; size *= 2, f.blocks.pop_back())
      value = apply(op, f.blocks.back().second, value);
    f.blocks.emplace_back(size, value);
  }

  // An array whose size overflows is refused before any of its rows takes memory.
  void refuse_overflowing_shapes(Id loop) const {
    for (Id id = loop; id; id = g_[id].next) {
      bool known = g_.op(id) == Op::Collect;
      for (const Id extent : g_.shape(id)) known = known && extent < loop && scalars_[extent] >= 0;
      if (known) count(id);
    }
  }

  void parallel_loop(Id loop) {
    if (g_[loop].region == ir::root) refuse_overflowing_shapes(loop);
    const ir::Ids outputs = outputs_.of(loop);
    for (const Id output : outputs)
      if (g_.op(output) == Op::Collect) {
        arrays_[output] = fresh(0);
        if (g_.arity(output) == 2)
          arrays_[output].words->reserve(static_cast<std::size_t>(count(output)));
      }
    const auto each_fold = [&](const auto& action) {
      for (Id id = g_[loop].child; id; id = g_[id].next)
        if (g_.op(id) == Op::Fold) action(id, folds_[id], args(id, 1, g_.fields(id)));
    };
    each_fold([](Id, Folding& f, const Words& init) { f = {{}, init, {}, {}}; });
    for (Word& i = scalars_[loop] = 0; i < arg(loop); ++i) {
      execute(loop);
      for (const Id output : outputs)
        if (g_.op(output) == Op::Collect && (g_.arity(output) == 2 || arg(output, 2)))
          append(arrays_[output], loaded(g_.arg(output, 1)));
    }
    each_fold([&](Id id, Folding& f, const Words& init) {
      f.running = init;
      for (const auto& block : f.blocks) f.running = apply(g_.arg(id), f.running, block.second);
    });
  }

  void sequential_loop(Id loop) {
    const auto advance = [&](int from) {
      std::vector<std::pair<Word, Cells>> next;
      for (Id id = g_[loop].child; id; id = g_[id].next)
        if (g_.op(id) == Op::State) next.emplace_back(arg(id, from), cells(g_.arg(id, from)));
      std::size_t k = 0;
      for (Id id = g_[loop].child; id; id = g_[id].next)
        if (g_.op(id) == Op::State) std::tie(scalars_[id], arrays_[id]) = next[k++];
    };
    advance(0);
    for (Word& i = scalars_[loop] = 0; i < arg(loop) && (g_.arity(loop) == 1 || arg(loop, 1));
         ++i) {
      execute(loop);
      advance(1);
    }
  }

  void deliver(Id id, Result& result) {
    if (g_.rank(id) == 0) {
      result.shape[0] = scalars_[id];
      return;
    }
    for (int k = 0; k < g_.rank(id); ++k) result.shape[k] = scalars_[g_.extent(id, k)];
    ir::with_type(g_.type(id), [&]<class T>(T) {
      const std::int64_t n = count(id);
      T* const out =
          reinterpret_cast<T*>(result.buffer.reserve(static_cast<std::size_t>(n) * sizeof(T)));
      for (std::int64_t k = 0; k < n; ++k) out[k] = ir::from_word<T>(cells(id)[k]);
    });
  }

  const Graph g_;
  const ir::Failure* failures_;
  const Call& call_;
  const ir::Outputs outputs_;
  Words scalars_;
  std::vector<Cells> arrays_;
  std::vector<Folding> folds_;
  std::vector<std::vector<Cells>> opened_;
};

}  // namespace weft::run
