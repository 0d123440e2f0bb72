#pragma once

#include <weft/gpu/codegen/atomics.hpp>
#include <weft/gpu/codegen/variant.hpp>

namespace weft::gpu {

/// Writes the kernel for a For and all that it holds. The iterations are cut into chunks, and a
/// block sweeps one chunk at a time.
class NestKernel final : Atomics {
 public:
  static Kernel write(const Facts& facts, const Nest& nest, const Variant& variant) {
    return NestKernel(facts, nest, variant).whole();
  }

 private:
  NestKernel(const Facts& plan_facts, const Nest& nest, const Variant& variant)
      : Atomics(plan_facts, nest.fallible),
        nest_(nest),
        variant_(variant),
        flattened_(nest.perfect.slice(0, variant.depth)) {
    block = variant.block;
    aligned = variant.aligned;
    shared_left = variant.shared_bytes;
    private_left = variant.private_bytes;
    for (const Id id : nest.indices.nodes) narrow[id] = variant.narrow;
    for (int k = 0; k < nest.shapes.size(); ++k)
      if (variant.shapes[k]) names[nest.shapes[k]] = literal(Type::I64, variant.shapes[k]);
    for (int k = 0; k < nest.temporaries.size(); ++k) rooms[nest.temporaries[k]] = variant.rooms[k];
  }

  Kernel whole() {
    line("const i64 to_run = $0;", {unless_failed(parameter({Parameter::Chunks}))});
    for (int k = 0; k < std::ssize(nest_.accumulators); ++k) open_accumulator(k);
    if (variant_.hot_bins) open_hot_bins(nest_.accumulators[0].update, variant_.hot_bins);
    if (variant_.sliced) resume_folds();
    if (nest_.scans) {
      line(variant_.one_chunk ? "for (bool once = true; once; once = false) {" : "for (;;) {");
      line("const i64 chunk = $0;\nif (chunk >= to_run) break;",
           {broadcast(board_add(board::tickets, 1))});
    } else {
      line("for (i64 chunk = GROUP; chunk < to_run; chunk += GROUPS) {");
    }
    line(R"(const i64 begin = $2 + chunk * $0;
            const i64 end = $2 + $1 - begin < $0 ? $2 + $1 : begin + $0;)",
         {parameter({Parameter::ChunkSize}), parameter({Parameter::Count}), slice_start()});
    sweep({nest_.loop, "begin", "end", variant_.items.count, variant_.items.run, variant_.together,
           true});
    const std::vector<std::pair<Id, int>> reductions = deliver_chunk();
    line("}");
    for (int k = 0; k < std::ssize(nest_.accumulators); ++k)
      if (is_binned(k)) close_bins(nest_.accumulators[k].update);
    if (variant_.hot_bins) close_hot_bins(nest_.accumulators[0].update, variant_.hot_bins);
    if (!reductions.empty()) finish_reductions(reductions);
    return finish(variant_.block, record_words);
  }

  Text slice_start() { return variant_.sliced ? parameter({Parameter::First}) : "0"; }

  // Totals

  Text carried(Parameter::Kind which, Id fold, int field) {
    return fill("$0[$1]", {parameter({which, fold}), field});
  }

  void resume_folds() {
    for (const Id fold : nest_.folds) {
      starts[fold] = declare(g.arg(fold), "start", start_values(fold));
      for (int k = 0; k < g.fields(fold); ++k)
        line("if ($0 > 0) $1 = $2;",
             {slice_start(), starts[fold][k],
              from_word(field_type(g.arg(fold), k), carried(Parameter::Carry, fold, k))});
    }
  }

  // Gives each reduction with the place of its partial results.
  std::vector<std::pair<Id, int>> deliver_chunk() {
    std::vector<std::pair<Id, int>> reductions;
    for (const Id fold : nest_.folds) {
      if (facts[fold].scanned) {
        line("if (LANE == 0 && chunk == to_run - 1) {");
        store_totals(fold, foldings[fold].running);
      } else {
        reductions.emplace_back(fold, reserve_record(g.arg(fold)));
        line("if (LANE == 0) {");
        publish(g.arg(fold), "chunk", reductions.back().second, foldings[fold].running);
      }
      line("}");
    }
    return reductions;
  }

