#include <weft/python.hpp>

namespace {

constexpr auto scale = weft::fn([](auto rows, auto factor) { return rows * factor; });

constexpr auto pick = weft::fn([](auto columns, auto i) {
  auto [values, divisors] = columns;
  return std::tuple(values[i] / divisors[i], values > divisors, weft::cast<weft::half>(values));
});

// What a function sees: the argument's address, its own result's, and whether it has the GIL.
auto observe(weft::View<const float, 2> rows) {
  weft::Array<float> result(4);
  const auto addresses = std::tuple(reinterpret_cast<std::uintptr_t>(rows.data()),
                                    reinterpret_cast<std::uintptr_t>(result.data()));
  return std::tuple(addresses, std::move(result), PyGILState_Check() != 0);
}

}  // namespace

NB_MODULE(probe, m) {
  using Matrix = weft::View<const float, 2>;
  using Ints = weft::View<const int>;
  weft::python::def<Matrix, float>(m, "scale", scale, {"rows", "factor"}, "Scales a matrix.");
  weft::python::def<std::tuple<Ints, Ints>, std::int64_t>(m, "pick", pick, {"columns", "i"});
  weft::python::def<Matrix>(m, "observe", observe, {"rows"});
}
