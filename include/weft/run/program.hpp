#pragma once

#include <weft/passes/pipeline.hpp>

namespace weft::run {

/// Reports a mistake. The line shows in the compiler's message.
template <ir::Mistake mistake, int at_line>
auto report() {
  using enum ir::Mistake;
  static_assert(mistake != SizeConflict,
                "weft: two sizes that are known at compile time differ; see at_line, and give the "
                "arrays one size");
  static_assert(mistake != AssignedCapture,
                "weft: a lambda assigns to a captured value; return the new value, or use reduce "
                "or loop");
  static_assert(mistake != InitDoesNotFit,
                "weft: the start value does not fit the type that it shares with the elements; "
                "see at_line, and cast one of them");
  static_assert(mistake != CopyNeeded,
                "weft: in_place needs a copy, because the array is an argument or is used again "
                "later; remove in_place or the later use");
  static_assert(mistake != RaggedRows,
                "weft: the rows that flat_map joins may differ only in their first extent");
  static_assert(mistake != NoDerivative,
                "weft: an operation has no derivative; wrap it in custom_vjp or stop_gradient");
  static_assert(mistake != TooLarge,
                "weft: the program is too large to compile; split it into several functions");
}

template <class Graph, int Failures>
struct Trace {
  Graph graph;
  int failure_count;
  ir::Failure failures[Failures];
};

inline constexpr int most_failures = 1 << 13;
using LargestTrace = Trace<ir::Frozen<>, most_failures>;

template <class Source>
consteval LargestTrace trace() {
  LargestTrace result{};
  typename Source::Recorder recorder;
  recorder.set_args(ir::root, Source::record(recorder));
  if (recorder.failures.size() > most_failures) recorder.reject(ir::Mistake::TooLarge);
  freeze(recorder, result.graph);
  if (result.graph.mistake != ir::Mistake::None) return result;
  for (const ir::Failure& failure : recorder.failures)
    result.failures[result.failure_count++] = failure;
  return result;
}

/// Whether recording is a constant expression. Asking first spares the user the compiler's own
/// account of why not, which runs to a hundred lines.
template <class Source>
concept Traceable =
#ifdef WEFT_VERBOSE_ERRORS
    true;
#else
    requires { typename std::bool_constant<trace<Source>().failure_count >= 0>; };
#endif

template <int Nodes, int Operands, int Failures>
consteval auto shrink(const LargestTrace& big) {
  const auto graph = ir::shrink<Nodes, Operands>(big.graph);
  Trace<decltype(graph), Failures + 1> exact{graph, Failures, {}};
  for (int k = 0; k < Failures; ++k) exact.failures[k] = big.failures[k];
  return exact;
}

template <class Source>
constexpr auto exact_trace() {
  constexpr LargestTrace big = trace<Source>();
  return shrink<big.graph.size, big.graph.operand_count, big.failure_count>(big);
}

template <class Source>
inline constexpr auto traced = exact_trace<Source>();

template <class Source>
inline constexpr auto traced_graph = traced<Source>.graph;

/// All that is known about a program at compile time. `Source` records it on a `Source::Recorder`.
/// Each member is computed only if a target asks for it.
template <class Source>
struct Program {
  // A copy, because GCC 12 cannot name a reference member template through a dependent type.
  template <int Passes>
  static constexpr auto after =
      passes::after_passes<traced_graph<Source>, passes::pipeline, Passes>();

  /// The graph after that many passes, for use at run time. After all of them it is the plan.
  template <int Passes = passes::pass_count>
  static constexpr auto graph = after<Passes>;

  struct Failures {
    ir::Failure all[traced<Source>.failure_count + 1];
  };
  static constexpr Failures failures = [] {
    Failures copy{};
    for (int k = 0; k < traced<Source>.failure_count; ++k) copy.all[k] = traced<Source>.failures[k];
    return copy;
  }();
};

}  // namespace weft::run
