// Lengths that are known at compile time are compared then.
// Expected: sizes[ _]
#include <array>
#include <vector>
#include <weft/weft.hpp>

#ifdef MISTAKE
using Weights = std::array<float, 4>;
#else
using Weights = std::array<float, 3>;
#endif

constexpr auto weigh = weft::fn([](auto points, auto weights) {
  return weft::map([&](auto point) { return point * weights; }, points);
});

weft::Array<float, 2> run(const std::vector<std::array<float, 3>>& points, const Weights& weights) {
  return weigh(points, weights);
}
