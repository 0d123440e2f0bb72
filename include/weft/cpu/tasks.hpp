#pragma once

#include <weft/cpu/costs.hpp>

namespace weft::cpu {

/// The last layer of lowering: functions. The program is one, and each parallel loop in it launches
/// another, which threads may run a range at a time. So does a parallel loop in a task that is not
/// using the lanes, which is how one long row among many short ones gets every thread.
class Lowering final : public Costs {
 public:
  using Costs::Costs;

  constexpr void run(const Task& task) {
    if (task.loop == root) return program();
    const FrameLayout frame(g, task.loop);
    int at = frame.first_capture();
    for (const Id id : frame.captured) {
      if (is_buffer(g, id))
        adopt(id, input(at), input(at + 1));
      else
        bind(id, {input(at, g.type(id))});
      at += is_buffer(g, id) ? 2 : 1;
    }
    owner = input(word::owner);
    owners = input(word::owners);
    switch (task.role) {
      case Task::Role::Choose: return choose(task.loop);
      case Task::Role::JoinScans: return join(frame, frame.scans, word::totals);
      case Task::Role::JoinFolds:
        return join(frame, frame.reductions, word::totals + frame.scanned);
      default: return range(task, frame);
    }
  }

 private:
  constexpr Term input(int word, Type type = Type::I64) {
    return {b, b.make({Op::Input, type, word}, {})};
  }

  constexpr Ids totals_at(Id fold, int word) {
    Ids totals = g.args(g.arg(fold));
    for (Id& field : totals) field = input(word++, g.type(field));
    return totals;
  }

  constexpr void put_all(const Ids& made, int first_word) {
    for (const Id field : made) effect(Code::Put, {field}, first_word++);
  }

  constexpr void program() {
    // The last step of the program that uses each buffer.
    Ids last_use(g.size);
    for (Id step = g[root].child; step; step = g.nodes[step].next)
      for (Id id = step; id < g.nodes[step].end; ++id)
        for (int k = 0; k < g.nodes[id].count; ++k)
          last_use[g.operands[g.nodes[id].first + k]] = g.op(step) == Op::Lambda ? g.size : step;
    Ids held;
    for (Id step = g[root].child; step; step = g.nodes[step].next) {
      if (g.op(step) == Op::Alloc || g.op(step) == Op::Loop)
        for (Id& done : held)
          if (done && last_use[done] < step)
            effect(Code::Release, {}, buffer(std::exchange(done, none)).slot);
      lower(step);
      if (g.op(step) == Op::Alloc && g[step].imm == 0) held.push(step);
      if (g.op(step) == Op::Result) last_use[g.arg(step)] = g.size;
    }
    for (int k = 0; k < g.arity(root); ++k) {
      const Id result = g.arg(root, k);
      if (g.rank(result) == 0) effect(Code::Shape, {value(result)}, k);
      for (int axis = 0; axis < g.rank(result); ++axis)
        effect(Code::Shape, {value(g.extent(result, axis))}, k | axis << 16);
      if (g.rank(result) > 0) effect(Code::Yield, {}, buffer(g.arg(result)).slot | k << 16);
    }
  }

  constexpr void join(const FrameLayout& frame, const Ids& folds, int word) {
    Ids joined;
    for (const Id fold : folds) {
      const int left = word + joined.size();
      joined.append(call(g.arg(fold), totals_at(fold, left) +
                                          totals_at(fold, left + frame.scanned + frame.folded)));
    }
    put_all(joined, word);
  }

  constexpr void range(const Task& task, const FrameLayout& frame) {
    const Id loop = task.loop;
    const bool totals_only = task.role == Task::Role::Summary;
    if (totals_only) summarised = loop;
    Ids folds = frame.scans;
    if (totals_only)
      wanted = summary_nodes(g, loop);
    else
      folds.append(frame.reductions);

    int word = word::totals;
    for (const Id fold : folds) {
      const bool scan = frame.scans.contains(fold);
      start_fold(fold, totals_at(fold, word),
                 scan ? b.truth(!totals_only) : input(word::carried, Type::Bool).id);
      word += g.fields(fold);
    }
    const Term begin = input(word::begin);
    const Term end = input(word::end);
    cut = {split_of(loop, task.mode), input(word::partials), input(word::parts),
           input(word::finishing, Type::Bool)};
    if (task.mode == Mode::Flat) {
      ahead = index(tuning::prefetch_distance);
      run_in_lanes({loop, only_inner_map(g, loop)}, begin, end,
                   Interior(g, loop, false).has_edges() ? Bodies::Both : Bodies::Confirmed);
    } else if (task.mode == Mode::Lanes) {
      if (!totals_only && machine.tuned) ahead = select(misses_bins(loop), 0, input(word::ahead));
      if (cut.loop)
        run_parts_in_lanes(loop, begin, end);
      else
        run_in_lanes({loop, loop}, begin, end,
                     machine.tuned && !is_spare(loop) ? Bodies::Both : Bodies::Masked);
    } else if (task.mode == Mode::Tiled) {
      run_in_tiles(loop, only_inner_map(g, loop), begin, end);
    } else {
      if (machine.tuned) open_windows(loop);
      bind(loop, {begin + Term(b, b.open(Op::Loop, {end - begin}))});
      lower_children(loop);
      b.close();
    }
    Ids totals;
    for (const Id fold : folds) totals.append(get_all(accumulator(fold).variables));
    put_all(totals, word::totals);
  }

