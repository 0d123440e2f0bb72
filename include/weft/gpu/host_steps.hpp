#pragma once

#include <weft/gpu/analysis/facts.hpp>
#include <weft/ir/rewriter.hpp>
#include <weft/ir/term.hpp>

// Cutting steps out of a plan at compile time, so that the CPU back end can compile each as a
// program of its own. runtime/program.hpp describes what they take and give.
namespace weft::gpu {

/// The steps that may have to run on the host: the outermost sequential loops, those further in
/// that hold no kernel and what makes their input, those under `cpu_function` or with a host call,
/// and if `anywhere` the outermost parallel loops and sorts too.
constexpr ir::Ids host_candidates(const Graph& g, bool anywhere) {
  ir::Ids steps;
  for (Id id = 1; id < g.size;) {
    const Op op = g.op(id);
    const bool outermost =
        (ir::is_loop(op) || op == Op::Sort) && ir::enclosing_loop(g, id) == ir::root;
    const bool sequential = is_sequential(g, id);
    const bool forced = (ir::is_loop(op) && g.has(id, ir::flag::on_host)) ||
                        feeds_sequential(g, id) || calls_host(g, id);
    if (sequential || forced || (outermost && (anywhere || op == Op::Loop))) steps.push(id);
    id = sequential || forced || op == Op::For || op == Op::Lambda ? g[id].end : id + 1;
  }
  return steps;
}

struct StepBorder {
  ir::Ids inputs;
  ir::Ids operators;  ///< Those outside that it applies, innermost first.
  ir::Ids outputs;

  constexpr StepBorder(const Graph& g, Id step) : outputs(totals_of(g, step)) {
    capture(g, step);
    for (Id id = step; id < g[step].end; ++id) {
      if (g.op(id) == Op::Set && g.arg(id) < step) outputs.push_new(g.arg(id));
      // An argument can be stored to, but not updated or swapped.
      for (const Id buffer : written_by(g, id))
        if (g.op(id) != Op::Store && buffer < step) outputs.push_new(buffer);
    }
  }

 private:
  constexpr void capture(const Graph& g, Id region) {
    for (const Id id : ir::captures(g, region)) {
      if (g.op(id) != Op::Lambda) {
        inputs.push_new(id);
      } else {
        capture(g, id);
        operators.push_new(id);
      }
    }
  }
};

class StepCutter final : ir::Rewriter {
 public:
  constexpr StepCutter(const Graph& source, ir::Builder& target)
      : Rewriter(source, target), counts_(source.size) {}

  constexpr void cut(Id step) {
    const StepBorder border(from, step);
    for (Id id = 1; id < from.size; ++id)
      if (from.op(id) == Op::Const) image[id] = copy(id);
    for (const Id id : border.inputs) image[id] = take(id, border.outputs.contains(id));
    for (const Id id : border.operators) image[id] = copy(id);
    image[step] = copy(step);
    ir::Ids results;
    for (const Id id : border.outputs) results.push(give(id));
    to.set_args(ir::root, results);
  }

 private:
  constexpr Id input(Type type, int word, int flags) {
    return to.make({Op::Input, type, word, flags}, {});
  }
  constexpr Id variable(Id start) { return to.make({Op::Variable, to.type(start)}, {start}); }
  constexpr Id get(Id of, int flags = 0) { return to.make({Op::Get, to.type(of), 0, flags}, {of}); }

  constexpr Id take(Id id, bool replaced) {
    const Type type = from.type(id);
    if (from.op(id) == Op::Variable) return variable(input(type, word_++, 0));
    if (!is_buffer(from.op(id))) return input(type, word_++, from[id].flags & ir::flag::size);
    const Id count = input(Type::I64, word_ + 1, ir::flag::size);
    const Id array = to.make({Op::Array, type, word_, 0, 1}, {count, to.index(1)});
    word_ += run::array_words(1);
    if (!replaced) return array;
    const Id own = to.make({Op::Alloc, type, 0, 0, 1}, {count});
    const Id i = to.open(Op::For, {count});
    to.make({Op::Store}, {own, i, to.make({Op::Load, type}, {array, i})});
    to.close();
    counts_[id] = variable(count);
    return own;
  }

  constexpr Id give(Id id) {
    if (from.op(id) == Op::Total) return copy(id);
    if (from.op(id) == Op::Variable) return get(image[id]);
    return to.make({Op::Result, from.type(id), 0, 0, 1},
                   {get(counts_[id], ir::flag::size), image[id]});
  }

  // A swap moves a buffer's number of elements along with it.
  constexpr Id rewrite(Id id) override {
    if (from.op(id) == Op::Alloc && !in_kernel(id))
      counts_[id] = variable(ir::product(to, images(from.shape(id))));
    if (from.op(id) == Op::Swap && !in_kernel(id)) {
      const Id counts[] = {counts_[from.arg(id)], counts_[from.arg(id, 1)]};
      const Id held[] = {get(counts[0]), get(counts[1])};
      for (const int k : {0, 1}) to.make({Op::Set}, {counts[k], held[1 - k]});
    }
    return copy(id);
  }
  constexpr bool in_kernel(Id id) const {
    while (id != ir::root && from.op(id) != Op::For && from.op(id) != Op::Lambda)
      id = from[id].region;
    return id != ir::root;
  }

  ir::Ids counts_;
  int word_ = 0;
};

consteval ir::Frozen<> cut_step(Graph plan, Id step) {
  ir::Frozen<> result{};
  ir::Builder builder;
  StepCutter(plan, builder).cut(step);
  freeze(builder, result);
  return result;
}

}  // namespace weft::gpu
