// Counts people by decade of age, and hides any group of fewer than k people (k-anonymity).
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr int decades = 12;

constexpr auto publishable_counts = weft::fn([](auto ages, auto k) {
  auto counts = weft::reduce_by_index(weft::replicate(decades, 0), weft::plus, ages / 10, 1);
  return weft::select(counts >= k, counts, 0);
});

int main() {
  constexpr int k = 5;
  auto ages = example::random_numbers(100'000, 0, 99);
  ages.insert(ages.end(), {101, 104, 113});  // Few enough to be recognised.

  const weft::Array<int> counts = publishable_counts(ages, k);
  for (int decade = 0; decade < decades; ++decade) {
    std::cout << 10 * decade << " to " << 10 * decade + 9 << ": ";
    if (counts(decade) > 0) {
      std::cout << counts(decade) << '\n';
    } else {
      std::cout << "fewer than " << k << '\n';
    }
  }

  std::vector<int> expected(decades);
  for (int age : ages) ++expected[age / 10];
  for (int& count : expected) count = count >= k ? count : 0;
  example::check(counts, expected);
}
