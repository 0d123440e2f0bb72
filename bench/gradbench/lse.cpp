// Log-sum-exp.

#include "gradbench/tool.hpp"
#include "programs/gradients.hpp"

namespace gradbench {
namespace {

auto run(Evaluation& e, const auto& program) {
  return e.measure(program, array<1>(e.input.at("x")));
}

Json primal(Evaluation& e) { return run(e, bench::programs::lse); }
Json gradient(Evaluation& e) { return flat(run(e, weft::grad(bench::programs::lse))); }

const Module lse("lse", {{"primal", primal}, {"gradient", gradient}});

}  // namespace
}  // namespace gradbench
