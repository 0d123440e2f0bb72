// What goes to something other than a nest's own kernel: sorts, matrix products and replayed loops.
#include "gpu/watch.hpp"

using namespace support;

TEST_CASE("the radix sort is stable at every block size", "[simulated]") {
  constexpr auto order = weft::fn([](auto keys) {
    return weft::sort_by([&](auto i) { return keys[i]; }, weft::iota(weft::length(keys)));
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const int block : {32, 128}) {
      const auto keys = random_integers<std::int16_t>(1100, -300, 300);
      auto expected = tabulated(1100, [](Index i) { return i; });
      std::ranges::sort(expected, {}, [&](Index i) { return std::pair(keys[i], i); });
      const Watch watch(shrunk(gpu, block, {.sort_items = 4}));
      CHECK(same(order(watch.gpu, keys), expected));
      CHECK(watch.saw("a radix sort of 1100 keys"));
    }
  });
}

TEST_CASE("plain products go to the library, in any layout and with any ending", "[cuda]") {
  constexpr auto product = weft::fn([](auto a, auto b) { return weft::matmul(a, b); });
  constexpr auto layers = weft::fn([](auto batch, auto b) {
    return weft::map([&](auto a) { return weft::max(weft::matmul(a, b), 0); }, batch);
  });
  constexpr Index n = 24, m = 40, depth = 16;
  const auto whole = [](Index count, int seed) {
    const auto ks = random_integers(count, -4, 4, seed);
    return Floats(ks.begin(), ks.end());
  };
  const Floats xs = whole(2 * n * depth + 1, 1), ys = whole(depth * m, 2);
  const auto expected = [&](auto a, auto b, float least) {
    return tabulated(a.extent(0), m, [&](Index i, Index j) {
      float sum = 0;
      for (Index k = 0; k < depth; ++k) sum += a(i, k) * b(k, j);
      return std::max(sum, least);
    });
  };
  on_gpus([&](const weft::Gpu& gpu) {
    const weft::Gpu eager = gpu.tuned({.library_product = 1, .library_bytes = 1 << 20});
    const auto check = [&](const auto& call, const auto& sums) {
      const Watch watch(eager);
      CHECK(same(call(watch.gpu), sums));
      CHECK(static_cast<bool>(watch.saw("cuBLASLt")) == gpu.queue().driver().can_multiply());
    };
    const auto on_device = weft::to_device(gpu, xs);
    const auto a = weft::view(xs.data() + 1, n, depth);
    for (const auto b :
         {weft::view(ys.data(), depth, m), weft::transpose(weft::view(ys.data(), m, depth))}) {
      for (const auto left : {a, weft::transpose(weft::view(xs.data(), depth, n))})
        check([&](auto on) { return product(on, left, b); }, expected(left, b, -1e9f));
      check(
          [&](auto on) {
            return weft::to_host(
                product(on, weft::device_view(gpu, on_device.data() + 1, n, depth), b));
          },
          expected(a, b, -1e9f));
      check([&](auto on) { return layers(on, weft::view(xs.data(), 2, n, depth), b); },
            expected(weft::view(xs.data(), 2 * n, depth), b, 0));
    }
    const auto narrow = [&]<class T>(T) {
      const std::vector<T> left(xs.begin() + 1, xs.end()), right(ys.begin(), ys.end());
      check(
          [&](auto on) {
            return product(on, weft::view(left.data(), n, depth),
                           weft::view(right.data(), depth, m));
          },
          expected(a, weft::view(ys.data(), depth, m), -1e9f));
    };
    narrow(weft::half{});
    narrow(weft::bfloat16{});
  });
}

TEST_CASE("a long loop of like steps is replayed", "[cuda]") {
  constexpr auto mix = weft::fn([](auto xs, auto steps) {
    return weft::loop(steps, std::tuple{xs, xs + 1}, [](auto /*step*/, auto state) {
      auto [older, newer] = state;
      return std::tuple{newer, (older * 3 + weft::reverse(newer) + weft::maximum(newer)) % 1009};
    });
  });
  const auto xs = random_integers<Index>(300, 0, 999);
  on_gpus([&](const weft::Gpu& gpu) {
    weft::Gpu::Tuning tuning;
    tuning.typical_rates.host_operation = 1;  // Keeps so small a loop off the host.
    for (const Index steps : {63, 64, 101}) {
      const Watch watch(gpu.tuned(tuning));
      const auto expected = std::get<1>(mix(xs, steps));
      CHECK(same(std::get<1>(mix(watch.gpu, xs, steps)), Longs(expected.begin(), expected.end())));
      CHECK(static_cast<bool>(watch.saw("steps replayed")) == (steps >= 64));
      CHECK(watch.stats().launches >= 2 * steps);
    }
  });
}
