// Programs that cannot be distributed. With REFUSED defined, this must fail to compile with the
// messages that CMakeLists.txt lists.

#include <vector>
#include <weft/mpi.hpp>

#ifdef REFUSED
using Vector = weft::Distributed<std::vector<float>>;
using Matrix = weft::Distributed<weft::Array<float, 2>>;
using Indices = weft::Distributed<std::vector<int>>;
#else
using Vector = std::vector<float>;
using Matrix = weft::Array<float, 2>;
using Indices = std::vector<int>;
#endif

constexpr auto differences = weft::fn([](auto xs) { return xs - weft::rotate(1, xs); });

constexpr auto power_in_each_row = weft::fn([](auto xs) {
  return weft::tabulate(4, [&](auto k) {
    return weft::loop(k, 1.f, [&](auto, auto scale) { return weft::sum(xs * scale); });
  });
});

void run(const Vector& xs, const Matrix& rows, const Indices& indices) {
  const auto target = weft::reference;
  (void)differences(target, xs);
  (void)weft::eval(target, weft::scatter(xs, indices, 0.f));
  (void)weft::eval(target, weft::transpose(rows * 2));
  (void)weft::eval(target, weft::flat_map([](auto i) { return weft::iota(i); }, indices));
  (void)power_in_each_row(target, xs);
}
