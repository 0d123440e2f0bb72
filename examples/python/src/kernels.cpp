// Black-Scholes prices of European calls, and their sensitivities by differentiation.

#include <numbers>
#include <weft/python.hpp>

namespace {

constexpr auto normal_cdf(auto x) { return weft::erfc(-x / std::numbers::sqrt2) / 2; }

constexpr auto price = weft::fn([](auto spot, auto strike, auto years, auto rate, auto volatility) {
  auto call = [&](auto s, auto k, auto t) {
    auto valid = (s > 0) & (k > 0) & (t > 0) & (volatility > 0);
    auto spread =
        volatility *
        weft::sqrt(weft::require(valid, "spot, strike, years and volatility must be positive", t));
    auto d1 = (weft::log(s / k) + rate * t) / spread + spread / 2;
    return s * normal_cdf(d1) - k * weft::exp(-rate * t) * normal_cdf(d1 - spread);
  };
  return weft::map(call, spot, strike, years);
});

// Each option's delta, and the whole book's rho and vega.
constexpr auto greeks =
    weft::fn([](auto spot, auto strike, auto years, auto rate, auto volatility) {
      auto book = [&](auto market) {
        return weft::sum(
            price(std::get<0>(market), strike, years, std::get<1>(market), std::get<2>(market)));
      };
      return weft::grad(book)(std::tuple(spot, rate, volatility));
    });

}  // namespace

NB_MODULE(_kernels, m) {
  using Vector = weft::View<const double>;
  const std::array names{"spot", "strike", "years", "rate", "volatility"};
  weft::python::def<Vector, Vector, Vector, double, double>(m, "price", price, names);
  weft::python::def<Vector, Vector, Vector, double, double>(m, "greeks", greeks, names);
}
