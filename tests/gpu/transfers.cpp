// How host data reaches the device: in pieces, in slices, or not at all.
#include "gpu/watch.hpp"

using namespace support;

namespace {

// Has the GPU stream small arrays, and as if it had no more memory than `bytes`.
weft::Gpu streaming(const weft::Gpu& gpu, Index slice_bytes, Index bytes = Index{1} << 30) {
  const auto memory = static_cast<double>(gpu.queue().properties().memory_bytes);
  return gpu.tuned({.staged_bytes = slice_bytes / 4,
                    .slice_bytes = slice_bytes,
                    .memory_share = std::min(0.9, static_cast<double>(bytes) / memory),
                    .share_with_gpu = false});
}

}  // namespace

TEST_CASE("a transfer in pieces arrives whole", "[cuda]") {
  on_gpus([](const weft::Gpu& gpu) {
    for (const Index n : {255, 256, 257, 100'003}) {
      const auto xs = random_integers(n, 0, 1 << 30);
      CHECK(same(weft::to_host(weft::to_device(gpu.tuned({.staged_bytes = 1024}), xs)), xs));
    }
  });
}

TEST_CASE("maps, reductions, scans and histograms take more data than the device holds", "[cuda]") {
  constexpr auto program = weft::fn([](auto xs) {
    auto steps = weft::map([](auto x) { return std::tuple{Index{3}, x}; }, xs);
    auto running = weft::scan(weft::plus, 7, xs);
    return std::tuple{running - weft::maximum(xs), weft::reduce(compose, Affine{5, 9}, steps),
                      weft::reduce_by_index(weft::replicate(10, Index{1}), weft::plus, xs, 1)};
  });
  const auto xs = random_integers<Index>(1'700'001, 0, 9);
  Affine composed{5, 9};
  Longs counts(10, 1);
  Index total = 7;
  const auto expected = tabulated(std::ssize(xs), [&](Index i) {
    composed = compose(composed, Affine{3, xs[i]});
    ++counts[xs[i]];
    return (total += xs[i]) - 9;
  });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(streaming(gpu, 1 << 20, 8 << 20));
    const auto [running, state, histogram] = program(watch.gpu, xs);
    CHECK(same(running, expected));
    CHECK(state == composed);
    CHECK(same(histogram, counts));
    CHECK(watch.saw("streamed in"));
  });
}

TEST_CASE("slices follow rows, neighbours and reversals, and a table stays whole",
          "[cuda][simulated]") {
  constexpr auto program = weft::fn([](auto a, auto table) {
    auto n = weft::length(a);
    return weft::tabulate(n, weft::extent(a, 1), [&](auto i, auto j) {
      return table[a(weft::min(n - i, n - 1), j)] - a(n - 1 - i, j);
    });
  });
  constexpr Index n = 101, m = 37;
  auto xs = random_integers(n * m, 0, 49);
  const auto table = random_integers(50, 0, 999, 2);
  const auto expected = tabulated(n, m, [&](Index i, Index j) {
    return table[xs[std::min(n - i, n - 1) * m + j]] - xs[(n - 1 - i) * m + j];
  });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(streaming(gpu, 4096));
    CHECK(same(program(watch.gpu, weft::view(xs.data(), n, m), table), expected));
    CHECK(watch.saw("streamed in 7 slices"));
    CHECK(watch.stats().uploads == 2);
    CHECK(watch.stats().bytes_downloaded == n * m * 4);
    const int kept = std::exchange(xs[40 * m], 50);
    CHECK(raises<weft::IndexError>(
        [&] { return program(watch.gpu, weft::view(xs.data(), n, m), table); }, {"50"}));
    xs[40 * m] = kept;
  });
}

TEST_CASE("a streamed map may write over its argument") {
  on_gpus([&](const weft::Gpu& gpu) {
    auto xs = tabulated(10'001, [](Index i) { return i; });
    const Watch watch(streaming(gpu, 8192));
    weft::assign(watch.gpu, xs, weft::view(xs) * 2);
    CHECK(same(xs, tabulated(10'001, [](Index i) { return 2 * i; })));
    CHECK(watch.saw("streamed in"));
  });
}

TEST_CASE("a device that shares the host's memory copies no array") {
  constexpr auto chase = weft::fn([](auto xs) {
    return xs * weft::loop(weft::length(xs) - 1, xs * 2, [](auto i, auto state) {
             return weft::update(state, i + 1, state[i] + 1);
           });
  });
  on_gpus([&](const weft::Gpu& gpu) {
    if (!gpu.queue().properties().shares_memory) {
      WARN("Skipped: " << gpu.name() << " has memory of its own");
      return;
    }
    const Watch watch(gpu.tuned({.share_with_cpu = true}));
    Longs xs(1000, 1);
    const auto expected = tabulated(1000, [](Index i) { return i + 2; });
    CHECK(same(chase(watch.gpu, xs), expected));
    chase.into(xs)(watch.gpu, xs);
    CHECK(same(xs, expected));
    CHECK(watch.stats().launches == 4);
    CHECK(watch.stats().uploads + watch.stats().downloads == 0);
  });
}
