// Needs each of weft::weft's dependencies: Hana for eval, SLEEF for exp and oneTBB for threads.

#include <weft/weft.hpp>

#include <vector>

int main() {
  const std::vector<float> zeros(1 << 20);
  const float total = weft::eval(weft::sum(weft::map([](auto x) { return weft::exp(x); }, zeros)));
  return total == static_cast<float>(zeros.size()) ? 0 : 1;
}
