// The loss of a stack of LSTM layers with diagonal weights.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr auto sigmoid(auto x) { return 1 / (1 + weft::exp(-x)); }

// The hidden state after each input. `weights` and `biases` have a row for each gate.
constexpr auto layer(auto inputs, auto weights, auto biases, auto hidden, auto cell) {
  auto gate = [&](int k, auto x) { return x * weights[k] + biases[k]; };
  auto step = [&](auto t, auto state) {
    auto [h, c, outputs] = state;
    auto next_c = c * sigmoid(gate(0, inputs[t])) + sigmoid(gate(1, h)) * weft::tanh(gate(3, h));
    auto next_h = sigmoid(gate(2, inputs[t])) * weft::tanh(next_c);
    return std::tuple(next_h, next_c, weft::update(outputs, t, next_h));
  };
  return std::get<2>(weft::loop(weft::length(inputs), std::tuple(hidden, cell, inputs), step));
}

constexpr auto loss = weft::fn([](auto parameters, auto state, auto sequence) {
  auto gates = std::get<0>(parameters);
  auto extra = std::get<1>(parameters);
  auto steps = weft::length(sequence) - 1;
  auto inputs = weft::map([&](auto x) { return x * extra[0]; }, weft::slice(sequence, 0, steps));
  auto outputs = weft::loop(weft::length(gates) / 2, inputs, [&](auto k, auto xs) {
    return layer(xs, gates[2 * k], gates[2 * k + 1], state[2 * k], state[2 * k + 1]);
  });
  auto likelihood = [&](auto h, auto expected) {
    auto y = h * extra[1] + extra[2];
    return weft::dot(expected, y - weft::log(2 + weft::sum(weft::exp(y))));
  };
  auto total = weft::sum(weft::map(likelihood, outputs, weft::slice(sequence, 1, steps + 1)));
  return -total / (steps * weft::extent(sequence, 1));
});

auto run(Evaluation& e, const auto& program) {
  const auto main = array<2>(e.input.at("main_params"));
  const auto extra = array<2>(e.input.at("extra_params"));
  const auto gates = weft::reshape(main, main.extent(0), 4, extra.extent(1));
  return e.measure(program, std::tie(gates, extra), array<2>(e.input.at("state")),
                   array<2>(e.input.at("sequence")));
}

Json objective(Evaluation& e) { return run(e, loss); }

Json jacobian(Evaluation& e) {
  const auto [gates, extra] = run(e, weft::grad(loss));
  Json both = flat(gates);
  for (const double slope : extra) both.push_back(slope);
  return both;
}

const Module lstm("lstm", {{"objective", objective}, {"jacobian", jacobian}});

}  // namespace
}  // namespace gradbench
