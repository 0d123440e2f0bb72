// Live expressions: eval, captures and lifetimes.
#include "support/support.hpp"

using namespace support;

namespace {

int global_offset = 0;

// Both the captured local and the vector are gone by the time the caller evaluates this.
auto scaled_range(int factor) {
  return weft::map([&](auto x) { return factor * x; }, Ints{1, 2, 3});
}

}  // namespace

TEST_CASE("a lambda may capture run-time scalars") {
  for (Index n : sizes) {
    const auto xs = random_integers<float>(n, -2, 2);
    for (float alpha : {0.5f, 3.f}) {
      CAPTURE(n, alpha);
      float expected = 0;
      for (float x : xs) expected += alpha * x * x;
      const auto energy = weft::sum(weft::map([alpha](auto x) { return alpha * x * x; }, xs));
      CHECK(weft::eval(energy) == expected);
      on_targets_for(n, [&](auto target) { CHECK(weft::eval(target, energy) == expected); });
    }
  }
}

TEST_CASE("nested lambdas may capture views and each other's parameters") {
  const Ints xs{5, 1, 9, 5}, thresholds{2, 5, 7};
  const auto limits = weft::view(thresholds);
  const auto levels = weft::map(
      [&](auto x) { return weft::sum(weft::map([&](auto limit) { return limit <= x; }, limits)); },
      xs);
  on_every_target([&](auto target) { CHECK(same(weft::eval(target, levels), {2, 0, 3, 2})); });
}

TEST_CASE("operators, predicates and branches may capture too") {
  const Ints xs{5, 1, 9, 6, 8};
  const int modulus = xs[2] + 1, least = xs[0];
  const auto kept = weft::filter([least](auto x) { return x > least; }, xs);
  const auto running = weft::scan([modulus](auto a, auto b) { return (a + b) % modulus; }, 0, kept);
  const auto labelled = weft::map(
      [&](auto x) {
        return std::tuple{
            x, weft::cond(x > least, [&] { return x - least; }, [&] { return x * modulus; })};
      },
      running);
  on_every_target([&](auto target) {
    const auto [totals, labels] = weft::eval(target, labelled);
    CHECK(same(totals, {9, 5, 3}));
    CHECK(same(labels, {4, 50, 30}));
  });
}

TEST_CASE("indexed writes and loops mean the same in a live expression") {
  const Ints keys{2, 0, 2, 7};
  const int step = keys[3];
  const auto counts = weft::reduce_by_index(weft::replicate(3, 0), weft::plus, keys, 1);
  const auto marked = weft::scatter(counts, Ints{1}, Ints{-4});
  const auto advanced =
      weft::loop(keys[0], marked, [step](auto, auto state) { return state + step; });
  on_every_target([&](auto target) { CHECK(same(weft::eval(target, advanced), {15, 10, 16})); });
}

TEST_CASE("an expression copies scalars and borrows lvalue arrays") {
  Ints xs{1, 2};
  int offset = 10;
  const auto shifted = weft::view(xs) + offset;
  offset = 20;
  xs[0] = 5;
  on_every_target([&](auto target) { CHECK(same(weft::eval(target, shifted), {15, 12})); });
}

TEST_CASE("an expression owns rvalue arrays and outlives what its lambdas captured") {
  const auto doubled = scaled_range(2);
  const auto tripled = scaled_range(3);
  on_every_target([&](auto target) {
    CHECK(same(weft::eval(target, doubled), {2, 4, 6}));
    CHECK(same(weft::eval(target, tripled), {3, 6, 9}));
  });
}

TEST_CASE("a lambda that reads a global sees its current value") {
  const Ints xs{1, 2};
  for (int offset : {10, 20}) {
    global_offset = offset;
    CHECK(same(weft::eval(weft::map([](auto x) { return x + global_offset; }, xs)),
               {offset + 1, offset + 2}));
  }
}

TEST_CASE("a reduction that a lambda captures runs once, not once for each element") {
  constexpr Index n = 4'000'000;
  const auto xs = random_integers(n, 0, 9);
  const Index expected_total = std::accumulate(xs.begin(), xs.end(), Index{0});
  const auto expected = tabulated(n, [&](Index i) { return expected_total - xs[i]; });
  const auto total = weft::sum(xs);
  const auto others = weft::map([&](auto x) { return total - x; }, xs);
  on_compiled_targets([&](auto target) { CHECK(same(weft::eval(target, others), expected)); });
}
