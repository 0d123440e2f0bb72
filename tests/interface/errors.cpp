// What errors say, when they are raised, and what happens afterwards.
#include "support/support.hpp"

using namespace support;

namespace {

// The trailing comments keep each operation on a line of its own, which its error must name.
const std::string lookup_line = line_below(2);
constexpr auto look_up = weft::fn([](auto xs, auto i) {
  return xs[i];  // May be out of range.
});

const std::string division_line = line_below(2);
constexpr auto divide = weft::fn([](auto xs, auto ys) {
  return xs / ys;  // May divide by zero.
});

const std::string addition_line = line_below(3);
constexpr auto double_then_add = weft::fn([](auto xs, auto ys) {
  auto doubled = weft::map([](auto x) { return 2 * x; }, xs);
  return weft::map(weft::plus, doubled, ys);
});

const std::string requirement_line = line_below(2);
constexpr auto roots = weft::fn([](auto xs) {
  auto root = [](auto x) { return weft::sqrt(weft::require(x >= 0, "negative area", x)); };
  return weft::map(root, xs);
});

}  // namespace

static_assert(std::is_base_of_v<std::exception, weft::Error>);
static_assert(std::is_base_of_v<weft::Error, weft::ShapeError>);
static_assert(std::is_base_of_v<weft::Error, weft::IndexError>);
static_assert(std::is_base_of_v<weft::Error, weft::ArithmeticError>);
static_assert(std::is_base_of_v<weft::Error, weft::DeviceError>);

TEST_CASE("an IndexError names the index, the size and the line, and the next call works") {
  const Ints xs(1234, 7);
  on_every_target([&](auto target) {
    CHECK(raises<weft::IndexError>([&] { return look_up(target, xs, 5678); },
                                   {"5678", "1234", lookup_line}));
    CHECK(raises<weft::IndexError>([&] { return look_up(target, xs, -1); },
                                   {"-1", "1234", lookup_line}));
    CHECK(look_up(target, xs, 1233) == 7);
  });
}

