// update, update_slice and in_place: their meaning and their cost.
#include "support/support.hpp"

using namespace support;

namespace {

// Copying the array at each of this many steps would move terabytes.
constexpr Index many = 4'000'000;

// xs[i] = xs[i - 1] + i, for i from 1 on.
constexpr auto accumulate_indices = [](auto xs) {
  return weft::loop(weft::length(xs) - 1, xs, [](auto i, auto state) {
    return weft::update(state, i + 1, state[i] + i + 1);
  });
};

Index triangular(Index i) { return i * (i + 1) / 2; }

}  // namespace

TEST_CASE("update leaves the old array intact while it is still used") {
  constexpr auto branch = weft::fn([](auto xs, auto i) {
    auto old = xs * 10;
    auto first = weft::update(old, i, -1);
    auto second = weft::update(old, 0, old[i]);
    return std::tuple{old, first, second, weft::update(xs, i, 0)};
  });
  on_every_target([&](auto target) {
    Ints xs{1, 2, 3};
    const auto [old, first, second, of_argument] = branch(target, xs, 2);
    CHECK(same(old, {10, 20, 30}));
    CHECK(same(first, {10, 20, -1}));
    CHECK(same(second, {30, 20, 30}));
    CHECK(same(of_argument, {1, 2, 0}));
    CHECK(same(xs, {1, 2, 3}));
    CHECK(raises<weft::IndexError>([&] { return branch(target, xs, 3); }));
  });
}

TEST_CASE("update replaces a cell or a row, even with one read from the same array") {
  constexpr auto edit = weft::fn([](auto a, auto i, auto j) {
    auto b = a + 10;
    return std::tuple{weft::update(a, std::tuple{i, j}, 0),
                      weft::update(b, i, weft::reverse(b[i]))};
  });
  const Ints xs{1, 2, 3, 4, 5, 6};
  const auto a = weft::view(xs.data(), 2, 3);
  on_every_target([&](auto target) {
    const auto [cell, row] = edit(target, a, 1, 0);
    CHECK(same(cell, {2, 3}, {1, 2, 3, 0, 5, 6}));
    CHECK(same(row, {2, 3}, {11, 12, 13, 16, 15, 14}));
    CHECK(raises<weft::IndexError>([&] { return edit(target, a, 0, 3); }));
  });
}

TEST_CASE("update_slice writes a block, which must fit on every axis") {
  constexpr auto paste = weft::fn([](auto a, auto i, auto j, auto block) {
    auto flat = weft::flatten(a) + 10;
    return std::tuple{weft::update_slice(a, std::tuple{i, j}, block),
                      weft::update_slice(flat, 1, weft::slice(flat, 0, 4))};
  });
  const Ints xs{1, 2, 3, 4, 5, 6};
  const auto a = weft::view(xs.data(), 2, 3);
  const weft::Array<int, 2> zeros(1, 2);
  on_every_target([&](auto target) {
    const auto [pasted, shifted] = paste(target, a, 1, 1, zeros);
    CHECK(same(pasted, {2, 3}, {1, 2, 3, 4, 0, 0}));
    CHECK(same(shifted, {11, 11, 12, 13, 14, 16}));
    CHECK(raises<weft::IndexError>([&] { return paste(target, a, 0, 2, zeros); }));
    CHECK(raises<weft::IndexError>([&] { return paste(target, a, -1, 0, zeros); }));
  });
}

TEST_CASE("a loop of n updates costs O(n)") {
  constexpr auto fill = weft::fn([](auto xs) { return accumulate_indices(xs); });
  for (Index n : {Index{1}, Index{17}, many}) {
    CAPTURE(n);
    const Longs zeros(n);
    const auto expected = tabulated(n, triangular);
    on_targets_for(n, [&](auto target) {
      CHECK(same(fill(target, zeros), expected));
      CHECK(same(zeros, Longs(n)));
    });
  }
}

TEST_CASE("a loop of n updates costs O(n) inside a map") {
  constexpr auto fill_rows = weft::fn([](auto a) { return weft::map(accumulate_indices, a); });
  for (const auto [rows, columns] : {Shape{3, 5}, Shape{5000, 16}, Shape{2, many / 2}}) {
    CAPTURE(rows, columns);
    const auto xs = tabulated(rows, columns, [](Index i, Index) { return i; });
    const auto expected =
        tabulated(rows, columns, [](Index i, Index j) { return i + triangular(j); });
    on_targets_for(rows * columns, [&](auto target) {
      CHECK(
          same(fill_rows(target, weft::view(xs.data(), rows, columns)), {rows, columns}, expected));
    });
  }
}

TEST_CASE("a loop of n updates costs O(n) when nested and under a cond") {
  constexpr auto mark_thirds = weft::fn([](auto pairs) {
    return weft::loop(pairs, weft::replicate(2 * pairs, 0), [](auto pair, auto outer) {
      return weft::loop(2, outer, [&](auto half, auto marks) {
        auto i = 2 * pair + half;
        return weft::cond(
            i % 3 == 0, [&] { return weft::update(weft::in_place(marks), i, 1); },
            [&] { return marks; });
      });
    });
  });
  for (Index n : {Index{0}, Index{18}, many}) {
    CAPTURE(n);
    const auto expected = tabulated(n, [](Index i) { return i % 3 == 0 ? 1 : 0; });
    on_targets_for(n, [&](auto target) { CHECK(same(mark_thirds(target, n / 2), expected)); });
  }
}

TEST_CASE("scatter and reduce_by_index into a dead array cost only their writes") {
  constexpr auto stamp = weft::fn([](auto n, auto steps) {
    return weft::loop(steps, weft::replicate(n, Index{0}), [](auto i, auto cells) {
      auto pair = 2 * i + weft::iota(2);
      return weft::reduce_by_index(weft::scatter(cells, pair, i), weft::plus, pair, 1);
    });
  });
  constexpr Index steps = 100'000;
  const auto expected = tabulated(many, [](Index i) { return i < 2 * steps ? i / 2 + 1 : 0; });
  // A GPU would spend the test on launches.
  on_cpu_targets([&](auto target) { CHECK(same(stamp(target, many, steps), expected)); });
  on_every_target(
      [&](auto target) { CHECK(same(stamp(target, Index{5}, Index{2}), {1, 1, 2, 2, 0})); });
}
