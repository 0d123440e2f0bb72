#pragma once

#include <weft/gpu/codegen/scalars.hpp>

namespace weft::gpu {

/// Something that the host passes to a kernel. `id` and `field` tell several of a kind apart.
struct Parameter {
  enum Kind {
    // Words
    Scalar,     ///< The value of a node.
    Count,      ///< Iterations, or entries.
    Chunks,     ///< How many pieces they are cut into...
    ChunkSize,  ///< ...and how large.
    First,      ///< Where they start, in a slice.
    Launch,     ///< This launch's number in the call.
    HeapBytes,
    LongestRow,  ///< Longer ones go to Deferred.
    Cells,       ///< The size of an accumulator.
    Entries,     ///< The room that one iteration has in a log.
    Step,        ///< Which of its passes a kernel is to make.
    // Addresses
    Buffer,
    Status,
    Board,  ///< Zeroed words through which blocks talk.
    Heap,
    Rows,  ///< The iterations to run, if not all.
    Deferred,
    Copies,
    Log,  ///< Offsets for field 0, then the values of each field.
    NextLog,
    Winners,
    Carry,  ///< What the folds held after the last slice.
    NextCarry,
    Given,  ///< The sums of a Product.
  };

  Kind kind;
  Id id = ir::none;
  int field = 0;

  bool is_address() const { return kind >= Buffer; }
  bool operator==(const Parameter&) const = default;
};

/// The first words of a Board. A record for each chunk follows.
namespace board {
inline constexpr int tickets = 0;
inline constexpr int finished = 1;
inline constexpr int heap_used = 2;
inline constexpr int deferred = 3;
inline constexpr int records = 4;
}  // namespace board

struct Kernel {
  Text source;
  std::vector<Parameter> parameters;
  int block = 0;
  int record_words = 0;  ///< On the Board, for each chunk.
  bool can_fail = false;
};

/// The text of a kernel, and the names in it. Whatever is used without being defined becomes a
/// parameter, so nothing has to work out beforehand what a kernel captures.
class Symbols {
 protected:
  explicit Symbols(const Facts& plan_facts)
      : facts(plan_facts), g(plan_facts.g), names(g.size), narrow(g.size), declared_(g.size) {}

  void line(std::string_view pattern, std::initializer_list<Piece> pieces = {}) {
    body_ += fill(pattern, pieces) + '\n';
  }
  /// The same, at the top of the kernel.
  void prologue(std::string_view pattern, std::initializer_list<Piece> pieces = {}) {
    prologue_ += fill(pattern, pieces) + '\n';
  }
  Text fresh(const char* role) { return fill("$0_$1", {role, ++counter_}); }
  Text type_of(Id id) const { return type_name(g.type(id)); }
  Text storage_of(Id id) const { return narrow[id] ? "i32" : type_of(id); }

  /// `type` is that of the elements, for an address.
  Text parameter(const Parameter& wanted, const Text& type = "i64", bool exclusive = false) {
    static constexpr const char* kinds[] = {
        "word",       "count",       "chunks",  "chunk_size", "slice",        "launch",
        "heap_bytes", "longest_row", "cells",   "entries",    "pass",         "buffer",
        "status",     "board",       "heap",    "rows",       "deferred",     "copies",
        "log",        "next_log",    "winners", "carried",    "next_carried", "given"};
    const Text name = wanted.id ? fill("$0_$1_$2", {kinds[wanted.kind], wanted.id, wanted.field})
                                : kinds[wanted.kind];
    if (std::find(parameters_.begin(), parameters_.end(), wanted) != parameters_.end()) return name;
    parameters_.push_back(wanted);
    if (!signature_.empty()) signature_ += ",\n";
    signature_ += wanted.is_address() ? fill("BUFFER(GLOBAL $0*$1, $2)",
                                             {type, exclusive ? " __restrict__" : "", name})
                                      : "i64 " + name;
    if (wanted.is_address()) prologue("LOCATE($0)", {name});
    if (wanted.kind == Parameter::Buffer && aligned) prologue("ASSUME_ALIGNED($0)", {name});
    return name;
  }
  Text status_word(int position) {
    return fill("$0[$1]", {parameter({Parameter::Status}, "volatile i64"), position});
  }
  /// A word that an earlier launch wrote. Unlike the others it may be cached, so that not every
  /// warp queues for it.
  Text settled_word(int position) {
    return fill("((GLOBAL const i64*)$0)[$1]",
                {parameter({Parameter::Status}, "volatile i64"), position});
  }
  Text board_word(const Piece& position) {
    return fill("$0[$1]", {parameter({Parameter::Board}, "volatile i64"), position});
  }
  /// Adds to a word of the Board, and gives what it held.
  Text board_add(int position, const Piece& amount) {
    return fill("(i64)atom_add((GLOBAL u64*)&$0, (u64)($1))", {board_word(position), amount});
  }