  constexpr bool runs_inline(Id loop) const {
    return outermost_for(g, loop) != loop && !holds_loop(g, loop) &&
           Variance(g, loop).allows_lanes();
  }

  // A large program cannot afford to tune the functions that only very long rows reach.
  constexpr bool is_spare(Id loop) const {
    return g.size > tuning::large_program && runs_inline(loop);
  }

  // Until it is finishing, the range is of parts, and each has all of the loop.
  constexpr void run_parts_in_lanes(Id loop, Term begin, Term end) {
    const Term finishing(b, cut.finishing);
    const Term k(b, b.open(Op::Loop, {select(finishing, 1, end - begin)}));
    enter_part(select(finishing, 0, begin + k));
    run_in_lanes({loop, loop}, select(finishing, begin, 0),
                 select(finishing, end, term(g.arg(loop))), Bodies::Both);
    b.close();
  }

  // Whether the loop updates more than a core's cache holds. Prefetching would then only take the
  // place of those misses.
  constexpr Term misses_bins(Id loop) {
    Term large(b, b.truth(false));
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if (g.op(id) == Op::Update && g.arg(id, 2) < loop)
        large = large | (Term(b, buffer(g.arg(id, 2)).length) > tuning::cached_bins);
    return large;
  }

  // The start value is combined once, so all ranges but the first begin with nothing.
  constexpr void start_fold(Id fold, Ids start, Id carried) {
    Id started = none;
    if (is_monoid_operator(g, g.arg(fold))) {
      const Ids nothing = neutrals(g.arg(fold));
      for (int k = 0; k < start.size(); ++k) start[k] = select(b, carried, start[k], nothing[k]);
    } else if (!b.is_const(carried, 1)) {
      started = variable(carried, false);
    }
    accumulators.push({fold, variables(start, false), started});
  }

  constexpr void lower_parallel(Id loop) override {
    const FrameLayout frame(g, loop);
    for (const Id fold : frame.scans + frame.reductions)
      start_fold(fold, fold_inits(fold), b.truth(true));
    const Term n = term(g.arg(loop));
    // A call would cost a row that is not long a large part of its time.
    const bool inlines = runs_inline(loop);
    Term brief = inlines ? n < (has_window(loop) ? tuning::window / 2 : tuning::shortest_task)
                         : Term(b, b.truth(false));
    Bodies bodies = machine.tuned ? Bodies::Both : Bodies::Masked;
    if (const Interior guesses(g, loop, false); inlines && machine.tuned && !guesses.has_edges()) {
      brief = brief & confirm(guesses, loop, index(0), ir::max(n - 1, 0));
      bodies = Bodies::Confirmed;
    }
    when(brief, [&] {
      move_windows(loop);
      ahead = ir::max(n, tuning::prefetch_distance);
      run_in_lanes({loop, loop}, index(0), n, bodies);
      ahead = none;
    });
    when(!brief, [&] { call_task(loop, frame); });
  }

  constexpr void call_task(Id loop, const FrameLayout& frame) {
    pass(word::owner, owner);
    pass(word::owners, owners);
    Ids totals;
    for (const Id fold : frame.scans + frame.reductions) totals.append(accumulator(fold).variables);
    for (int k = 0; k < totals.size(); ++k) pass(word::totals + k, get(totals[k]));
    int at = frame.first_capture();
    scratch_words = at > scratch_words ? at : scratch_words;
    for (const Id id : frame.captured) {
      if (is_buffer(g, id)) pass(at++, current(buffer(id).address));
      pass(at++, is_buffer(g, id) ? current(buffer(id).length) : term(id));
    }
    effect(Code::Call, {}, loop);
    for (int k = 0; k < totals.size(); ++k)
      set(totals[k],
          instruction(Op::Impure, Code::Back, b.type(totals[k]), false, {}, word::totals + k));
  }

