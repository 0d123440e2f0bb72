// half and bfloat16 are stored in 16 bits and computed as float.
#include "support/support.hpp"

using namespace support;
using weft::bfloat16, weft::half;

struct Texel {
  half red;
  bfloat16 green;
  float depth;
};
BOOST_HANA_ADAPT_STRUCT(Texel, red, green, depth);

static_assert(sizeof(half) == 2 && std::is_trivially_copyable_v<bfloat16>);
static_assert(half(1).bits == 0x3c00 && half(65504).bits == 0x7bff && half(65520).bits == 0x7c00);
static_assert(half(2049) == 2048.f && half(2051) == 2052.f && half(0x1p-24).bits == 1);
static_assert(bfloat16(1).bits == 0x3f80 && bfloat16(257) == 256.f && bfloat16(259) == 260.f);

TEMPLATE_TEST_CASE("every narrow float widens, and every tie between two narrows, as on the host",
                   "", half, bfloat16) {
  using T = TestType;
  constexpr auto both_ways =
      weft::fn([](auto narrow, auto wide) { return std::tuple{+narrow, weft::cast<T>(wide)}; });
  std::vector<T> narrow(1 << 16);
  Floats wide;
  for (int bits = 0; bits < 1 << 16; ++bits) narrow[bits].bits = static_cast<std::uint16_t>(bits);
  for (int bits = 1; bits < 1 << 16; ++bits) {
    const float tie = narrow[bits - 1] / 2 + narrow[bits] / 2;
    wide.insert(wide.end(), {tie, std::nextafter(tie, 0.f), std::nextafter(tie, 2 * tie)});
  }
  wide.push_back(std::bit_cast<float>(0x7f800001));  // A NaN with nothing in its upper half.
  on_compiled_targets([&](auto target) {
    const auto [widened, narrowed] = both_ways(target, narrow, wide);
    CHECK(has_type<weft::Array<float>>(widened));
    CHECK(has_type<weft::Array<T>>(narrowed));
    CHECK(same(widened, Floats(narrow.begin(), narrow.end())));
    CHECK(same(Floats(narrowed.begin(), narrowed.end()),
               tabulated(std::ssize(wide), [&](Index i) { return +T(wide[i]); })));
  });
}

TEST_CASE("narrow floats are computed as float, in one pass, and rounded when stored") {
  constexpr auto scale = weft::fn([](auto a, auto xs, auto ys) { return a * xs + ys; });
  const std::vector<half> ones(4099, 1);
  CHECK(scale.explain(half(2), ones, ones).temporaries() == 0);
  CHECK(scale.explain(half(2), ones, ones).kernels() == 1);
  on_every_target([&](auto target) {
    CHECK(weft::eval(target, weft::sum(ones)) == 4099.f);
    std::vector<half> ys(4099, 2048);
    scale.into(ys)(target, half(3), ones, ys);
    CHECK(same(Floats(ys.begin(), ys.end()), Floats(4099, 2052)));
  });
}

TEST_CASE("moving narrow floats keeps their type, also in structs") {
  constexpr auto program = weft::fn([](auto xs, auto texels) {
    auto brighten = [](auto t) { return weft::with(t, &Texel::red, t[&Texel::green] + 2048); };
    return std::tuple{weft::sort(xs), weft::maximum(xs), weft::map(brighten, texels)};
  });
  on_every_target([&](auto target) {
    const auto [sorted, greatest, texels] =
        program(target, std::vector<half>{3, -1, 2}, std::vector<Texel>{{0, 3, 0.1f}});
    CHECK(has_type<weft::Array<half>>(sorted));
    CHECK(has_type<half>(greatest));
    CHECK(Floats{sorted[0], sorted[1], sorted[2], greatest} == Floats{-1, 2, 3, 3});
    CHECK(Floats{texels[0].red, texels[0].green, texels[0].depth} == Floats{2052, 3, 0.1f});
  });
}

TEST_CASE("derivatives pass through narrow arguments and through rounding") {
  constexpr auto slope =
      weft::grad(weft::fn([](auto xs) { return weft::sum(weft::cast<bfloat16>(xs) * xs); }));
  on_every_target([&](auto target) {
    const auto gradient = slope(target, std::vector<half>{259, -2});
    CHECK(has_type<weft::Array<half>>(gradient));
    CHECK(Floats{gradient[0], gradient[1]} == Floats{259 + 260, -4});
  });
}
