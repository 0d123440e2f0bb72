#pragma once

#include <weft/gpu/analysis/product.hpp>
#include <weft/gpu/codegen/statements.hpp>
#include <weft/gpu/codegen/variant.hpp>

namespace weft::gpu {

/// Writes the kernel for a Product. A block takes a tile of results and stages their operands in
/// shared memory, a slab of the reduction at a time. Each thread keeps a square of the results in
/// registers and folds each of them in order.
class TiledKernel final : Statements {
 public:
  /// The threads of a block stand in rows of this many.
  static constexpr int across = 16;
  static constexpr int slab = 16;
  static constexpr int padding = 4;

  static int tile_rows(const Variant& variant) { return variant.block / across * variant.square; }
  static int tile_columns(const Variant& variant) { return across * variant.square; }

  static Kernel write(const Facts& facts, const Nest& nest, const Product& product,
                      const Variant& variant) {
    return TiledKernel(facts, nest, product, variant).whole();
  }

 private:
  TiledKernel(const Facts& plan_facts, const Nest& nest, const Product& product,
              const Variant& variant)
      : Statements(plan_facts, false),
        nest_(nest),
        product_(product),
        variant_(variant),
        rows_(value(g.arg(product.rows))),
        columns_(value(g.arg(product.columns))) {}

  Kernel whole() {
    line("const i64 to_run = $0;", {unless_failed(parameter({Parameter::Count}))});
    line(R"(const i64 tiles_down = ($0 + $2 - 1) / $2, tiles_across = ($1 + $3 - 1) / $3;
            const int x = LANE % $4, y = LANE / $4;
            for (i64 tile = GROUP; tile < to_run; tile += GROUPS) {
              const i64 top = tile / tiles_across % tiles_down * $2;
              const i64 left = tile % tiles_across * $3;
              i64 batch = tile / tiles_across / tiles_down;)",
         {rows_, columns_, tile_rows(variant_), tile_columns(variant_), across});
    for (int k = nest_.perfect.size() - 3; k >= 0; --k) {
      const Text extent = value(g.arg(nest_.perfect[k]));
      define(nest_.perfect[k], "batch % " + extent);
      line("batch /= $0;", {extent});
    }
    start_folds();
    fold_slabs();
    open_results();
    line("if (row < $0 && column < $1) {", {rows_, columns_});
    statements(g[product_.inner].next);
    line("}\n}\n}");
    return finish(variant_.block);
  }

  // Results beyond the edge repeat the last one, so that only their stores need a guard.
  void open_results() {
    line(R"(UNROLL for (int r = 0; r < $0; ++r) UNROLL for (int c = 0; c < $0; ++c) {
              const int in_rows = y + r * (BLOCK / $1), in_columns = x + c * $1;
              const i64 row = top + in_rows, column = left + in_columns;)",
         {variant_.square, across});
    define(product_.rows, clamped("row", rows_));
    define(product_.columns, clamped("column", columns_));
    for (const Id loop : nest_.perfect) statements(g[loop].child, Nest::first_effort(g, loop));
  }
  static Text clamped(const Text& index, const Text& size) {
    return fill("($0 < $1 ? $0 : $1 - 1)", {index, size});
  }

  void start_folds() {
    const ir::Ids folds = folds_of(g, product_.inner);
    for (const Id fold : folds)
      for (int k = 0; k < g.fields(fold); ++k) {
        const Text totals = fresh("totals");
        line("$0 $1[$2][$2];", {type_name(field_type(g.arg(fold), k)), totals, variant_.square});
        foldings[fold].running.push_back(totals + "[r][c]");
      }
    open_results();
    for (const Id fold : folds) assign(foldings[fold].running, start_values(fold));
    line("}");
  }

