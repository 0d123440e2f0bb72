// Every way to spread a nest over the device gives the same answer, and sizes choose among them.
#include "gpu/watch.hpp"

using namespace support;

namespace {

Affine step_at(Index i) { return {3, i}; }

}  // namespace

TEST_CASE("reductions and scans keep their order at every block size", "[simulated]") {
  constexpr auto composed = weft::fn([](auto n) {
    auto steps = weft::map([](auto i) { return std::tuple{Index{3}, i}; }, weft::iota(n));
    return std::tuple{weft::reduce(compose, Affine{5, 9}, steps), weft::sum(weft::iota(n) + 1),
                      std::get<1>(weft::unzip(weft::scan(compose, Affine{5, 9}, steps)))};
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const int block : {32, 128})
      // The last is more than two groups of tiles of the smaller block.
      for (const Index n : {1, 31, 33, 257, 1025, 8500}) {
        CAPTURE(block, n);
        Affine state{5, 9};
        const auto shifts =
            tabulated(n, [&](Index i) { return std::get<1>(state = compose(state, step_at(i))); });
        const auto [total, sum, running] = composed(shrunk(gpu, block), n);
        CHECK(total == state);
        CHECK(sum == n * (n + 1) / 2);
        CHECK(same(running, shifts));
      }
  });
}

TEST_CASE("a row goes to a thread, a warp, a block or the whole device") {
  constexpr auto ranked = weft::fn([](auto a) {
    return weft::map(
        [](auto row) { return weft::reverse(weft::scan(weft::plus, 0, row - weft::minimum(row))); },
        a);
  });
  on_gpus([&](const weft::Gpu& gpu) {
    const Index units = gpu.queue().properties().units;
    const std::tuple<Index, Index, const char*> cases[] = {{4096 * units, 4, "a thread for each"},
                                                           {64 * units, 512, "a warp for each"},
                                                           {units, 30'000, "a block for each"},
                                                           {1, 1 << 20, "from the host"}};
    for (const auto& [rows, columns, team] : cases) {
      CAPTURE(rows, columns);
      const auto xs = tabulated(
          rows, columns, [](Index i, Index j) { return static_cast<int>(i + (j > 0 ? 1 : 0)); });
      const Watch watch(gpu);
      CHECK(same(ranked(watch.gpu, weft::view(xs.data(), rows, columns)),
                 tabulated(rows * columns, [n = columns](Index k) { return n - 1 - k % n; })));
      CHECK(watch.saw(team));
    }
  });
}

TEST_CASE("irregular rows go to teams by their length, also under a fold", "[simulated]") {
  constexpr auto sums = weft::fn([](auto lengths) {
    auto each = weft::map(
        [](auto k) {
          return weft::sum(weft::filter([](auto i) { return i % 2 == 1; }, weft::iota(k)));
        },
        lengths);
    return weft::scan(weft::plus, 0, each);
  });
  Longs lengths(200, 3);
  lengths[7] = 20, lengths[100] = 300, lengths[101] = 0, lengths[150] = 3000;
  Index total = 0;
  const auto expected =
      tabulated(200, [&](Index i) { return total += lengths[i] / 2 * (lengths[i] / 2); });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(shrunk(gpu, 64, {.thread_row = 8, .warp_row = 64, .block_row = 512}));
    CHECK(same(sums(watch.gpu, lengths), expected));
    CHECK(sums.explain(gpu, lengths).kernels() == sums.explain(lengths).kernels() + 1);
    CHECK(watch.saw("a warp for each iteration, 3 in all"));
    CHECK(watch.saw("a block for each iteration, 2 in all"));
    CHECK(watch.saw("iteration 150, which fills the device"));
  });
}

TEST_CASE("rows that need more scratch than was foreseen get it", "[simulated]") {
  constexpr auto middles = weft::fn([](auto lengths) {
    return weft::map([](auto k) { return weft::scan(weft::plus, 0, weft::iota(k))[k / 2]; },
                     lengths);
  });
  const auto lengths = random_integers<Index>(100, 1, 100);
  on_gpus([&](const weft::Gpu& gpu) {
    CHECK(same(middles(shrunk(gpu, 64, {.scratch_bytes = 256}), lengths),
               tabulated(100, [&](Index i) { return lengths[i] / 2 * (lengths[i] / 2 + 1) / 2; })));
  });
}

TEST_CASE("few bins are kept in shared memory, and many are not", "[simulated]") {
  constexpr auto count = weft::fn([](auto bins, auto keys) {
    return weft::reduce_by_index(weft::replicate(bins, std::int16_t{1}), weft::plus, keys,
                                 std::int16_t{1});
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const int bins : {3, 1001, 20'001}) {
      const auto keys = random_integers(3000, -1, bins);
      std::vector<std::int16_t> expected(bins, 1);
      for (const int key : keys)
        if (key >= 0 && key < bins) ++expected[key];
      const Watch watch(gpu);
      CHECK(same(count(watch.gpu, bins, keys), expected));
      CHECK(watch.saw(bins < 20'000 ? "bins in shared memory" : "hottest bins"));
    }
  });
}

TEST_CASE("a nest that only moves elements is a copy") {
  constexpr auto turned = weft::fn([](auto a) { return weft::reverse(weft::transpose(a)); });
  const auto xs = tabulated(70 * 45, [](Index k) { return k; });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    CHECK(same(turned(watch.gpu, weft::view(xs.data(), 70, 45)), {45, 70},
               tabulated(45, 70, [](Index i, Index j) { return j * 45 + 44 - i; })));
    CHECK(watch.saw("a copy"));
  });
}

