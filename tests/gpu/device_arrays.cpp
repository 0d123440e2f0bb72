// Arrays that live on the device: as arguments, as results, as destinations, and their copies.
#include "gpu/watch.hpp"

using namespace support;

namespace {

struct Particle {
  float x;
  int id;
  double mass;
};

constexpr auto doubled = weft::fn([](auto xs) { return xs * 2; });

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Particle, x, id, mass);

TEST_CASE("device data runs where it is, and its results stay there") {
  on_gpus([](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    const weft::DeviceArray<int> xs = weft::to_device(watch.gpu, Ints{1, 2, 3});
    const weft::DeviceArray<int> ys = doubled(doubled(xs));
    CHECK(watch.stats().launches == 2);
    CHECK(watch.stats().uploads == 1);
    CHECK(watch.stats().downloads == 0);
    CHECK(same(weft::to_host(ys), {4, 8, 12}));
    CHECK(watch.stats().bytes_downloaded == 12);

    const Ints offsets{10, 20, 30};
    CHECK(weft::eval(weft::sum(weft::map([&](auto i) { return xs[i] + ys[2]; }, weft::iota(3)) +
                               offsets)) == 102);
  });
}

TEST_CASE("new values and sizes compile nothing") {
  constexpr auto shifted_sum = weft::fn([](auto xs, auto shift) { return weft::sum(xs + shift); });
  on_gpus([&](const weft::Gpu& gpu) {
    CHECK(shifted_sum(gpu, Ints{1}, 1) == 2);
    const Watch watch(gpu);
    for (const Index n : sizes)
      CHECK(shifted_sum(gpu, Ints(n, 1), static_cast<int>(n)) == n * (n + 1));
    CHECK(watch.stats().compilations == 0);
  });
}

TEST_CASE("a DeviceArray is a value, zeroed when made") {
  on_gpus([](const weft::Gpu& gpu) {
    weft::DeviceArray<int, 2> a(gpu, 2, 3);
    const weft::DeviceArray<int, 2> copy = a;
    weft::assign(a[1], 7);
    CHECK(same(weft::to_host(a), {2, 3}, {0, 0, 0, 7, 7, 7}));
    CHECK(weft::eval(a(1, 2)) == 7);
    CHECK(same(weft::to_host(copy), {2, 3}, Ints(6)));
    CHECK(same(weft::to_host(weft::device_view(gpu, a.data() + 2, 2)), {0, 7}));
    CHECK(same(weft::to_host(doubled(weft::DeviceArray<int>(gpu, 0))), {}));
    CHECK(raises<weft::ShapeError>([&] { return weft::DeviceArray<int>(gpu, -1); }));
  });
}

