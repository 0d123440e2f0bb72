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
    await(op, fill("chunk - $0 + LANE", {place}), own, unseen(op), earlier);
    line("}");
    // The prefix is often there already, and then arrives while the block is busy.
    const Text last_group = fill("chunk - $0 - 1", {place});
    const Fields glimpse = unseen(op);
    line("if (LANE == 0 && chunk >= BLOCK) {");
    read_record(last_group, carried, glimpse);
    line("}");
    const Fields in_group = block_scan(op, earlier, place).total;

    const Fields prefix = declare(op, "prefix", start_values(fold));
    line("if (LANE == 0) {\nif (chunk >= BLOCK) {");
    await(op, last_group, carried, glimpse, prefix);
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
    await(op, "at", position, unseen(op), next);
    extend(op, own, next, fill("at == LANE * $0", {each}));
    line("}");
    return block_scan(op, own, fill("(int)(($0 + $1 - 1) / $1)", {chunks, each})).total;
  }

  /// Room in every chunk's record for a value.
  int reserve_record(Id op) { return std::exchange(record_words, record_words + words_of(op)); }

  /// Each word holds 32 bits of the value and a mark that it is there, so no fence is needed.
  void publish(Id op, const Text& chunk, int position, const Fields& value) {
    for (int k = 0; k < g.arity(op); ++k)
      for (int shift = 0; shift < 8 * ir::size_of(field_type(op, k)); shift += 32)
        line("$0 = (i64)1 << 32 | (u32)($1 >> $2);",
             {record(chunk, position++), to_word(field_type(op, k), value[k]), shift});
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

  int words_of(Id op) const {
    int words = 0;
    for (int k = 0; k < g.arity(op); ++k) words += ir::size_of(field_type(op, k)) == 8 ? 2 : 1;
    return words;
  }

  Fields unseen(Id op) {
    Fields words(words_of(op));
    for (Text& word : words) line("i64 $0 = 0;", {word = fresh("seen")});
    return words;
  }

  void read_record(const Text& chunk, int position, const Fields& words) {
    for (const Text& word : words) line("$0 = $1;", {word, record(chunk, position++)});
  }

  void await(Id op, const Text& chunk, int position, const Fields& words, const Fields& into) {
    Text missing;
    for (const Text& word : words) missing += (missing.empty() ? "" : " || ") + word + " == 0";
    line("while ($0) {", {missing});
    read_record(chunk, position, words);
    line("}");
    auto word = words.begin();
    for (int k = 0; k < g.arity(op); ++k) {
      Text bits = "(u64)(u32)" + *word++;
      if (ir::size_of(field_type(op, k)) == 8) bits += fill(" | (u64)$0 << 32", {*word++});
      line("$0 = $1;", {into[k], from_word(field_type(op, k), bits)});
    }
  }

  bool shuffles_ = false;
};

}  // namespace weft::gpu