  constexpr void copy(Id outermost, Id store) {
    const Interior guesses(g, outermost, true);
    const int bytes = size_of(g.type(g.arg(store)));
    Ids loops;
    for (Id loop = g[store].region; loop >= outermost; loop = g[loop].region) loops.push(loop);
    Ids addresses;
    Ids strides;
    for (const Id access : {store, g.arg(store, 2)}) {
      const auto offset = [&](Id moved) {
        return affine_value(guesses, g.arg(access, 1),
                            [&](Id loop) { return index(loop == moved ? 1 : 0); });
      };
      addresses.push(Term(b, buffer(g.arg(access)).address) + offset(none) * bytes);
      for (const Id loop : loops) strides.push(offset(loop) - offset(none));
    }
    for (Id& loop : loops) loop = value(g.arg(loop));
    pass_all(addresses + Ids{b.index(loops.size())} + loops + strides);
    effect(Code::Copy, {b.constant(integer_type(bytes, false), 0)});
  }

  constexpr void choose(Id loop) {
    if (const Id store = copying_store(g, loop)) return copy(loop, store);
    const List<Version> choices = versions(loop);
    // The next row of a nest, or else just a little way on.
    const Term n = term(g.arg(loop));
    const Term row = outermost_for(g, loop) == loop
                         ? index(0)
                         : select(n <= tuning::longest_prefetched_row, n, 0);
    effect(Code::Put, {index(0)}, word::begin);
    put_all({index(1), ir::max(row, tuning::prefetch_distance)}, word::carried);
    Term open(b, b.truth(true));
    for (int k = 0; k < choices.size(); ++k) {
      Term best = choices[k].usable ? open & Term(b, choices[k].usable) : open;
      for (const Version& other : choices.drop(k + 1))
        if (choices[k].mode != Mode::Flat) best = best & (weighed(choices[k]) <= weighed(other));
      when(best, [&] { launch(loop, choices[k]); });
      open = open & !best;
    }
  }

  constexpr void launch(Id loop, const Version& version) {
    Term count = term(g.arg(loop));
    // Too little work for two threads is a costly thing to guess wrong.
    const bool guessed = outermost_for(g, loop) == loop && has_unknown_trips(loop);
    const Term work = Term(b, version.cost) * count.to(Type::F64) * (guessed ? tuning::doubt : 1);
    Term granule = index(1);
    if (version.mode == Mode::Tiled) {
      const Id columns = only_inner_map(g, loop);
      const int width = unrolling(g, machine, loop, columns).packs * machine.lanes;
      count = divide_up(count, tile_height(columns)) * divide_up(term(g.arg(columns)), width);
    } else if (version.mode == Mode::Flat) {
      count = count * term(g.arg(only_inner_map(g, loop)));
      granule = index(256);
    } else if (version.mode == Mode::Lanes) {
      const int block = unrolling(g, machine, loop, loop).packs * machine.lanes;
      granule = holds_loop(g, loop) ? select(count >= 4 * block, index(block), machine.lanes)
                                    : index(256);
    }
    const auto run = [&](Term tasks, Term their_work, Term their_granule) {
      effect(Code::Put, {tasks}, word::end);
      put_all({their_work, their_granule}, word::work);
      effect(Code::Launch, {}, static_cast<int>(version.mode));
    };
    const Id sum = split_of(loop, version.mode);
    if (!sum) return run(count, work, granule);

    const Term rows = term(g.arg(loop));
    const Term columns =
        version.mode == Mode::Tiled ? term(g.arg(only_inner_map(g, loop))) : index(1);
    const Term parts_wanted = term(g.arg(sum)) / part_length(version.mode, rows, columns);
    const Term part_count = select(parts_wanted > 1, parts_wanted, 0);
    put_all({index(0), part_count, b.truth(false)}, word::partials);
    when(part_count > 0, [&] {
      int fields = 0;
      for (const Id fold : members(g, sum, Op::Fold)) fields += g.fields(fold);
      effect(Code::Put, {reserve(slots++, Type::I64, {part_count * fields, rows, columns})},
             word::partials);
      run(version.mode == Mode::Tiled ? count * part_count : part_count, work, index(1));
    });
    effect(Code::Put, {b.truth(true)}, word::finishing);
    const Term share = (part_count * 4 + 1).to(Type::F64) / (term(g.arg(sum)) + 1).to(Type::F64);
    run(count, select(part_count > 0, work * share, work), granule);
  }

  // Long enough that the parts' sums take little memory beside the operands.
  constexpr Term part_length(Mode mode, Term rows, Term columns) {
    const Term least = mode == Mode::Tiled ? ir::min(rows, columns) * 4 : rows * 2;
    return ir::min(ir::max(least, tuning::shortest_part), tuning::longest_panel / 2);
  }
};

}  // namespace weft::cpu
