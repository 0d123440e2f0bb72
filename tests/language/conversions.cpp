// The types of mixed expressions, cast and bit_cast.
#include "support/support.hpp"

using namespace support;

TEST_CASE("mixed operands convert as in C++, except that plain numbers adapt") {
  constexpr auto mix = weft::fn([](auto f, auto d, auto i, auto n) {
    return std::tuple{
        f * d, f + i, i + n, 0.5 * i, 0.5 * f, weft::select(i > 0, f, 0.0), n - std::size_t{10}};
  });
  on_every_target([&](auto target) {
    const auto result = mix(target, 3.f, 0.25, 5, Index{4});
    CHECK(has_type<std::tuple<double, float, Index, double, float, float, Index>>(result));
    CHECK(result == std::tuple{0.75, 8.f, Index{9}, 2.5, 1.5f, 3.f, Index{-6}});
  });
}

TEST_CASE("signed and unsigned integers compare by value") {
  constexpr auto order =
      weft::fn([](auto as, auto bs) { return std::tuple{as < bs, as == bs, bs >= as, as > 0u}; });
  const std::vector<std::uint64_t> bs{1, std::numeric_limits<std::uint64_t>::max(), 5, 2};
  on_every_target([&](auto target) {
    const auto [less, equal, at_most, positive] = order(target, Ints{-1, -1, 5, 3}, bs);
    CHECK(same(less, {true, true, false, false}));
    CHECK(same(equal, {false, false, true, false}));
    CHECK(same(at_most, {true, true, true, false}));
    CHECK(same(positive, {false, false, true, true}));
  });
}

TEMPLATE_TEST_CASE("a cast from float to integer truncates and saturates, and NaN gives 0", "",
                   float, double) {
  constexpr auto to_integers = weft::fn([](auto xs) {
    return std::tuple{weft::cast<int>(xs), weft::cast<std::uint8_t>(xs), weft::cast<unsigned>(xs),
                      weft::cast<std::int64_t>(xs), weft::cast<bool>(xs)};
  });
  using Int = std::numeric_limits<int>;
  using Long = std::numeric_limits<std::int64_t>;
  const std::vector<TestType> xs{not_a_number, inf, -inf, -2.9f, 300.5f, 0x1p31f, 0x1p63f, 0};
  on_every_target([&](auto target) {
    const auto [ints, bytes, unsigneds, longs, flags] = to_integers(target, xs);
    CHECK(same(ints, {0, Int::max(), Int::min(), -2, 300, Int::max(), Int::max(), 0}));
    CHECK(same(bytes, {0, 255, 0, 0, 255, 255, 255, 0}));
    CHECK(same(unsigneds, {0, ~0u, 0, 0, 300, 1u << 31, ~0u, 0}));
    CHECK(same(longs, {0, Long::max(), Long::min(), -2, 300, Index{1} << 31, Long::max(), 0}));
    CHECK(same(flags, {true, true, true, true, true, true, true, false}));
  });
}

TEST_CASE("a cast between integers wraps, and bit_cast keeps the bits") {
  constexpr auto convert = weft::fn([](auto ints) {
    auto unsigneds = weft::cast<unsigned>(ints);
    return std::tuple{weft::cast<std::int8_t>(ints), weft::cast<double>(unsigneds),
                      weft::bit_cast<float>(ints),
                      weft::bit_cast<unsigned>(weft::cast<float>(ints))};
  });
  const Ints xs{-1, 200, 0x3f800000};
  on_every_target([&](auto target) {
    const auto [bytes, doubles, floats, bits] = convert(target, xs);
    CHECK(same(bytes, {-1, -56, 0}));
    CHECK(same(doubles, {4294967295.0, 200, 0x3f800000}));
    CHECK(same(floats, tabulated(3, [&](Index i) { return std::bit_cast<float>(xs[i]); })));
    CHECK(same(bits, tabulated(3, [&](Index i) {
                 return std::bit_cast<unsigned>(static_cast<float>(xs[i]));
               })));
  });
}

TEST_CASE("an array of bool is an argument like any other") {
  constexpr auto logic =
      weft::fn([](auto p, auto q) { return std::tuple{p && !q, p != q, p + q}; });
  weft::Array<bool> p(4), q(4);
  p(2) = p(3) = q(1) = q(3) = true;
  on_every_target([&](auto target) {
    const auto [only_p, either, count] = logic(target, p, q);
    CHECK(same(only_p, {false, false, true, false}));
    CHECK(same(either, {false, true, true, false}));
    CHECK(same(count, Ints{0, 1, 1, 2}));
  });
}
