// Integer arithmetic, where nothing is undefined.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto divide = weft::fn([](auto a, auto b) { return std::tuple{a / b, a % b}; });

template <class T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  return {Limits::min(), Limits::min() + 1, T(-7),        T(-2), T(-1), 1, 2, 3, 7,
          100,           Limits::max() - 1, Limits::max()};
}

}  // namespace

TEST_CASE("division truncates, and the lowest integer over -1 wraps") {
  constexpr int lowest = std::numeric_limits<int>::min();
  on_every_target([&](auto target) {
    const auto [quotients, remainders] = divide(target, Ints{lowest, -7, 7}, Ints{-1, 2, -2});
    CHECK(same(quotients, {lowest, -3, -3}));
    CHECK(same(remainders, {0, -1, 1}));
  });
}

TEST_CASE("division by zero is an ArithmeticError, and only where there is a zero") {
  for (Index n : sizes) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      Ints dividends(n, 6), divisors(n, 3);
      CHECK(same(std::get<0>(divide(target, dividends, divisors)), Ints(n, 2)));
      dividends.push_back(6);
      divisors.push_back(0);
      CHECK(raises<weft::ArithmeticError>([&] { return divide(target, dividends, divisors); }));
    });
  }
}

TEST_CASE("division by a constant or by one run-time number rounds as C++ does") {
  constexpr auto by_invariants = weft::fn(
      [](auto xs, auto d) { return std::tuple{xs / 8, xs % 8, xs / -7, xs % 7, xs / d, xs % d}; });
  auto xs = random_integers(1000, -2'000'000'000, 2'000'000'000);
  for (int x : awkward_values<int>()) xs.push_back(x);
  const auto each = [&](auto f) {
    return tabulated(std::ssize(xs), [&](Index i) { return f(xs[i]); });
  };
  for (int d : {1, -3, 641, std::numeric_limits<int>::min()}) {
    CAPTURE(d);
    on_every_target([&](auto target) {
      const auto [over_8, modulo_8, over_minus_7, modulo_7, over_d, modulo_d] =
          by_invariants(target, xs, d);
      CHECK(same(over_8, each([](int x) { return x / 8; })));
      CHECK(same(modulo_8, each([](int x) { return x % 8; })));
      CHECK(same(over_minus_7, each([](int x) { return x / -7; })));
      CHECK(same(modulo_7, each([](int x) { return x % 7; })));
      CHECK(same(over_d, each([&](int x) { return x / d; })));
      CHECK(same(modulo_d, each([&](int x) { return x % d; })));
    });
  }
}

TEMPLATE_TEST_CASE("integer operators follow C++ and wrap on overflow", "", std::int8_t,
                   std::int32_t, std::int64_t, std::uint64_t) {
  using Promoted = decltype(+TestType{});
  using Bits = std::make_unsigned_t<Promoted>;
  constexpr auto operate = weft::fn([](auto a, auto b) {
    return std::tuple{a + b,     a - b,          a * b, -a, a / b, a % b, (a & b) ^ (~a | b),
                      a + 1 > a, weft::min(a, b)};
  });

  const auto values = awkward_values<TestType>();
  const Index n = std::ssize(values);
  const auto as = tabulated(n, n, [&](Index i, Index) { return values[i]; });
  const auto bs =
      tabulated(n, n, [&](Index, Index j) { return values[j] == 0 ? TestType{5} : values[j]; });
  const auto each = [&](auto f) {
    return tabulated(
        n * n, [&](Index k) { return static_cast<Promoted>(f(Promoted{as[k]}, Promoted{bs[k]})); });
  };
  const auto is_minus_one = [](Promoted b) { return std::cmp_equal(b, -1); };

  on_every_target([&](auto target) {
    const auto [sum, difference, product, negated, quotient, remainder, bits, grows, least] =
        operate(target, as, bs);
    CHECK(has_type<weft::Array<Promoted>>(sum));
    CHECK(same(sum, each([](auto a, auto b) { return Bits(a) + Bits(b); })));
    CHECK(same(difference, each([](auto a, auto b) { return Bits(a) - Bits(b); })));
    CHECK(same(product, each([](auto a, auto b) { return Bits(a) * Bits(b); })));
    CHECK(same(negated, each([](auto a, auto) { return -Bits(a); })));
    CHECK(same(quotient,
               each([&](auto a, auto b) { return is_minus_one(b) ? -Bits(a) : Bits(a / b); })));
    CHECK(same(remainder, each([&](auto a, auto b) { return is_minus_one(b) ? 0 : a % b; })));
    CHECK(same(bits, each([](auto a, auto b) { return (a & b) ^ (~a | b); })));
    CHECK(
        same(grows, each([](auto a, auto) { return a != std::numeric_limits<Promoted>::max(); })));
    CHECK(same(least, each([](auto a, auto b) { return std::min(a, b); })));
  });
}

TEST_CASE("a shift by the width or more shifts everything out") {
  constexpr auto shift = weft::fn([](auto counts) {
    return std::tuple{-5 << counts, -5 >> counts, 0x80000001u >> counts, std::int64_t{5} << counts};
  });
  on_every_target([&](auto target) {
    const auto [left, signed_right, unsigned_right, wide_left] =
        shift(target, Ints{0, 1, 31, 32, 33, 64, 256});
    CHECK(same(left, {-5, -10, std::numeric_limits<int>::min(), 0, 0, 0, 0}));
    CHECK(same(signed_right, {-5, -3, -1, -1, -1, -1, -1}));
    CHECK(same(unsigned_right, {0x80000001u, 0x40000000u, 1, 0, 0, 0, 0}));
    CHECK(same(wide_left, {5, 10, Index{5} << 31, Index{5} << 32, Index{5} << 33, 0, 0}));
  });
}

TEMPLATE_TEST_CASE("the bit counts match <bit>", "", std::uint16_t, std::uint64_t) {
  constexpr auto count_bits = weft::fn([](auto xs) {
    return std::tuple{weft::popcount(xs), weft::countl_zero(xs), weft::countr_zero(xs),
                      weft::countl_one(xs), weft::countr_one(xs)};
  });
  auto xs = awkward_values<TestType>();
  for (int bit = 0; bit < std::numeric_limits<TestType>::digits; ++bit)
    xs.push_back(TestType(TestType{1} << bit));
  const auto each = [&](auto f) {
    return tabulated(std::ssize(xs), [&](Index i) { return f(xs[i]); });
  };
  on_every_target([&](auto target) {
    const auto [ones, leading_zeros, trailing_zeros, leading_ones, trailing_ones] =
        count_bits(target, xs);
    CHECK(same(ones, each([](auto x) { return std::popcount(x); })));
    CHECK(same(leading_zeros, each([](auto x) { return std::countl_zero(x); })));
    CHECK(same(trailing_zeros, each([](auto x) { return std::countr_zero(x); })));
    CHECK(same(leading_ones, each([](auto x) { return std::countl_one(x); })));
    CHECK(same(trailing_ones, each([](auto x) { return std::countr_one(x); })));
  });
}
