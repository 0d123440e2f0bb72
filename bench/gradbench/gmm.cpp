// The log-posterior of a Gaussian mixture.

#include "gradbench/tool.hpp"
#include "programs/gradients.hpp"

namespace gradbench {
namespace {

auto run(Evaluation& e, const auto& program) {
  const Json& in = e.input;
  const std::tuple parameters(array<1>(in.at("alpha")), array<2>(in.at("mu")), array<2>(in.at("q")),
                              array<2>(in.at("l")));
  const double m = in.at("m"), gamma = in.at("gamma");
  return e.measure(program, parameters, array<2>(in.at("x")), m, gamma,
                   bench::gmm_constant(in.at("n"), in.at("d"), in.at("k"), m, gamma));
}

Json objective(Evaluation& e) { return run(e, bench::programs::gmm); }

Json jacobian(Evaluation& e) {
  const auto [alpha, mu, q, lower] = run(e, weft::grad(bench::programs::gmm));
  return {{"alpha", flat(alpha)}, {"mu", rows(mu)}, {"q", rows(q)}, {"l", rows(lower)}};
}

const Module gmm("gmm", {{"objective", objective}, {"jacobian", jacobian}});

}  // namespace
}  // namespace gradbench
