// Checks and times the programs of programs/gradients.hpp, and their gradients, on a GPU.

#include "problems/gradients.hpp"
#include "gpu/device.hpp"
#include "programs/gradients.hpp"

namespace bench {
namespace {

struct Objective {
  static Row measure(const auto& problem, const auto& program, const auto&... arguments) {
    double got = 0;
    return measure_gpu(expect(got, problem.value, problem.tolerance), 0,
                       [&] { got = program(arguments...); });
  }
};

struct Gradient {
  static Row measure(const auto& problem, const auto& program, const auto&... arguments) {
    const auto gradient = weft::grad(program);
    auto got = gradient(arguments...);
    const auto compare_all = [&](auto&... arrays) {
      std::size_t next = 0;
      return worst_of({compare_on_device(arrays, std::span<const double>(problem.gradients[next++]),
                                         problem.tolerance)...});
    };
    const Check check = [&] {
      if constexpr (requires { got.data(); })
        return compare_all(got);
      else
        return std::apply(compare_all, got);
    }();
    return measure_gpu(check, 0, [&] { gradient.into(got)(arguments...); });
  }
};

auto matrix(const auto& cells, Index rows) {
  return uploaded(cells, rows, std::ssize(cells) / rows);
}

template <class What>
Row lse(const Sizes& sizes) {
  const Lse problem(sizes);
  return What::measure(problem, programs::lse, uploaded(problem.x));
}

template <class What>
Row gmm(const Sizes& sizes) {
  const Gmm p(sizes);
  const std::tuple parameters(uploaded(p.alpha), matrix(p.mu, p.k), matrix(p.q, p.k),
                              matrix(p.lower, p.k));
  return What::measure(p, programs::gmm, parameters, matrix(p.x, p.n), Gmm::m, Gmm::gamma,
                       gmm_constant(p.n, p.d, p.k, Gmm::m, Gmm::gamma));
}

template <class What>
Row mlp(const Sizes& sizes) {
  const Mlp p(sizes);
  const std::tuple parameters(matrix(p.w1, p.features), uploaded(p.b1), matrix(p.w2, p.units),
                              uploaded(p.b2));
  return What::measure(p, programs::mlp, parameters, matrix(p.x, p.batch), uploaded(p.labels));
}

template <class What>
Row nbody_energy(const Sizes& sizes) {
  const NbodyEnergy problem(sizes);
  return What::measure(problem, programs::nbody_energy, matrix(problem.position, 3),
                       uploaded(problem.mass));
}

template <class What>
Row linrec_energy(const Sizes& sizes) {
  const LinrecEnergy problem(sizes);
  return What::measure(problem, programs::linrec_energy,
                       std::tuple(uploaded(problem.a), uploaded(problem.b)));
}

const Registration registration("weft_gpu", {{"lse.objective", lse<Objective>},
                                             {"lse.gradient", lse<Gradient>},
                                             {"gmm.objective", gmm<Objective>},
                                             {"gmm.gradient", gmm<Gradient>},
                                             {"mlp.objective", mlp<Objective>},
                                             {"mlp.gradient", mlp<Gradient>},
                                             {"nbody_energy.objective", nbody_energy<Objective>},
                                             {"nbody_energy.gradient", nbody_energy<Gradient>},
                                             {"linrec_grad.objective", linrec_energy<Objective>},
                                             {"linrec_grad.gradient", linrec_energy<Gradient>}});

}  // namespace
}  // namespace bench
