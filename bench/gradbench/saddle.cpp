// A saddle point, found by one descent inside another.

#include "gradbench/descent.hpp"
#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

template <class Outer, class Inner>
constexpr auto saddle_point = weft::fn([](auto both) {
  const Planar start{both[0], both[1]};
  auto height = [](const Planar& x, const Planar& y) { return squared_norm(x) - squared_norm(y); };
  auto peak = [&](const Planar& x) {
    return argmin<Inner>([&](const Planar& y) { return -height(x, y); }, start);
  };
  const Planar x = argmin<Outer>([&](const Planar& at) { return height(at, peak(at)); }, start);
  const Planar y = peak(x);
  return weft::array(std::get<0>(x), std::get<1>(x), std::get<0>(y), std::get<1>(y));
});

template <class Outer, class Inner>
Json run(Evaluation& e) {
  return flat(
      e.measure(saddle_point<Outer, Inner>, e.input.at("start").get<std::array<double, 2>>()));
}

const Module saddle("saddle", {{"rr", run<Reverse, Reverse>},
                               {"rf", run<Reverse, Forward>},
                               {"fr", run<Forward, Reverse>},
                               {"ff", run<Forward, Forward>}});

}  // namespace
}  // namespace gradbench