  void fold_slabs() {
    const Text length = value(g.arg(product_.inner));
    line("for (i64 front = 0; front < $0; front += $1) {", {length, slab});
    for (const bool fetches : {true, false}) {
      if (!fetches) line("BARRIER();");
      for (const Id load : product_.row_loads)
        stage(load, product_.rows, "top", tile_rows(variant_), fetches);
      for (const Id load : product_.column_loads)
        stage(load, product_.columns, "left", tile_columns(variant_), fetches);
    }
    line(R"(BARRIER();
            const int depth = $0 - front < $1 ? (int)($0 - front) : $1;
            for (int k = 0; k < depth; ++k) {)",
         {length, slab});
    define(product_.inner, "front + k");
    open_results();
    for (Id id = g[product_.inner].child; id; id = g[id].next) {
      if (product_.row_loads.contains(id))
        define(id, staged_operand(id, "y", "r", variant_.block / across));
      else if (product_.column_loads.contains(id))
        define(id, staged_operand(id, "x", "c", across));
      else if (g.op(id) == Op::Fold)
        apply(g.arg(id), foldings[id].running, foldings[id].running, folded_values(id));
      else
        statement(id);
    }
    line("}\n}\n}");
  }

  // A thread's results are `threads` apart, so that stores coalesce; but in shared memory their
  // operands are side by side, so that one access reads several.
  int together() const { return std::min(variant_.square, 4); }
  Text staged_operand(Id load, const char* thread, const char* result, int threads) const {
    return fill("staged_$0[k][$2 / $3 * $3 * $4 + $1 * $3 + $2 % $3]",
                {load, thread, result, together(), threads});
  }

  // Neighbouring threads read along whichever axis is contiguous. Rows are padded, so that neither
  // way has them write to one bank.
  void stage(Id load, Id axis, const char* first, int width, bool fetches) {
    const Id offset = g.arg(load, 1);
    const int parts = (slab * width + variant_.block - 1) / variant_.block;
    if (fetches) {
      prologue("DECLARE_SHARED __attribute__((aligned(16))) $0 staged_$1[$2][$3];",
               {type_of(load), load, slab, width + padding});
      line("$0 fetched_$1[$2];", {type_of(load), load, parts});
    }
    line(R"(UNROLL for (int part = 0; part < $0; ++part) {
              const u32 at = part * BLOCK + LANE;
              const bool along_slab = $2 - $3 == 1;
              const int k = along_slab ? at / (8 * $1) * 8 + at % 8 : at / $1;
              const u32 slot = (along_slab ? at / 8 : at) % $1;)",
         {parts, width, evaluated(offset, axis, "0", "1"), evaluated(offset, axis, "0", "0")});
    if (!fetches)
      return line("if (at < $0) staged_$1[k][slot] = fetched_$1[part];\n}", {slab * width, load});
    // With no branch around them, all of a thread's loads are in flight at once.
    line("const int place = slot / ($0 * $1) * ($0 * $1) + slot % $0 * $1 + slot / $0 % $1;",
         {together(), width / variant_.square});
    line(
        "fetched_$0[part] = $1;\n}",
        {load, cell(g.arg(load), evaluated(offset, axis,
                                           clamped(fill("$0 + place", {first}), value(g.arg(axis))),
                                           clamped("front + k", value(g.arg(product_.inner)))))});
  }

  // Arithmetic on the indices as one expression, with `axis` at `index` and the reduction at
  // `depth`.
  Text evaluated(Id id, Id axis, const Text& index, const Text& depth) {
    if (id == axis || id == product_.inner) return fill("(i64)($0)", {id == axis ? index : depth});
    if (id < nest_.loop || g.op(id) == Op::For) return value(id);
    Fields operands;
    for (const Id operand : g.args(id)) operands.push_back(evaluated(operand, axis, index, depth));
    return fill("($0)($1)",
                {type_of(id), operation(g.op(id), g.type(id), g.type(g.arg(id)), operands)});
  }

  const Nest& nest_;
  const Product& product_;
  const Variant variant_;
  const Text rows_;
  const Text columns_;
};

}  // namespace weft::gpu
