// Runs a generated program on seeded arguments, and keeps what it gives in a form that compares.
#pragma once

#include <optional>

#include "compiler/generator.hpp"
#include "support/data.hpp"

namespace fuzz {

using support::Index, support::Longs;

struct Arguments {
  Longs first, second, matrix;
  Longs frame;

  Arguments(Index n, Index rows, Index columns)
      : first(support::random_integers<Index>(n, -9, 9, 1)),
        second(support::random_integers<Index>(2 * rows, -2, 20, 2)),
        matrix(support::random_integers<Index>(rows * columns, -3, 3, 3)),
        frame{n % 5, address(first),  n,    1,       address(second), rows,
              2,     address(matrix), rows, columns, columns,         1} {}

  static Index address(const Longs& values) { return reinterpret_cast<Index>(values.data()); }
};

// The shape and the elements of each result, end to end; nothing if `run` raises an error.
std::optional<Longs> outcome(const ir::Graph& graph, const Arguments& arguments, auto run) {
  weft::run::Result results[2];
  try {
    run(weft::run::Call{arguments.frame.data(), results, {}});
  } catch (const weft::Error&) {
    return std::nullopt;
  }
  Longs all;
  for (int k = 0; k < graph.arity(ir::root); ++k) {
    const int rank = graph.rank(graph.arg(ir::root, k));
    all.insert(all.end(), results[k].shape, results[k].shape + std::max(rank, 1));
    if (rank == 0) continue;
    const auto* const cells = reinterpret_cast<const Index*>(results[k].buffer.data());
    all.insert(all.end(), cells, cells + weft::memory::checked_count(results[k].shape, rank));
  }
  return all;
}

inline std::optional<Longs> interpreted(const ir::Graph& graph, const ir::Failure* failures,
                                        const Arguments& arguments) {
  return outcome(graph, arguments, [&](const weft::run::Call& call) {
    weft::run::Interpreter<>(graph, failures, call).run();
  });
}

}  // namespace fuzz
