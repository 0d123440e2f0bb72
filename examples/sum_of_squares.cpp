// The smallest program: a map and a reduction, which run as one pass with no temporary array.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

int main() {
  const std::vector<float> xs = example::random_numbers(1'000'000, -1.f, 1.f);

  const float total = weft::eval(weft::sum(weft::map([](auto x) { return x * x; }, xs)));
  std::cout << "The sum of " << xs.size() << " squares is " << total << '\n';

  double expected = 0;
  for (float x : xs) expected += x * x;
  example::check(total, expected, 1e-5);
}
