// One map whose function has NODES operations, none of which can be shared or folded.
#include <vector>
#include <weft/weft.hpp>

#ifndef NODES
#define NODES 8
#endif

constexpr auto chain = weft::fn([](auto xs, auto ys) {
  return weft::map(
      [](auto x, auto y) {
        for (int k = 0; k < NODES / 4; ++k) {
          x = x * y + x;
          y = weft::abs(y - x);
        }
        return y;
      },
      xs, ys);
});

weft::Array<float> run(const std::vector<float>& xs) { return chain(xs, xs); }
