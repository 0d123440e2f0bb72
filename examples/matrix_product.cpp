// A matrix product as it is defined: for each row, for each column, multiply and add.
// The plan shows that the terms are never stored.
#include <iostream>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr auto inner_product(auto xs, auto ys) { return weft::reduce(weft::plus, 0, xs * ys); }

constexpr auto multiply = weft::fn([](auto a, auto b) {
  auto columns = weft::transpose(b);
  auto times_b = [&](auto row) {
    return weft::map([&](auto column) { return inner_product(row, column); }, columns);
  };
  return weft::map(times_b, a);
});

int main() {
  constexpr int n = 200, k = 300, m = 100;
  const auto a = example::random_numbers(n * k, -1.f, 1.f);
  const auto b = example::random_numbers(k * m, -1.f, 1.f);
  const auto left = weft::view(a.data(), n, k);
  const auto right = weft::view(b.data(), k, m);

  const weft::Array<float, 2> product = multiply(left, right);
  std::cout << multiply.explain(left, right) << '\n';

  std::vector<double> expected(n * m);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j) {
      for (int p = 0; p < k; ++p) expected[i * m + j] += a[i * k + p] * b[p * m + j];
    }
  }
  example::check(product, expected, 1e-4);
}
