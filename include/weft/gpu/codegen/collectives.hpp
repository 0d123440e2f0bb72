#pragma once

#include <utility>
#include <weft/gpu/codegen/statements.hpp>
#include <weft/gpu/tuning.hpp>

namespace weft::gpu {

/// Writes the steps in which threads combine their values. Operands stay in order and no neutral
/// element is needed: the threads that hold a value are always the first `lanes` of the block.
class Collectives : public Statements {
 protected:
  using Statements::Statements;

  struct Scanned {
    Fields before;  ///< What the earlier threads hold. The first thread has nothing here.
    Fields total;   ///< The same in every thread.
  };

  /// Scans each warp by shuffles, then folds the warps' totals. It spoils `own`.
  Scanned block_scan(Id op, const Fields& own, const Text& lanes, bool with_prefixes = false) {
    if (!std::exchange(shuffles_, true)) prologue("DECLARE_SHUFFLES");
    const Scanned result{declare(op, "before"), declare(op, "total")};
    const auto shuffle = [&](const char* distance) {
      for (int k = 0; k < g.arity(op); ++k)
        line("SHUFFLE_UP($1, $0, $2, $3);",
             {result.before[k], type_name(field_type(op, k)), own[k], distance});
    };
    line("UNROLL for (int distance = 1; distance < 32; distance *= 2) {");
    shuffle("distance");
    line("if (LANE % 32 >= distance && LANE < $0) {", {lanes});
    apply(op, own, result.before, own);
    line("}\n}");
    if (with_prefixes) shuffle("1");

    Fields warps;
    for (int k = 0; k < g.arity(op); ++k) {
      warps.push_back(fresh("warps"));
      prologue("DECLARE_SHARED $0 $1[BLOCK / 32];", {type_name(field_type(op, k)), warps[k]});
    }
    line("BARRIER();\nif (LANE % 32 == 31 ? LANE < $0 : LANE == $0 - 1) {", {lanes});
    assign(subscripted(warps, "LANE / 32"), own);
    line("}\nBARRIER();");
    assign(result.total, subscripted(warps, "0"));
    line("for (int warp = 1; warp * 32 < $0; ++warp) {", {lanes});
    if (with_prefixes) {
      line("if (warp == LANE / 32 && LANE < $0) {", {lanes});
      prepend(op, result.total, result.before, "LANE % 32 == 0");
      line("}");
    }
    apply(op, result.total, result.total, subscripted(warps, "warp"));
    line("}");
    return result;
  }

  /// What comes before a chunk of a scan, given the chunk's own total: one pass, by looking back.
  ///
  /// Chunks form groups of BLOCK. Each publishes its total, then every thread fetches that of one
  /// earlier chunk in the group, and the group's last chunk publishes the prefix of the next. So
  /// the grouping, and with it the bits, never depends on timing. Chunks are taken by ticket, so
  /// those that are waited for are already running.
  Fields look_back(Id fold, const Fields& total) {
    const Id op = g.arg(fold);
    const int own = reserve_record(op);
    const int carried = reserve_record(op);
    const Text place = fresh("place");
    line("const int $0 = (int)(chunk % BLOCK);\nif (LANE == 0) {", {place});
    publish(op, "chunk", own, total);
    line("}");
    const Fields earlier = declare(op, "earlier");
    line("if (LANE < $0) {", {place});
    await(op, fill("chunk - $0 + LANE", {place}), own, earlier);
    line("}");
    const Fields in_group = block_scan(op, earlier, place).total;

    const Fields prefix = declare(op, "prefix", start_values(fold));
    line("if (LANE == 0) {\nif (chunk >= BLOCK) {");
    await(op, fill("chunk - $0 - 1", {place}), carried, prefix);
    line("}\nif ($0 > 0) {", {place});
    apply(op, prefix, prefix, in_group);
    line("}\nif ($0 == BLOCK - 1) {", {place});
    const Fields next = declare(op, "next");
    apply(op, next, prefix, total);
    publish(op, "chunk", carried, next);
    line("}\n}");
    for (int k = 0; k < g.arity(op); ++k) {
      const Type type = field_type(op, k);
      line("$0 = $1;", {prefix[k], from_word(type, broadcast(to_word(type, prefix[k])))});
    }
    return prefix;
  }

  /// Folds what the first `chunks` chunks published at `position`.
  Fields gather_records(Id op, int position, const Text& chunks) {
    const Fields own = declare(op, "own");
    const Text each = fresh("each");
    line(R"(const i64 $0 = $1 / BLOCK + 1;
            for (i64 at = LANE * $0; at < (LANE + 1) * $0 && at < $1; ++at) {)",
         {each, chunks});
    const Fields next = declare(op, "next");
    await(op, "at", position, next);
    extend(op, own, next, fill("at == LANE * $0", {each}));
    line("}");
    return block_scan(op, own, fill("(int)(($0 + $1 - 1) / $1)", {chunks, each})).total;
  }

  /// Room in every chunk's record for a flag and a value.
  int reserve_record(Id op) { return std::exchange(record_words, record_words + 1 + g.arity(op)); }

  void publish(Id op, const Text& chunk, int position, const Fields& value) {
    for (int k = 0; k < g.arity(op); ++k)
      line("$0 = $1;", {record(chunk, position + 1 + k), to_word(field_type(op, k), value[k])});
    line("FENCE();\n$0 = 1;", {record(chunk, position)});
  }

  /// Puts `head` in front of `tail`, which may hold nothing yet.
  void prepend(Id op, const Fields& head, const Fields& tail, const Text& is_empty) {
    line("if ($0) {", {is_empty});
    assign(tail, head);
    line("} else {");
    apply(op, tail, head, tail);
    line("}");
  }

  static Fields subscripted(Fields arrays, const Text& at) {
    for (Text& array : arrays) array += '[' + at + ']';
    return arrays;
  }

  int record_words = 0;

 private:
  // The same word of neighbouring chunks is adjacent, so that looking back coalesces.
  Text record(const Text& chunk, int position) {
    return board_word(fill("$0 + $1 * $2 + $3",
                           {board::records, position, parameter({Parameter::Chunks}), chunk}));
  }

  void await(Id op, const Text& chunk, int position, const Fields& into) {
    line("while ($0 == 0) {}\nFENCE();", {record(chunk, position)});
    for (int k = 0; k < g.arity(op); ++k)
      line("$0 = $1;", {into[k], from_word(field_type(op, k), record(chunk, position + 1 + k))});
  }

  bool shuffles_ = false;
};

}  // namespace weft::gpu
