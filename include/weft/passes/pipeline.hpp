#pragma once

#include <weft/ad/differentiate.hpp>
#include <weft/ir/frozen.hpp>
#include <weft/passes/bufferise.hpp>
#include <weft/passes/expand_sorts.hpp>
#include <weft/passes/factor_sums.hpp>
#include <weft/passes/guard.hpp>
#include <weft/passes/inline_maps.hpp>
#include <weft/passes/lower_filters.hpp>
#include <weft/passes/merge_loops.hpp>
#include <weft/passes/reduce_writes.hpp>

namespace weft::passes {

struct Pass {
  const char* name;
  void (*run)(const Graph&, Builder&);
  bool (*applies)(const Graph&);  ///< Users' builds pay for every pass that runs.
  bool repeats = false;           ///< It runs for as long as it applies.
};

constexpr bool always(const Graph& /*graph*/) { return true; }

/// From a traced graph to a plan. Every pass also simplifies and drops dead code.
inline constexpr Pass pipeline[] = {
    // First, because it fixes the program's meaning.
    {"guard", guard, always},
    // Views go first, so that adjoints are written straight to the arrays behind them.
    {"inline_cheap_maps", inline_cheap_maps, ad::has_derivatives},
    {"differentiate", ad::differentiate, ad::has_derivatives, true},
    // The first of these frees the adjoints that are plain maps, so that the third stores fewer.
    {"collect_writes", collect_writes, has_adjoint_writes},
    {"inline_cheap_maps", inline_cheap_maps, has_reducible_writes},
    {"reduce_writes", reduce_writes, has_reducible_writes, true},
    {"collect_writes", collect_writes, has_adjoint_writes},
    {"expand_sorts", expand_sorts, has_nested_sorts},
    {"lower_filters", lower_filters, has_filters},
    {"inline_maps", inline_maps, has_several_loops},
    {"factor_sums", factor_sums, has_double_sums},
    {"merge_loops", merge_loops, has_several_loops},
    // Merging outer loops brings their inner ones together.
    {"inline_maps", inline_maps, has_inner_siblings},
    {"merge_loops", merge_loops, has_inner_siblings},
    {"bufferise", bufferise, always},
};
/// The reference interpreter starts after this many.
inline constexpr int defining_passes = 3;
inline constexpr int pass_count = sizeof pipeline / sizeof pipeline[0];

/// Runs one pass as a constant expression of its own.
consteval Frozen<> run_frozen(const Pass& pass, Graph graph) {
  Frozen<> result{};
  Builder builder;
  pass.run(graph, builder);
  freeze(builder, result);
  return result;
}

template <const auto& before, const auto& passes, int K>
constexpr auto run_pass() {
  constexpr Frozen<> big = run_frozen(passes[K], before.graph());
  return shrink<big.size, big.operand_count>(big);
}

template <const auto& before, const auto& passes, int K>
inline constexpr auto after_pass = run_pass<before, passes, K>();

/// The graph that passes K up to `Last` make of `graph`. It stops at a mistake.
template <const auto& graph, const auto& passes, int Last, int K = 0>
constexpr const auto& after_passes() {
  if constexpr (K == Last || graph.mistake != Mistake::None)
    return graph;
  else if constexpr (!passes[K].applies(graph.graph()))
    return after_passes<graph, passes, Last, K + 1>();
  else
    return after_passes<after_pass<graph, passes, K>, passes, Last,
                        passes[K].repeats ? K : K + 1>();
}

}  // namespace weft::passes
