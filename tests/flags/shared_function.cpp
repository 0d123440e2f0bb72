// Built twice, with different flags, into one program.
#include <vector>
#include <weft/weft.hpp>

// A named type, so that both files instantiate the same templates.
struct RunningTotal {
  constexpr auto operator()(auto xs) const { return weft::scan(weft::plus, 0, xs * xs); }
};

bool CALLER(int n) {
  const weft::Array<int> totals = weft::fn(RunningTotal{})(std::vector<int>(n, 3));
  for (int i = 0; i < n; ++i)
    if (totals[i] != 9 * (i + 1)) return false;
  return true;
}
