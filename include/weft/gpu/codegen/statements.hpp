#pragma once

#include <utility>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/codegen/symbols.hpp>

namespace weft::gpu {

/// Writes nodes as sequential code, for one thread or for a block whose threads run it in step.
///
/// A check that fails does not jump, since other threads may be waiting at a barrier. It clears the
/// thread's `ok`, on which every later load, store, allocation and loop depends.
class Statements : protected Symbols {
 protected:
  /// The state of a Fold: its value before the current iteration, and with it.
  struct Folding {
    Fields before;
    Fields running;
  };

  Statements(const Facts& plan_facts, bool can_fail)
      : Symbols(plan_facts),
        fallible(can_fail),
        foldings(g.size),
        starts(g.size),
        staged(g.size),
        rooms(g.size),
        owners_(g.size) {
    if (fallible) prologue("bool ok = true;");
  }
  virtual ~Statements() = default;

  /// The address of a buffer that outlives the kernel.
  virtual Text outer_buffer(Id id) { return parameter({Parameter::Buffer, id}, type_of(id)); }
  virtual void parallel_loop(Id loop) { sequential_loop(loop); }
  virtual void update(Id id) { update_in_place(id); }

  void statements(Id first, Id stop = ir::none) {
    for (Id id = first; id != stop; id = g[id].next) statement(id);
  }

  void statement(Id id) {
    const auto field = static_cast<std::size_t>(g[id].imm);
    switch (g.op(id)) {
      case Op::Const:
      case Op::Lambda:
      case Op::Param: return;
      case Op::For: return parallel_loop(id);
      case Op::Loop: return sequential_loop(id);
      case Op::When:
        line("if ($0) {", {value(g.arg(id))});
        statements(g[id].child);
        return line("}");
      case Op::Fold: {
        const Folding& fold = foldings[id];
        assign(fold.before, fold.running);
        return apply(g.arg(id), fold.running, fold.before, folded_values(id));
      }
      case Op::Before: return define(id, foldings[g.arg(id)].before[field]);
      case Op::Running:
      case Op::Total: return define(id, foldings[g.arg(id)].running[field]);
      case Op::Check:
      case Op::Assert: return check(id);
      case Op::Alloc: return allocate(id);
      case Op::Swap: return swap(g.arg(id), g.arg(id, 1));
      case Op::Load: return define(id, or_zero(cell(g.arg(id), value(g.arg(id, 1)))));
      case Op::Store:
        return effect([&] {
          line("$0 = $1;", {staged[id].empty() ? cell(g.arg(id), value(g.arg(id, 1))) : staged[id],
                            value(g.arg(id, 2))});
        });
      case Op::Update:
        effect([&] { update(id); });
        if (in_step && g.arg(id) && facts.fallible(g.arg(id))) agree();
        return;
      case Op::Variable: return define(id, value(g.arg(id)), "");
      case Op::Get: return define(id, value(g.arg(id)));
      case Op::Set: return line("$0 = $1;", {value(g.arg(id)), value(g.arg(id, 1))});
      default: return define(id, arithmetic(id));
    }
  }

  void start_in_order(Id loop) {
    for (const Id fold : folds_of(g, loop))
      foldings[fold] = {declare(g.arg(fold), "before"),
                        declare(g.arg(fold), "total", start_values(fold))};
  }

  void sequential_loop(Id loop) {
    start_in_order(loop);
    names[loop] = fill("v$0", {loop});
    const Text going = g.arity(loop) > 1 ? " && " + value(g.arg(loop, 1)) : "";
    line("for ($4 $0 = 0; $0 < $1$2$3; ++$0) {",
         {names[loop], value(g.arg(loop)), going, fallible ? " && ok" : "", storage_of(loop)});
    statements(g[loop].child);
    line("}");
  }

  // Tuples and operators

  Fields start_values(Id fold) {
    return starts[fold].empty() ? values(g.args(fold, 1).slice(0, g.fields(fold))) : starts[fold];
  }
  Fields folded_values(Id fold) { return values(g.args(fold, 1 + g.fields(fold))); }
  Fields written_values(Id update) { return values(g.args(update, 2 + g.fields(update))); }
  Type field_type(Id op, int k) const { return g.type(g.arg(op, k)); }