  // The block that finishes last folds all the chunks' results.
  void finish_reductions(const std::vector<std::pair<Id, int>>& reductions) {
    line("const i64 to_fold = $0 == GROUPS - 1 ? to_run : 0;",
         {broadcast(board_add(board::finished, 1))});
    for (const auto& [fold, position] : reductions) {
      const Fields total = gather_records(g.arg(fold), position, "to_fold");
      line("if (LANE == 0 && to_fold > 0) {");
      apply(g.arg(fold), total, start_values(fold), total);
      store_totals(fold, total);
      line("}");
    }
  }

  void store_totals(Id fold, const Fields& total) {
    for (int k = 0; variant_.sliced && k < g.fields(fold); ++k)
      line("$0 = $1;",
           {carried(Parameter::NextCarry, fold, k), to_word(field_type(g.arg(fold), k), total[k])});
    for (const Id id : totals_of(g, nest_.loop))
      if (g.arg(id) == fold)
        line("$0 = $1;", {status_word(facts[id].slot), to_word(g.type(id), total[g[id].imm])});
  }

  // Loops

  void enter_iteration(const Text& position) override {
    line(variant_.listed ? "const i64 iteration = $1[$0];" : "const i64 iteration = $0;",
         {position, variant_.listed ? parameter({Parameter::Rows}) : ""});
    Text rest = "iteration";
    for (int k = variant_.depth - 1; k > 0; --k) {
      const Text quotient = fresh("rest");
      const Text extent = fill("(($0 + $1) / $2)",
                               {value(g.arg(flattened_[k])), items_along(k) - 1, items_along(k)});
      line("const i64 $0 = (i64)(($3)$1 / ($3)$2);",
           {quotient, rest, extent, variant_.narrow ? "u32" : "u64"});
      define(flattened_[k], fill("$0 - $1 * $2", {rest, quotient, extent}));
      rest = quotient;
    }
    define(nest_.loop, rest);
    for (const Accumulator& each : nest_.accumulators)
      if (each.route == Route::Logged)
        line("i64 entry_$0 = (iteration - $2) * $1;",
             {each.update, parameter({Parameter::Entries, each.update}), slice_start()});
  }

  int items_along(int axis) const { return axis == variant_.depth - 1 ? variant_.row_items : 1; }

  void step(Id id) override {
    const bool defers = variant_.defers && g[id].region == flattened_.back();
    if (defers && id == Nest::first_effort(g, g[id].region)) defer_if_long();
    statement(id);
    if (defers && !g[id].next) line("}");
  }