TEST_CASE("an ArithmeticError names the dividend and the line, and the next call works") {
  for (Index n : {1, 300'007}) {
    CAPTURE(n);
    on_targets_for(n, [&](auto target) {
      const Ints xs(n, 8765);
      Ints ys(n, 5);
      ys[n / 2] = 0;
      CHECK(raises<weft::ArithmeticError>([&] { return divide(target, xs, ys); },
                                          {"8765", division_line}));
      ys[n / 2] = 5;
      CHECK(same(divide(target, xs, ys), Ints(n, 1753)));
    });
  }
}

TEST_CASE("fusion keeps a size check, whose ShapeError names both sizes and the line") {
  on_every_target([&](auto target) {
    CHECK(raises<weft::ShapeError>(
        [&] { return double_then_add(target, Ints{4, 5, 6}, Ints{1, 1}); }));
    CHECK(raises<weft::ShapeError>([&] { return double_then_add(target, Ints(1234), Ints(4321)); },
                                   {"1234", "4321", addition_line}));
    CHECK(same(double_then_add(target, Ints{4, 5}, Ints{1, 1}), {9, 11}));
  });
}

TEST_CASE("comparisons, tuple indices and calls with many operands name their own line") {
  std::vector<std::string> lines;
  for (int distance : {2, 3, 4, 5, 6}) lines.push_back(line_below(distance));
  constexpr auto program = weft::fn([](auto xs, auto ys, auto zs, auto ws, auto grid, auto at) {
    auto equal = xs == ys;
    auto unequal = xs != zs;
    auto six = weft::map([](auto... x) { return (x + ...); }, xs, xs, xs, xs, xs, ws);
    auto cell = grid[std::tuple{0, at[0]}];
    auto pair = weft::zip(xs, xs)[at[1]];
    return weft::sum(equal + unequal + six + (zs == xs)) + cell + std::get<0>(pair);
  });
  on_cpu_targets([&](auto target) {
    const auto run = [&](Index ys, Index zs, Index ws, const Ints& at) {
      return [&, ys, zs, ws, at] {
        return program(target, Ints(2, 1), Ints(ys, 1), Longs(zs, 2), Ints(ws, 3),
                       weft::Array<int, 2>(1, 1), at);
      };
    };
    CHECK(raises<weft::ShapeError>(run(3, 2, 2, {0, 0}), {lines[0]}));
    CHECK(raises<weft::ShapeError>(run(2, 3, 2, {0, 0}), {lines[1]}));
    CHECK(raises<weft::ShapeError>(run(2, 2, 3, {0, 0}), {lines[2]}));
    CHECK(raises<weft::IndexError>(run(2, 2, 2, {1, 0}), {lines[3]}));
    CHECK(raises<weft::IndexError>(run(2, 2, 2, {0, 2}), {lines[4]}));
    CHECK(run(2, 2, 2, {0, 0})() == 21);
  });
}

TEST_CASE("require passes its value on or raises its message") {
  on_every_target([&](auto target) {
    CHECK(raises<weft::Error>([&] { return roots(target, Floats{4, -1}); },
                              {"negative area", requirement_line}));
    CHECK(close_to(roots(target, Floats{4, 9}), {2, 3}, 1e-6));
  });
}

TEST_CASE("an error in a live expression names the line of its eval") {
  const Ints xs(1234);
  const auto table = weft::view(xs);
  const auto lookups = weft::map([table](auto i) { return table[i]; }, Ints{0, 5678});
  on_every_target([&](auto target) {
    const std::string eval_line = line_below(1);
    const auto evaluate = [&] { return weft::eval(target, lookups); };
    CHECK(raises<weft::IndexError>(evaluate, {"5678", "1234", eval_line}));
  });
}

TEST_CASE("sizes are checked before anything is written") {
  constexpr auto two_results = weft::fn([](auto xs, auto ys, auto zs) {
    return std::tuple{weft::scan(weft::plus, 0, xs), weft::reverse(ys + zs)};
  });
  on_every_target([&](auto target) {
    Ints first{-1, -1}, second{-1, -1, -1};
    const Ints two{1, 2}, three{1, 2, 3};
    CHECK(raises<weft::ShapeError>(
        [&] { two_results.into(first, second)(target, two, three, two); }));
    CHECK(
        raises<weft::ShapeError>([&] { two_results.into(first, second)(target, two, two, two); }));
    CHECK(same(first, {-1, -1}));
    CHECK(same(second, {-1, -1, -1}));

    two_results.into(first, second)(target, two, three, three);
    CHECK(same(first, {1, 3}));
    CHECK(same(second, {6, 4, 2}));
  });
}

TEST_CASE("a failed value drives no loop") {
  // If a failed step were taken as 0, the walk would never end.
  constexpr auto walk = weft::fn([](auto steps, auto choices) {
    return weft::map(
        [&](auto choice) {
          return weft::loop_while(
              0.0, [](auto x) { return x != 1; }, [&](auto x) { return x + steps[choice]; });
        },
        choices);
  });
  const Doubles steps{0.25, 0.5};
  on_every_target([&](auto target) {
    Ints choices(257, 1);
    CHECK(same(walk(target, steps, choices), Doubles(257, 1)));
    choices[100] = 2;
    CHECK(raises<weft::IndexError>([&] { return walk(target, steps, choices); }));
  });
}

TEST_CASE("a failed value drives no allocation and no address") {
  constexpr auto build = weft::fn([](auto xs, auto d) {
    auto n = weft::sum(xs / d);
    return std::tuple{weft::iota((Index{1} << 50) - (n << 48)), xs[n - 4]};
  });
  on_every_target([&](auto target) {
    CHECK(raises<weft::ArithmeticError>([&] { return build(target, Ints{2, 6}, 0); }));
    const auto [empty, first] = build(target, Ints{2, 6}, 2);
    CHECK(same(empty, {}));
    CHECK(first == 2);
  });
}

TEST_CASE("a read that an inner loop repeats still waits for its bounds check") {
  constexpr auto program = weft::fn([](auto table, auto keys, auto steps) {
    return weft::map(
        [&](auto key) {
          return weft::loop(steps, 0, [&](auto, auto total) { return 3 * total + table[key]; });
        },
        keys);
  });
  Longs keys(1000, 1);
  keys[500] = Index{1} << 40;
  on_every_target([&](auto target) {
    CHECK(raises<weft::IndexError>([&] { return program(target, Ints{1, 2}, keys, 5); }));
    CHECK(same(program(target, Ints{1, 2}, keys, 0), Ints(1000, 0)));
  });
}