TEST_CASE("freed memory is reused, and too much is an error that the device survives") {
  on_gpus([](const weft::Gpu& gpu) {
    const void* const first = weft::DeviceArray<float>(gpu, 123'456).data();
    CHECK(weft::DeviceArray<float>(gpu, 123'456).data() == first);
    CHECK(raises<weft::DeviceError>([&] { return weft::DeviceArray<float>(gpu, Index{1} << 48); },
                                    {"no room"}));
    CHECK(same(doubled(gpu, Ints{4}), {8}));
  });
}

TEST_CASE("results go to the host, to the device and over their own arguments") {
  constexpr auto less_first =
      weft::fn([](auto a) { return weft::map([](auto row) { return row - row[0]; }, a); });
  on_gpus([&](const weft::Gpu& gpu) {
    auto xs = weft::to_device(gpu, Ints{1, 2, 3, 4});
    Ints on_host(4);
    doubled.into(on_host)(xs);
    CHECK(same(on_host, {2, 4, 6, 8}));
    doubled.into(weft::reverse(xs))(on_host);
    CHECK(same(weft::to_host(xs), {16, 12, 8, 4}));
    doubled.into(xs)(xs);
    CHECK(same(weft::to_host(xs), {32, 24, 16, 8}));
    doubled.into(weft::slice(xs, 1, 4))(weft::slice(xs, 0, 3));
    CHECK(same(weft::to_host(xs), {32, 64, 48, 32}));
    CHECK(raises<weft::ShapeError>([&] { doubled.into(xs)(Ints{1}); }, {"[1]", "[4]"}));
    CHECK(raises<weft::ShapeError>([&] { weft::assign(xs, Ints{1}); }, {"[1]", "[4]"}));

    const auto cells = tabulated(40 * 3000, [](Index k) { return static_cast<int>(k); });
    auto a = weft::to_device(gpu, weft::view(cells.data(), 40, 3000));
    less_first.into(a)(a);
    CHECK(same(weft::to_host(a), tabulated(40, 3000, [](Index, Index j) { return j; })));
  });
}

TEST_CASE("only the fields that are used travel, and structs can live on the device") {
  constexpr auto moment = weft::fn(
      [](auto ps) { return weft::sum(weft::map([](auto p) { return p[&Particle::x] * 2; }, ps)); });
  constexpr auto renumber = weft::fn([](auto ps) {
    return weft::map([](auto p) { return weft::with(p, &Particle::id, p[&Particle::id] + 1); }, ps);
  });
  const auto particles =
      tabulated(1000, [](Index i) { return Particle{1.5f, static_cast<int>(i), 2.5}; });
  on_gpus([&](const weft::Gpu& gpu) {
    const Watch watch(gpu);
    CHECK(moment(gpu, particles) == 3000);
    CHECK(moment(gpu, weft::reverse(particles)) == 3000);
    CHECK(watch.stats().bytes_uploaded == 2 * 1000 * sizeof(float));

    const weft::DeviceArray<Particle> moved = renumber(weft::to_device(gpu, particles));
    const Particle first = weft::to_host(weft::reverse(moved))(0);
    CHECK(std::tuple{first.x, first.id, first.mass} == std::tuple{1.5f, 1000, 2.5});
  });
}

TEST_CASE("any layout is copied to any other, in every direction", "[simulated]") {
  using Cell = std::int16_t;
  constexpr Index room = 1 << 16;
  std::mt19937_64 engine(1);
  // Axes in any order, each reversed or not, with or without gaps.
  const auto random_layout = [&](const std::array<Index, 3>& extents) {
    std::array<int, 3> order{0, 1, 2};
    std::shuffle(order.begin(), order.end(), engine);
    weft::Lmad<3> lmad{extents};
    Index stride = 1;
    for (const int axis : order) {
      lmad.strides[axis] = stride;
      stride *= extents[axis] + (engine() % 3 == 0 ? 1 : 0);
    }
    lmad.offset = static_cast<Index>(engine() % 50);
    return engine() % 2 ? lmad.reversed(static_cast<int>(engine() % 3)) : lmad;
  };
  const auto numbers = tabulated(room, [](Index k) { return static_cast<Cell>(k); });
  on_gpus([&](const weft::Gpu& gpu) {
    for (int trial = 0; trial < 24; ++trial) {
      const std::array<Index, 6> lengths{1, 2, 3, 9, 33, trial == 0 ? 0 : 37};
      const std::array<Index, 3> extents{lengths[engine() % 4], lengths[5 - trial % 6],
                                         lengths[engine() % 6]};
      const weft::Lmad<3> to = random_layout(extents);
      weft::Lmad<3> from = random_layout(extents);
      if (trial % 5 == 4) from.strides[trial % 3] = 0;
      CAPTURE(trial);
      std::vector<Cell> expected = numbers;
      for (Index k = 0; k < to.size(); ++k) {
        const std::array<Index, 3> at{k / extents[2] / extents[1], k / extents[2] % extents[1],
                                      k % extents[2]};
        expected[to.position(at)] = numbers[from.position(at)];
      }
      const auto original = weft::to_device(gpu, numbers);
      auto uploaded = original;
      auto overlapped = original;
      std::vector<Cell> downloaded = numbers;
      const Watch watch(gpu);
      weft::assign(gpu, weft::view(uploaded).relaid(to), weft::view(numbers).relaid(from));
      weft::assign(weft::view(overlapped).relaid(to), weft::view(overlapped).relaid(from));
      weft::assign(weft::view(downloaded).relaid(to), weft::view(original).relaid(from));
      CHECK(watch.stats().uploads + watch.stats().downloads <= 2);
      CHECK(same(weft::to_host(uploaded), expected));
      CHECK(same(weft::to_host(overlapped), expected));
      CHECK(same(downloaded, expected));
    }
  });
}