  void defer_if_long() {
    Text is_long;
    for (const Id length : nest_.row_lengths(g, flattened_.back()))
      is_long += fill("$0$1 > $2", {is_long.empty() ? "" : " || ", value(length),
                                    parameter({Parameter::LongestRow})});
    line(R"(if ($0) {
              if ($1 && $2) $3[$4] = iteration;
            } else {)",
         {is_long, fallible ? "ok" : "true", in_step ? "LANE == 0" : "true",
          parameter({Parameter::Deferred}), board_add(board::deferred, 1)});
  }

  void parallel_loop(Id loop) override {
    if (variant_.row_items > 1 && loop == flattened_.back())
      own_items(loop, fill("$0 * $1", {value(loop), variant_.row_items}), variant_.row_items);
    else if (flattened_.contains(loop))
      for (Id id = g[loop].child; id; id = g[id].next) step(id);
    else if (variant_.given && loop == Nest::first_effort(g, flattened_.back()))
      take_given_sum(loop);
    else if (in_step && can_share(g, loop))
      shared_loop(loop);
    else if (reads_own_row(loop))
      row_loop(loop);
    else
      sequential_loop(loop);
  }

  void take_given_sum(Id loop) {
    start_in_order(loop);
    const Id fold = folds_of(g, loop)[0];
    const Fields& total = foldings[fold].running;
    apply(
        g.arg(fold), total, total,
        {parameter({Parameter::Given}, "const " + type_of(g.arg(fold, 2)), true) + "[iteration]"});
  }

  // Such accesses cannot coalesce, so they had better be wide.
  bool reads_own_row(Id loop) const {
    return !in_step && is_straight(g, loop) && !g.has(loop, ir::flag::serial) &&
           g.arg(loop) < nest_.loop && g.op(g.arg(loop)) != Op::Const &&
           has_own_lines(loop, flattened_.back());
  }

  void row_loop(Id loop) {
    start_in_order(loop);
    const Text at = fresh("at");
    const int run = run_length(g, loop);
    line("for (i64 $0 = 0; $0 < $1$2; $0 += $3) {",
         {at, value(g.arg(loop)), fallible ? " && ok" : "", run});
    own_items(loop, at, run);
    line("}");
  }

  void shared_loop(Id loop) {
    const Text length = fresh("length");
    const bool writes = reaches(g, loop, [&](Id id) { return !written_by(g, id).empty(); });
    line("const i64 $0 = $1;", {length, or_zero(value(g.arg(loop)))});
    if (writes) line("BARRIER();");
    const ir::Ids folds = folds_of(g, loop);
    const int items = is_straight(g, loop) ? variant_.inner_items : 1;
    const bool ordered =
        std::any_of(folds.begin(), folds.end(), [&](Id fold) { return is_ordered(facts, fold); });
    sweep({loop, "0", length, items, ordered ? items : std::min(items, run_length(g, loop))});
    if (writes) line("BARRIER();");
    for (const Id fold : folds)
      if (!facts[fold].scanned)
        prepend(g.arg(fold), start_values(fold), foldings[fold].running, length + " == 0");
    if (facts.fallible(loop)) agree();
  }

  // Memory

  Text outer_buffer(Id id) override {
    const bool written = nest_.writes.contains(id);
    return parameter({Parameter::Buffer, id}, (written ? "" : "const ") + type_of(id),
                     !variant_.aliased && !written);
  }

  bool is_binned(int accumulator) const {
    return accumulator < 32 && (variant_.binned >> accumulator & 1) != 0;
  }

  void open_accumulator(int k) {
    const auto [update, route] = nest_.accumulators[k];
    if (is_binned(k)) open_bins(update, variant_.bins);
    if (route != Route::Copies) return;
    const Text type = type_of(g.arg(update, 2));
    line(R"(GLOBAL $0* const copy_$1 = $2 + ($3) * $4;
            for (i64 at = $5; at < $4; at += $6) copy_$1[at] = $7;
            BARRIER();)",
         {type, update, parameter({Parameter::Copies, update}, type),
          variant_.together ? "GROUP" : "GROUP * BLOCK + LANE",
          parameter({Parameter::Cells, update}), variant_.together ? "LANE" : "0",
          variant_.together ? "BLOCK" : "1", neutral(g.arg(update))[0]});
  }

  void update(Id id) override {
    const Id op = g.arg(id);
    const Id target = g.arg(id, 2);
    const Text offset = value(g.arg(id, 1));
    const Fields x = written_values(id);
    const int k = nest_.accumulator_of(g, id);
    if (k < 0) {
      if (in_step || owned_by_thread(target)) return update_in_place(id);
      return atomic(op, space_of(target), cell(target, offset), x[0]);
    }
    const auto [first, route] = nest_.accumulators[k];
    if (route == Route::Logged) return log(first, offset, x);
    if (is_binned(k)) return atomic(op, "SHARED", bin(first, offset), x[0]);
    if (k == 0 && variant_.hot_bins) return update_hot_bin(first, variant_.hot_bins, offset, x[0]);
    if (route == Route::Atomic) return atomic(op, "GLOBAL", cell(target, offset), x[0]);
    const Text own = fill("copy_$0[$1]", {first, offset});
    if (variant_.together)
      atomic(op, "GLOBAL", own, x[0]);
    else
      apply(op, {own}, {own}, x);
  }

  void log(Id first, const Text& offset, const Fields& x) {
    for (int k = 0; k < g.fields(first); ++k)
      line("$0[entry_$1] = $2;",
           {parameter({Parameter::Log, first, 1 + k}, type_of(g.arg(first, 2 + k))), first, x[k]});
    line("$0[entry_$1++] = $2;", {parameter({Parameter::Log, first}), first, offset});
    // Clearing only the cells that are written keeps a small scatter into a large array cheap.
    if (!g.arg(first)) line("$0[$1] = 0;", {parameter({Parameter::Winners, first}, "u64"), offset});
  }

  const Nest& nest_;
  const Variant variant_;
  const ir::Ids flattened_;
};

}  // namespace weft::gpu
