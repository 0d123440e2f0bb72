// The backward pass of a linear layer with ReLU, from its forward pass alone.
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

#include "example.hpp"

constexpr auto layer = [](auto operands) {
  auto inputs = std::get<0>(operands), weights = std::get<1>(operands);
  auto bias = std::get<2>(operands);
  return weft::map([&](auto row) { return weft::max(row + bias, 0); },
                   weft::matmul(inputs, weights));
};

// How much each operand adds to the outputs, when these are weighted by `pull`.
constexpr auto backward = weft::fn([](auto operands, auto pull) {
  auto [outputs, adjoints] = weft::vjp(layer, operands, pull);
  return adjoints;
});

int main() {
  constexpr int batch = 64, in = 48, out = 32;
  const auto x = example::random_numbers(batch * in, -1.0, 1.0);
  const auto w = example::random_numbers(in * out, -1.0, 1.0);
  const auto b = example::random_numbers(out, -1.0, 1.0);
  const auto pull = example::random_numbers(batch * out, -1.0, 1.0);

  const std::tuple operands(weft::view(x.data(), batch, in), weft::view(w.data(), in, out),
                            weft::view(b));
  const auto [dx, dw, db] = backward(operands, weft::view(pull.data(), batch, out));
  std::cout << backward.explain(operands, weft::view(pull.data(), batch, out));

  std::vector<double> want_dx(x.size()), want_dw(w.size()), want_db(b.size());
  for (int i = 0; i < batch; ++i) {
    for (int j = 0; j < out; ++j) {
      double sum = b[j];
      for (int k = 0; k < in; ++k) sum += x[i * in + k] * w[k * out + j];
      const double passed = sum >= 0 ? pull[i * out + j] : 0;
      want_db[j] += passed;
      for (int k = 0; k < in; ++k) {
        want_dx[i * in + k] += passed * w[k * out + j];
        want_dw[k * out + j] += passed * x[i * in + k];
      }
    }
  }
  example::check(dx, want_dx, 1e-12);
  example::check(dw, want_dw, 1e-12);
  example::check(db, want_db, 1e-12);
}
