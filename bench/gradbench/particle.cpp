// Steering a charged particle to the origin, with forces that are derivatives too.

#include "gradbench/descent.hpp"
#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

// The square of where the particle crosses the axis, when one of the two charges is lowered.
template <class Mode>
constexpr Real miss(const Real& lowered) {
  constexpr double tick = 0.1;
  auto potential = [&](const Planar& at) {
    auto from = [&](const Planar& charge) {
      return weft::rsqrt(squared_norm(moved(at, -1, charge)));
    };
    return from({10, 10 - lowered}) + from({10, 0});
  };
  auto stays_above = [&](auto state) {
    return std::get<1>(moved(std::get<0>(state), tick, std::get<1>(state))) > 0;
  };
  auto step = [&](auto state) {
    auto [x, v] = state;
    return std::tuple(moved(x, tick, v), moved(v, -tick, Mode::gradient(potential, x)));
  };
  auto [x, v] = weft::loop_while(std::tuple(Planar{0, 8}, Planar{0.75, 0}), stays_above, step);
  const Real crossing = std::get<0>(moved(x, -std::get<1>(x) / std::get<1>(v), v));
  return crossing * crossing;
}

template <class Outer, class Inner>
constexpr auto steer = weft::fn([](auto start) {
  return std::get<0>(
      argmin<Outer>([](const Planar& w) { return miss<Inner>(std::get<0>(w)); }, {start, 0}));
});

template <class Outer, class Inner>
Json run(Evaluation& e) {
  return e.measure(steer<Outer, Inner>, e.input.at("w").get<double>());
}

const Module particle("particle", {{"rr", run<Reverse, Reverse>},
                                   {"rf", run<Reverse, Forward>},
                                   {"fr", run<Forward, Reverse>},
                                   {"ff", run<Forward, Forward>}});

}  // namespace
}  // namespace gradbench
