// The same sum of squares in Weft. With FURTHER, four more small functions of different kinds.
#include <cstdio>
#include <vector>
#include <weft/weft.hpp>

constexpr auto sum_of_squares = weft::fn([](auto xs) { return weft::sum(xs * xs); });

int main(int count, char** /*arguments*/) {
  const std::vector<float> xs(1'000'000, static_cast<float>(count));
  std::printf("%f\n", sum_of_squares(xs));
#ifdef FURTHER
  constexpr auto axpy = weft::fn([](auto a, auto x, auto y) { return a * x + y; });
  constexpr auto range = weft::fn([](auto x) { return weft::maximum(x) - weft::minimum(x); });
  constexpr auto running = weft::fn([](auto x) { return weft::scan(weft::plus, 0, x); });
  constexpr auto clip = weft::fn([](auto x, auto top) { return weft::clamp(x, 0, top); });
  std::printf("%f %f %f %f\n", axpy(2.f, xs, xs)[0], range(xs), running(xs)[9], clip(xs, 1.f)[0]);
#endif
}