  /// The neutral element of a monoid. Other operators get zeros, which must never be combined.
  Fields neutral(Id op) const {
    Fields found;
    for (int k = 0; k < g.arity(op); ++k) {
      const Type type = field_type(op, k);
      found.push_back(literal(
          type, ir::is_monoid_operator(g, op) ? ir::neutral(ir::monoid_of(g, op, k), type) : 0));
    }
    return found;
  }

  /// Variables for a value of the type that `op` combines.
  Fields declare(Id op, const char* role, Fields start = {}) {
    if (start.empty()) start = neutral(op);
    for (int k = 0; k < g.arity(op); ++k) {
      const Text name = fresh(role);
      line("$0 $1 = $2;", {type_name(field_type(op, k)), name, start[k]});
      start[k] = name;
    }
    return start;
  }

  void assign(const Fields& to, const Fields& from) {
    for (std::size_t k = 0; k < to.size(); ++k) line("$0 = $1;", {to[k], from[k]});
  }

  /// `to = op(left, right)`, where `to` may be either operand.
  void apply(Id op, const Fields& to, const Fields& left, const Fields& right) {
    const bool was_in_step = std::exchange(in_step, false);
    line("{");
    for (Id id = g[op].child; id; id = g[id].next)
      if (const auto k = static_cast<std::size_t>(g[id].imm); g.op(id) == Op::Param)
        define(id, k < left.size() ? left[k] : right[k - left.size()]);
    statements(g[op].child);
    assign(to, values(g.args(op)));
    line("}");
    in_step = was_in_step;
  }

  /// Extends `to` by `next`, unless it holds nothing yet.
  void extend(Id op, const Fields& to, const Fields& next, const Text& is_first) {
    line("if ($0) {", {is_first});
    assign(to, next);
    line("} else {");
    apply(op, to, to, next);
    line("}");
  }

  // Memory

  Text buffer(Id id) { return names[id].empty() ? outer_buffer(id) : names[id]; }
  Text cell(Id of, const Text& offset) {
    const Word gap = interleaving(g, of);
    return fill(gap == 1 ? "$0[$1]" : "$0[(u64)($1) / $2]", {buffer(of), offset, gap});
  }
  Text or_zero(const Text& expression) const {
    return fallible ? "ok ? " + expression + " : 0" : expression;
  }

  bool owned_by_thread(Id of) const { return owners_[of] == Owner::Thread; }
  const char* space_of(Id of) const {
    if (owners_[of] == Owner::Host || rooms[of] == 0) return "GLOBAL";
    return owners_[of] == Owner::Block ? "SHARED" : "";
  }

  /// Whether so much of a kind of memory is `left`. If it is, that is taken.
  static bool take(Word& left, Word bytes) {
    if (bytes > left) return false;
    left -= bytes;
    return true;
  }

  void update_in_place(Id id) {
    Fields cells;
    for (const Id target : written_by(g, id)) cells.push_back(cell(target, value(g.arg(id, 1))));
    if (g.arg(id))
      apply(g.arg(id), cells, cells, written_values(id));
    else
      assign(cells, written_values(id));
  }

  /// `amount` of work, or none if an earlier launch failed and so left buffers that mean nothing.
  Text unless_failed(const Text& amount) {
    if (!facts.can_fail) return amount;
    line("const i64 failed = $0;", {settled_word(status::failed_launch)});
    return fill("failed == 0 || failed == $0 ? $1 : 0", {parameter({Parameter::Launch}), amount});
  }

  // Blocks

  /// A word that the block's first thread computes for all of them.
  Text broadcast(const Text& word) {
    if (!std::exchange(has_mailbox_, true)) prologue("DECLARE_SHARED i64 mailbox;");
    const Text name = fresh("news");
    line(R"(BARRIER();
            if (LANE == 0) mailbox = $0;
            BARRIER();
            const i64 $1 = mailbox;)",
         {word, name});
    return name;
  }

  /// Gives the block one `ok` again, after its threads went separate ways.
  void agree() {
    if (has_checks) line("ok = $0;", {broadcast(status_word(status::failed_launch) + " == 0")});
  }

