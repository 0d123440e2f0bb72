// A sparse matrix in compressed rows (CSR) times a vector. The rows differ widely in length, and
// the program need not care.
#include <iostream>
#include <numeric>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr auto multiply = weft::fn([](auto offsets, auto columns, auto values, auto x) {
  auto rows = weft::segments(offsets, values * weft::gather(x, columns));
  return weft::map([](auto row) { return weft::sum(row); }, rows);
});

int main() {
  constexpr int n = 50'000;
  auto row_lengths = example::random_numbers(n, 0, 8);
  row_lengths[n / 2] = n;
  std::vector<int> offsets(n + 1);
  std::partial_sum(row_lengths.begin(), row_lengths.end(), offsets.begin() + 1);
  const auto columns = example::random_numbers(offsets.back(), 0, n - 1);
  const auto values = example::random_numbers(offsets.back(), -1.0, 1.0);
  const auto x = example::random_numbers(n, -1.0, 1.0);

  const weft::Array<double> y = multiply(offsets, columns, values, x);
  std::cout << multiply.explain(offsets, columns, values, x) << '\n';

  std::vector<double> expected(n);
  for (int row = 0; row < n; ++row) {
    for (int k = offsets[row]; k < offsets[row + 1]; ++k)
      expected[row] += values[k] * x[columns[k]];
  }
  example::check(y, expected, 1e-10);
}
