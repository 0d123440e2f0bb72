// A lambda may not assign to a Value from outside it.
// Expected: captured
#include <vector>
#include <weft/weft.hpp>

constexpr auto total = weft::fn([](auto xs) {
  auto sum = xs[0];
  auto shifted = weft::map(
      [&](auto x) {
#ifdef MISTAKE
        sum += x;
#endif
        return x + sum;
      },
      xs);
  return shifted + sum;
});

weft::Array<int> run(const std::vector<int>& xs) { return total(xs); }