  const bool fallible;
  bool in_step = false;  ///< The whole block is running this code, on the same values.
  std::vector<Folding> foldings;
  std::vector<Fields> starts;  ///< For a Fold that does not start from its own values.
  Fields staged;               ///< For a Store that goes to shared memory first, its cell there.
  std::vector<Word> rooms;     ///< For an Alloc that need not be on the heap, its cells.
  Word shared_left = 0;
  Word private_left = 0;

 private:
  enum class Owner { Host, Block, Thread };

  template <class F>
  void effect(const F& write) {
    if (in_step) line("BARRIER();");
    if (in_step)
      line(fallible ? "if (ok && LANE == 0) {" : "if (LANE == 0) {");
    else if (fallible)
      line("if (ok) {");
    write();
    if (in_step || fallible) line("}");
    if (in_step) line("BARRIER();");
  }

  void check(Id id) {
    Fields shown;
    for (const Id each : shown_by(g, id)) shown.push_back(to_word(g.type(each), value(each)));
    fail_if("!" + value(g.arg(id)), id, shown);
    if (g.op(id) == Op::Check) define(id, value(g.arg(id, 1)));
  }

  void fail_if(const Text& condition, Id id, const Fields& shown) {
    has_checks = true;
    line(R"(if (ok && $0) {
              ok = false;
              if ($1 == 0 && atom_cmpxchg((GLOBAL u64*)&$1, (u64)0, (u64)$2) == 0) {
                $3 = $4;)",
         {condition, status_word(status::failed_launch), parameter({Parameter::Launch}),
          status_word(status::failed_node), id});
    for (int k = 0; k < std::ssize(shown); ++k)
      line("$0 = $1;", {status_word(status::shown + k), shown[k]});
    line("}\nFENCE();\n}");
  }

  // An Alloc keeps its memory from one iteration to the next, and takes more from the launch's heap
  // when it must. If the heap runs out, the host starts again with a larger one.
  void allocate(Id id) {
    if (owners_[id] == Owner::Host) {
      owners_[id] = in_step ? Owner::Block : Owner::Thread;
      names[id] = fill("scratch_$0", {id});
      const Word bytes = rooms[id] * ir::size_of(g.type(id));
      if (bytes == 0 || !take(in_step ? shared_left : private_left, bytes))
        rooms[id] = facts.fixed_size(id);
      if (rooms[id])
        prologue("$0__attribute__((aligned(16))) $1 $2[$3];",
                 {in_step ? "DECLARE_SHARED " : "", type_of(id), names[id], rooms[id]});
      else
        prologue("GLOBAL $0* $1 = 0;\ni64 $1_bytes = 0;", {type_of(id), names[id]});
    }
    if (rooms[id]) return;
    Text bytes = std::to_string(ir::size_of(g.type(id)));
    for (const Id extent : g.shape(id)) bytes += " * (u64)" + value(extent);
    line(R"({
              const i64 needed = (i64)($0 + 15) & -16;
              const bool grows = ok && needed > $1_bytes;
              if (grows) $1_bytes = needed > 2 * $1_bytes ? needed : 2 * $1_bytes;)",
         {bytes, names[id]});
    const Text claim = fill("grows ? $0 : 0", {board_add(board::heap_used, names[id] + "_bytes")});
    line("const i64 start = $0;", {in_step ? broadcast(claim) : claim});
    const Text end = fill("start + $0_bytes", {names[id]});
    fail_if(fill("grows && (u64)($0) > (u64)$1", {end, parameter({Parameter::HeapBytes})}), id,
            {end});
    line("if (grows) $0 = (GLOBAL $1*)($2 + start);\n}",
         {names[id], type_of(id), parameter({Parameter::Heap}, "u8")});
  }

  void swap(Id a, Id b) {
    line(R"({
              GLOBAL $0* const address = $1;
              const i64 bytes = $1_bytes;
              $1 = $2, $1_bytes = $2_bytes;
              $2 = address, $2_bytes = bytes;
            })",
         {type_of(a), names[a], names[b]});
  }

  std::vector<Owner> owners_;
  bool has_mailbox_ = false;
};

}  // namespace weft::gpu
