#pragma once

#include <weft/gpu/codegen/sweeps.hpp>

namespace weft::gpu {

/// Writes updates that other threads may be making to the same cell.
class Atomics : public Sweeps {
 protected:
  using Sweeps::Sweeps;

  /// `target = op(target, x)`, for an operator of one field that commutes.
  void atomic(Id op, const char* space, const Text& target, const Text& x) {
    const Type type = field_type(op, 0);
    const Op kind = ir::is_monoid_operator(g, op) ? ir::monoid_of(g, op) : Op::Mul;
    const auto native = [&](Type as) {
      line("atom_$0(($1 $2*)&$3, ($2)$4);", {ir::info(kind).name, space, type_name(as), target, x});
    };
    if (ir::is_integer(type) && ir::size_of(type) >= 4 && kind != Op::Mul)
      return native(kind == Op::Min || kind == Op::Max ? type : bits_of(type));
    if (!ir::is_float(type) || kind != Op::Add) return compare_and_swap(op, space, target, x);
    line("#ifdef FLOAT_ATOMICS");
    native(type);
    line("#else");
    compare_and_swap(op, space, target, x);
    line("#endif");
  }

  /// Bins in shared memory for the Updates of a monoid. Few bins are repeated, so that threads
  /// which hit the same one seldom meet.
  void open_bins(Id update, int capacity) {
    const Id op = g.arg(update);
    prologue("DECLARE_SHARED __attribute__((aligned(8))) $0 bins_$1[$2];",
             {type_name(field_type(op, 0)), update, capacity});
    line(R"(int repeats_$0 = 1;
            while (repeats_$0 < 32 && 2 * repeats_$0 * $1 <= $2) repeats_$0 *= 2;
            for (int at = LANE; at < repeats_$0 * $1; at += BLOCK) bins_$0[at] = $3;
            BARRIER();)",
         {update, parameter({Parameter::Cells, update}), capacity, neutral(op)[0]});
  }

  static Text bin(Id update, const Text& offset) {
    return fill("bins_$0[(int)$1 * repeats_$0 + (LANE & (repeats_$0 - 1))]", {update, offset});
  }

  void close_bins(Id update) {
    const Id op = g.arg(update);
    const Type type = field_type(op, 0);
    line("BARRIER();\nfor (int at = LANE; at < $0; at += BLOCK) {",
         {parameter({Parameter::Cells, update})});
    const Fields total = declare(op, "total");
    line("for (int k = 0; k < repeats_$0; ++k) {", {update});
    apply(op, total, total,
          {fill("bins_$0[at * repeats_$0 + ((k + LANE) & (repeats_$0 - 1))]", {update})});
    line("}\nif ($0 != $1) {", {to_word(type, total[0]), to_word(type, neutral(op)[0])});
    atomic(op, "GLOBAL", cell(g.arg(update, 2), "at"), total[0]);
    line("}\n}");
  }

  /// Of bins too many for shared memory, a block keeps those that it meets first: these include any
  /// that are hit so often that the whole device would queue for them.
  void open_hot_bins(Id update, int slots) {
    const Id op = g.arg(update);
    prologue(
        "DECLARE_SHARED u32 hot_tags[$0];\nDECLARE_SHARED __attribute__((aligned(8))) $1 "
        "hot_bins[$0];",
        {slots, type_name(field_type(op, 0))});
    line(
        "for (int at = LANE; at < $0; at += BLOCK) hot_tags[at] = 0, hot_bins[at] = "
        "$1;\nBARRIER();",
        {slots, neutral(op)[0]});
  }

  void update_hot_bin(Id update, int slots, const Text& offset, const Text& x) {
    line(R"({
              const u32 tag = (u32)$0 + 1, slot = (tag * 2654435761u >> 16) % $1;
              u32 owner = PEEK(&hot_tags[slot]);
              if (owner == 0) owner = atom_cmpxchg(&hot_tags[slot], 0u, tag);
              if (owner == 0 || owner == tag) {)",
         {offset, slots});
    atomic(g.arg(update), "SHARED", "hot_bins[slot]", x);
    line("} else {");
    atomic(g.arg(update), "GLOBAL", cell(g.arg(update, 2), offset), x);
    line("}\n}");
  }

  void close_hot_bins(Id update, int slots) {
    line("BARRIER();\nfor (int at = LANE; at < $0; at += BLOCK) if (hot_tags[at] != 0) {", {slots});
    atomic(g.arg(update), "GLOBAL", cell(g.arg(update, 2), "hot_tags[at] - 1"), "hot_bins[at]");
    line("}");
  }

 private:
  // A narrow cell is changed through the 32-bit word that holds it.
  void compare_and_swap(Id op, const char* space, const Text& target, const Text& x) {
    const Type type = field_type(op, 0);
    const Text word = ir::size_of(type) == 8 ? "u64" : "u32";
    const Text lead = ir::size_of(type) >= 4 ? "0" : fill("(int)((size_t)&$0 % 4)", {target});
    line(R"({
              const int lead = $3;
              $0 $1* const word = ($0 $1*)(($0 u8*)&$2 - lead);
              for ($1 seen = *(volatile $0 $1*)word;;) {)",
         {space, word, target, lead});
    const Fields next = declare(op, "next", {from_word(type, "seen >> 8 * lead")});
    apply(op, next, next, {x});
    line(R"(    const $0 change = ($0)($1)($2 ^ (seen >> 8 * lead)) << 8 * lead;
                const $0 expected = seen;
                if (change != 0) seen = atom_cmpxchg(word, expected, expected ^ change);
                if (seen == expected) break;
              }
            })",
         {word, type_name(bits_of(type)), to_word(type, next[0])});
  }
};

}  // namespace weft::gpu
