// A smoke test for other processors: each kind of kernel, against the reference interpreter.

#include <cmath>
#include <iostream>
#include <weft/weft.hpp>

constexpr auto each_kind = weft::fn([](auto xs) {
  auto keys = weft::cast<int>(xs * 7) % 5;
  auto kept = weft::filter([](auto x) { return weft::sin(x) > 0; }, xs);
  auto square = weft::reshape(weft::slice(xs, 0, 900), 30, 30);
  auto bytes = weft::cast<std::int8_t>(xs * 100);
  return weft::array(weft::sum(weft::sort(kept) * weft::iota(weft::length(kept))),
                     weft::sum(weft::scan(weft::max, 0, xs)),
                     weft::reduce_by_index(weft::replicate(5, 0.0), weft::plus, keys, xs)[3],
                     weft::sum(weft::matmul(square, weft::transpose(square))),
                     weft::cast<double>(weft::sum(bytes) + weft::argmin(bytes)),
                     weft::sum(weft::grad([](auto ys) { return weft::sum(weft::exp(ys)); })(xs)));
});

int main() {
  const auto xs = weft::eval(
      weft::tabulate(50'000, [](auto i) { return 4 * weft::random::uniform<double>(1, i) - 2; }));
  const weft::Array<double> got = each_kind(xs);
  const weft::Array<double> wanted = each_kind(weft::reference, xs);
  std::cout << got << '\n';
  for (int k = 0; k < wanted.size(); ++k)
    if (!(std::abs(got(k) - wanted(k)) <= 1e-9 * std::abs(wanted(k)))) return 1;
}