TEST_CASE("a map of maps of reductions is tiled, whatever its operator and layout", "[simulated]") {
  constexpr auto shortest = weft::fn([](auto batch, auto caps, auto b) {
    return weft::map(
        [&](auto a) {
          return weft::map(
              [&](auto row, auto cap) {
                return weft::map(
                    [&](auto column) { return weft::reduce(weft::min, cap, row + column) - 1; },
                    weft::transpose(b));
              },
              a, caps);
        },
        batch);
  });
  constexpr Index n = 19, m = 67, depth = 21;
  on_gpus([&](const weft::Gpu& gpu) {
    const Index count = gpu.queue().properties().units;
    const auto xs = random_integers(count * n * depth, 0, 999, 1);
    const auto caps = random_integers(n, 100, 500, 3);
    const auto ys = random_integers(depth * m, 0, 999, 2);
    for (const auto b :
         {weft::view(ys.data(), depth, m), weft::transpose(weft::view(ys.data(), m, depth))})
      for (const int block : {64, 256}) {
        const auto expected = tabulated(count * n, m, [&](Index i, Index j) {
          int least = caps[i % n];
          for (Index k = 0; k < depth; ++k) least = std::min(least, xs[i * depth + k] + b(k, j));
          return least - 1;
        });
        const Watch watch(shrunk(gpu, block));
        CHECK(same(shortest(watch.gpu, weft::view(xs.data(), count, n, depth), caps, b), expected));
        CHECK(watch.saw("a block for each tile"));
      }
  });
}

TEST_CASE("large work has its small sizes built in and its temporaries on the chip",
          "[simulated]") {
  constexpr auto kept = weft::fn([](auto a) {
    return weft::map(
        [](auto row) {
          auto running = weft::scan(weft::plus, 0, row);
          return weft::sum(running * weft::reverse(running)) +
                 weft::sum(weft::filter([](auto x) { return x > 4; }, row));
        },
        a);
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const auto& [rows, columns] : {std::pair<Index, Index>{700, 12}, {700, 7}, {12, 1100}}) {
      CAPTURE(columns);
      const auto xs = random_integers(rows * columns, 0, 9);
      const auto a = weft::view(xs.data(), rows, columns);
      const auto expected = kept(a);
      CHECK(same(kept(shrunk(gpu, 64, {.special_work = 0}), a),
                 Longs(expected.begin(), expected.end())));
    }
  });
}

TEST_CASE("a filter packs each tile in shared memory", "[simulated]") {
  constexpr auto odd =
      weft::fn([](auto xs) { return weft::filter([](auto x) { return x % 2 == 1; }, xs); });
  const auto xs = random_integers(2500, 0, 99);
  Ints expected = xs;
  std::erase_if(expected, [](int x) { return x % 2 == 0; });
  on_gpus([&](const weft::Gpu& gpu) { CHECK(same(odd(shrunk(gpu, 64), xs), expected)); });
}

TEST_CASE("offsets beyond 32 bits are computed in 64") {
  constexpr auto picked = weft::fn([](auto xs, auto scale) {
    return weft::tabulate(weft::length(xs), [&](auto i) { return xs[i * scale / (2 * scale)]; });
  });
  const auto xs = random_integers(100, 0, 999);
  on_gpus([&](const weft::Gpu& gpu) {
    for (const Index scale : {Index{3}, Index{30'000'001}, Index{1} << 40})
      CHECK(same(picked(gpu, xs, scale), tabulated(100, [&](Index i) { return xs[i / 2]; })));
  });
}

TEST_CASE("a nest with too few rows is reshaped", "[simulated]") {
  constexpr auto stages = weft::fn([](auto a) {
    auto score = [](auto row) {
      auto running = weft::scan(weft::plus, 0, row - weft::minimum(row));
      return weft::sum(running * weft::reverse(running)) + running[row[0]];
    };
    auto scores = weft::map(score, a);
    return std::tuple{scores, weft::sum(scores)};
  });
  constexpr auto totals = weft::fn([](auto a) { return weft::sum(a, weft::axis<1>); });
  constexpr Index rows = 2, columns = 6001;
  auto xs = random_integers<Index>(rows * columns, 0, 9);
  const auto a = weft::view(xs.data(), rows, columns);
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu.tuned({.block = 32, .launch_cost = 100}));
    const auto [expected, expected_sum] = stages(a);
    const auto [scores, sum] = stages(watch.gpu, a);
    CHECK(same(scores, {expected(0), expected(1)}));
    CHECK(sum == expected_sum);
    CHECK(watch.saw("runs for all of them at once"));
    const Index kept = std::exchange(xs[columns], columns);
    CHECK(raises<weft::IndexError>([&] { return stages(watch.gpu, a); }, {"6001"}));
    xs[columns] = kept;

    for (const auto layout : {a, weft::transpose(weft::view(xs.data(), columns, rows))}) {
      const Watch parts(gpu.tuned({.block = 32, .launch_cost = 1000}));
      const auto sums = totals(layout);
      CHECK(same(totals(parts.gpu, layout), {sums(0), sums(1)}));
      CHECK(parts.saw("each is reduced in"));
    }
  });
}

TEST_CASE("a sum of float rows reduces each column") {
  constexpr auto totals = weft::fn([](auto a) { return weft::sum(a, weft::axis<0>); });
  const auto xs = tabulated(5000, 7, [](Index, Index j) { return static_cast<float>(j); });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    CHECK(same(totals(watch.gpu, weft::view(xs.data(), 5000, 7)),
               tabulated(7, [](Index j) { return 5000.f * static_cast<float>(j); })));
    CHECK(watch.saw("each column is reduced"));
  });
}
