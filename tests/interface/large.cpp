// Sizes at which 32-bit indices, GPU grids and float accumulators run out.
#include "support/support.hpp"

using namespace support;

TEST_CASE("indices are 64 bits wide") {
  constexpr auto count_residues = weft::fn([](auto n) {
    return weft::reduce_by_index(weft::replicate(3, Index{0}), weft::plus, weft::iota(n) % 3, 1);
  });
  constexpr Index n = (Index{1} << 31) + 5;
  REQUIRE(count_residues.explain(n).temporaries() == 0);
  on_compiled_targets([&](auto target) {
    CHECK(same(count_residues(target, n), {715827885, 715827884, 715827884}));
  });
}

TEST_CASE("a batch may be longer than one axis of a GPU grid") {
  constexpr auto transpose_each = weft::fn([](auto batch) {
    return weft::map([](auto matrix) { return weft::transpose(matrix); }, batch);
  });
  weft::Array<int, 3> batch(70'000, 9, 17);
  std::iota(batch.begin(), batch.end(), 0);
  const auto expected =
      tabulated(70'000, 153, [](Index b, Index k) { return b * 153 + k % 9 * 17 + k / 9; });
  on_compiled_targets([&](auto target) {
    const auto transposed = transpose_each(target, batch);
    CHECK(transposed(69'999, 16, 0) == 10'709'863);
    CHECK(same(transposed, {70'000, 17, 9}, expected));
  });
}

TEST_CASE("sum and dot of floats are blocked, so small terms are not lost") {
  constexpr auto totals =
      weft::fn([](auto xs) { return std::tuple{weft::sum(xs), weft::dot(xs, xs)}; });
  const Floats ones(Index{1} << 27, 1.f);
  on_compiled_targets(
      [&](auto target) { CHECK(totals(target, ones) == std::tuple{0x1p27f, 0x1p27f}); });
}
