#pragma once

#include <weft/gpu/codegen/statements.hpp>

namespace weft::gpu {

/// Writes the kernel that brings the copies or the log of an accumulator into its buffers. It is
/// launched once for each step, with a thread for each of `count` entries.
class AccumulatorKernel final : Statements {
 public:
  /// How many copies one step makes into one.
  static constexpr int fan_in = 64;
  /// The step that writes the buffers.
  static constexpr Word last_step = 0;

  static Kernel write(const Facts& facts, const Accumulator& accumulator, int block) {
    AccumulatorKernel kernel(facts, accumulator.update);
    kernel.line("const i64 to_run = $0;",
                {kernel.unless_failed(kernel.parameter({Parameter::Count}))});
    kernel.line("for (i64 i = GROUP * BLOCK + LANE; i < to_run; i += GROUPS * BLOCK) {");
    if (accumulator.route == Route::Copies)
      kernel.combine_copies();
    else if (kernel.op_)
      kernel.merge_log();
    else
      kernel.keep_latest();
    kernel.line("}");
    return kernel.finish(block);
  }

 private:
  AccumulatorKernel(const Facts& plan_facts, Id first)
      : Statements(plan_facts,
                   plan_facts.g.arg(first) && plan_facts.fallible(plan_facts.g.arg(first))),
        update_(first),
        op_(g.arg(first)),
        step_(parameter({Parameter::Step})) {}

  Fields targets(const Text& offset) {
    Fields cells;
    for (const Id target : written_by(g, update_)) cells.push_back(cell(target, offset));
    return cells;
  }
  Fields logged(Parameter::Kind log, const Text& entry) {
    Fields found;
    for (int k = 0; k < g.fields(update_); ++k)
      found.push_back(fill(
          "$0[$1]", {parameter({log, update_, 1 + k}, type_of(g.arg(update_, 2 + k))), entry}));
    return found;
  }

  // The step is the distance between the copies that are left; it is negated when they are few
  // enough to go into the buffer.
  void combine_copies() {
    const Text copies = parameter({Parameter::Copies, update_}, type_of(g.arg(update_, 2)));
    line(R"(const i64 apart = ($0 < 0 ? -$0 : $0) * $1;
            const i64 first = i / $1 * apart * $2 + i % $1;)",
         {step_, parameter({Parameter::Cells, update_}), fan_in});
    const Fields total = declare(op_, "total");
    line("for (i64 at = first; at < first + apart * $0 && at < $1; at += apart) {",
         {fan_in, parameter({Parameter::Entries, update_})});
    apply(op_, total, total, {copies + "[at]"});
    line("}\nif ($0 < 0) {", {step_});
    apply(op_, targets("i"), targets("i"), total);
    line("} else {\n$0[first] = $1;\n}", {copies, total[0]});
  }

  // A scatter: the entries for a cell bid with their positions, then the highest one writes.
  void keep_latest() {
    line(R"(const i64 offset = $0[i];
            if (offset < 0) continue;
            if ($1 != $2) {
              if ($3[offset] < (u64)i) atom_max(&$3[offset], (u64)i);
            } else if ($3[offset] == (u64)i) {)",
         {parameter({Parameter::Log, update_}), step_, last_step,
          parameter({Parameter::Winners, update_}, "u64")});
    assign(targets("offset"), logged(Parameter::Log, "i"));
    line("}");
  }

  // A stable merge sort by offset, whose step is the length of the sorted runs. In a run, the first
  // entry for a cell holds the total of them all, so a bin of any size is folded as a tree.
  void merge_log() {
    const Text offsets = parameter({Parameter::Log, update_});
    line("const i64 offset = $0[i];", {offsets});
    const Fields total = declare(op_, "total", logged(Parameter::Log, "i"));
    line("if ($0 == $1) {\nif (offset >= 0 && (i == 0 || $2[i - 1] != offset)) {",
         {step_, last_step, offsets});
    apply(op_, targets("offset"), targets("offset"), total);
    line(R"(  }
              continue;
            }
            const i64 pair = i & -2 * $0;
            const bool left = i < pair + $0;
            const i64 other = left ? pair + $0 : pair;
            const i64 other_end = other + $0 < to_run ? other + $0 : to_run;
            i64 low = other;
            for (i64 high = other_end; low < high;) {
              const i64 middle = (low + high) / 2;
              if ($1[middle] < offset + !left) low = middle + 1;
              else high = middle;
            }
            if (left && offset >= 0 && low < other_end && $1[low] == offset &&
                (i == pair || $1[i - 1] != offset)) {)",
         {step_, offsets});
    apply(op_, total, total, logged(Parameter::Log, "low"));
    line("}\nconst i64 place = i + low - pair - $0;\n$1[place] = offset;",
         {step_, parameter({Parameter::NextLog, update_})});
    assign(logged(Parameter::NextLog, "place"), total);
  }

  Id update_;
  Id op_;
  Text step_;
};

}  // namespace weft::gpu
