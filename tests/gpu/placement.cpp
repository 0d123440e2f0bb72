// What runs on the host, what stays on the device, and what travels between them.
#include "gpu/watch.hpp"

using namespace support;

TEST_CASE("a scalar that only feeds kernels stays on the device") {
  constexpr auto centred =
      weft::fn([](auto xs) { return xs - weft::sum(xs) / weft::cast<float>(weft::length(xs)); });
  on_gpus([&](const weft::Gpu& gpu) {
    const auto xs = weft::to_device(gpu, Floats{1, 2, 6});
    const Watch watch(gpu);
    const auto result = centred(xs);
    CHECK(watch.stats().launches == 2);
    CHECK(watch.stats().uploads + watch.stats().downloads == 0);
    CHECK(same(weft::to_host(result), {-2, -1, 3}));
  });
}

TEST_CASE("a sequential step between parallel ones moves its array once each way") {
  constexpr auto chase = weft::fn([](auto xs) {
    auto walked = weft::loop(weft::length(xs) - 1, xs * 2, [](auto i, auto state) {
      return weft::update(state, i + 1, state[i] + 1);
    });
    return weft::sum(walked * xs);
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const Index n : {100, 100'000}) {
      const Watch watch(gpu);
      CHECK(chase(watch.gpu, Longs(n, 1)) == 2 * n + n * (n - 1) / 2);
      CHECK(watch.saw("on the host: it is sequential"));
      CHECK(watch.stats().launches == 2);
      CHECK(watch.stats().bytes_uploaded == 2 * n * 8);
      CHECK(watch.stats().uploads == 2);
      CHECK(watch.stats().downloads == 2);
    }
  });
}

TEST_CASE("a loop of small kernels runs on the host, and one of large kernels on the device") {
  constexpr auto drift = weft::fn([](auto xs, auto steps) {
    auto step = [](auto i, auto state) {
      auto [cells, marks, total] = state;
      return std::tuple{weft::rotate(1, cells) + 1,
                        weft::reduce_by_index(marks, weft::plus, cells % 2, i),
                        total + weft::sum(cells)};
    };
    return weft::loop(steps, std::tuple{xs, weft::replicate(2, Index{0}), Index{0}}, step);
  });
  on_gpus([&](const weft::Gpu& gpu) {
    for (const auto& [n, steps] : {std::pair<Index, Index>{4, 1000}, {300'000, 10}}) {
      const Watch watch(gpu);
      const auto [cells, marks, total] = drift(watch.gpu, Longs(n), steps);
      CHECK(same(cells, Longs(n, steps)));
      CHECK(same(marks, {n * (steps / 2) * (steps / 2 - 1), n * (steps / 2) * (steps / 2)}));
      CHECK(total == n * steps * (steps - 1) / 2);
      CHECK((watch.stats().launches >= steps) == (n > 4));
      CHECK(static_cast<bool>(watch.saw("on the host:")) == (n == 4));
    }
  });
}

TEST_CASE("cpu_function keeps its work and its data on the host") {
  constexpr auto numbered = weft::fn([](auto xs) {
    return weft::iota(3) + weft::cpu_function([](auto ys) { return weft::sum(ys); })(xs);
  });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    CHECK(same(numbered(watch.gpu, Longs(1000, 1)), {1000, 1001, 1002}));
    CHECK(watch.saw("cpu_function"));
    CHECK(watch.stats().launches == 1);
    CHECK(watch.stats().bytes_uploaded <= 8);
  });
}

TEST_CASE("the host reads single elements until the whole array is cheaper") {
  constexpr auto probe = weft::fn([](auto xs, auto i) { return xs[i] + xs[i + 1]; });
  on_gpus([&](const weft::Gpu& gpu) {
    const auto xs = weft::to_device(gpu, Ints(100'000, 3));
    const Watch watch(gpu);
    CHECK(probe(xs, 5) == 6);
    CHECK(watch.stats().bytes_downloaded == 8);
    CHECK(probe(gpu.tuned({.single_accesses = 0, .bytes_per_access = 1 << 20}), xs, 5) == 6);
    CHECK(watch.stats().bytes_downloaded == 8 + 400'000);
  });
}

TEST_CASE("best keeps small work on the CPU, and gives the same answers wherever steps run") {
  constexpr auto spread = weft::fn([](auto xs) { return xs - weft::minimum(xs); });
  const auto xs = random_integers(1 << 20, 5, 99);
  const auto expected = tabulated(1 << 20, [&](Index i) { return xs[i] - 5; });
  CHECK(same(spread(weft::best(), xs), expected));
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    CHECK(same(spread(weft::best(watch.gpu), Ints{7, 4}), {3, 0}));
    CHECK(watch.stats().launches + watch.stats().uploads == 0);
    CHECK(same(spread(weft::best(watch.gpu), xs), expected));
    CHECK(watch.saw(" on the host"));
    CHECK(same(weft::to_host(spread(weft::best(), weft::to_device(gpu, xs))), expected));
  });
}