  Text value(Id id) {
    if (g.op(id) == Op::Const) return literal(g.type(id), g[id].imm);
    if (!names[id].empty()) return narrow[id] ? "(i64)" + names[id] : names[id];
    const Text captured = !facts[id].resident
                              ? from_word(g.type(id), parameter({Parameter::Scalar, id}))
                          : g.op(id) == Op::Total ? resident_total(id)
                                                  : arithmetic(id);
    prologue("const $0 v$1 = $2;", {storage_of(id), id, captured});
    names[id] = fill("v$0", {id});
    return value(id);
  }
  Fields values(const ir::Ids& ids) {
    Fields found;
    for (const Id id : ids) found.push_back(value(id));
    return found;
  }
  Text arithmetic(Id id) {
    const Op op = g.op(id);
    if (narrow[id] && op != Op::Select) {
      const Text x = "(i32)" + value(g.arg(id));
      const Text y = "(i32)" + value(g.arg(id, 1));
      // These cannot overflow, and knowing so lets the compiler move constants into addresses.
      if (op == Op::Add || op == Op::Sub || op == Op::Mul)
        return fill("$0 $1 $2", {x, op == Op::Add ? "+" : op == Op::Sub ? "-" : "*", y});
      return operation(op, Type::I32, Type::I32, {x, y});
    }
    return operation(op, g.type(id), g.type(g.arg(id)), values(g.args(id)));
  }

  void define(Id id, const Text& expression, const char* qualifier = "const ") {
    if (declared_[id]) return line("$0 = $1;", {names[id], expression});
    names[id] = fill("v$0", {id});
    line("$0$1 $2 = $3;", {qualifier, storage_of(id), names[id], expression});
  }
  /// Makes a node an array with a place for each of a thread's items, of which `item` picks one.
  void declare_items(Id id, int items, const Text& item) {
    if (declared_[id]) return;
    declared_[id] = true;
    names[id] = fill("v$0[$1]", {id, item});
    line("$0 v$1[$2];", {storage_of(id), id, items});
  }

  Kernel finish(int block, int record_words = 0) const {
    return {indented(fill("#define BLOCK $0\nKERNEL($1) {\n$2$3}",
                          {block, signature_, prologue_, body_})),
            parameters_, block, record_words, has_checks};
  }

  const Facts& facts;
  const Graph& g;
  Fields names;
  std::vector<bool> narrow;  ///< The 64-bit values that are kept in 32 bits.
  bool aligned = false;
  bool has_checks = false;  ///< So far.

 private:
  // It is listed as a parameter too, so that the host knows to have it in place.
  Text resident_total(Id id) {
    parameter({Parameter::Scalar, id});
    return from_word(g.type(id), settled_word(facts[id].slot));
  }

  Text signature_;
  Text prologue_;
  Text body_;
  std::vector<Parameter> parameters_;
  std::vector<bool> declared_;
  int counter_ = 0;
};

}  // namespace weft::gpu
