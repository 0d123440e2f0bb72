// A determinant, as a sum over all permutations.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr int largest_order = 12;  // Its factorial fits an int.

// The digits of a permutation's number, in the bases n, n - 1 and so on, pick each row's column
// from those that are left. They are kept four bits each in one integer.
constexpr auto determinant = weft::fn([](auto matrix) {
  auto n = weft::cast<int>(weft::length(matrix));
  auto signed_product = [&](auto number) {
    std::tuple start(1.0, weft::cast<int>(number), Index{0xba9876543210});
    return std::get<0>(weft::loop(n, start, [&](auto row, auto state) {
      auto [product, rest, columns] = state;
      auto base = n - weft::cast<int>(row);
      auto digit = rest % base;
      auto entry = matrix(row, columns >> 4 * digit & 15);
      auto earlier = (Index{1} << 4 * digit) - 1;
      return std::tuple(product * weft::select((digit & 1) == 0, entry, -entry), rest / base,
                        (columns & earlier) | (columns >> 4 & ~earlier));
    }));
  };
  return weft::sum(weft::tabulate(weft::product(weft::iota(n) + 1), signed_product));
});

auto run(Evaluation& e, const auto& program) {
  const Index n = e.input.at("ell");
  if (n > largest_order) throw std::invalid_argument("the matrix is too large");
  const auto cells = array<1>(e.input.at("A"));
  return e.measure(program, weft::reshape(cells, n, n));
}

Json primal(Evaluation& e) { return run(e, determinant); }
Json gradient(Evaluation& e) { return flat(run(e, weft::grad(determinant))); }

const Module det("det", {{"primal", primal}, {"gradient", gradient}});

}  // namespace
}  // namespace gradbench
