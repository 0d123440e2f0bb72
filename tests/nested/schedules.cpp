// Programs and sizes that reach the CPU's panels, register tiles, split sums and skewed steps.
#include <algorithm>
#include <numeric>

#include "support/support.hpp"

using namespace support;

namespace {

// Whether the CPU may run several steps of the plan's first sequential loop at once.
bool is_stencil(const weft::Plan& plan) { return weft::cpu::has_stencil(plan.graph()); }

}  // namespace

TEMPLATE_TEST_CASE("short rows are read and written through panels", "", std::uint8_t, double) {
  using T = TestType;
  constexpr auto raised = weft::fn([](auto rows) {
    return weft::map(
        [](auto row) { return weft::cast<T>(row + weft::maximum(row) - row[0] + row[1]); }, rows);
  });
  for (const Index width : {2, 3, 4, 5, 9, 19})
    for (const Index pitch : {width, width + 1}) {
      CAPTURE(width, pitch);
      const Index rows = 1031;
      const auto xs = random_integers<T>((rows - 1) * pitch + width, 20, 60);
      const auto expected = tabulated(rows, width, [&](Index i, Index j) {
        const T* const row = &xs[i * pitch];
        return static_cast<T>(row[j] + *std::max_element(row, row + width) - row[0] + row[1]);
      });
      on_compiled_targets([&](auto target) {
        CHECK(same(raised(target, weft::strided_view(xs.data(), {rows, width}, {pitch, Index{1}})),
                   expected));
      });
    }
}

TEST_CASE("no panel is filled for windows that are out of range") {
  constexpr auto pooled = weft::fn([](auto xs, auto count, auto gap, auto width) {
    return weft::tabulate(
        count, [&](auto i) { return weft::sum(weft::slice(xs, i * gap, i * gap + width)); });
  });
  const Ints xs(1000, 1);
  on_cpu_targets([&](auto target) {
    CHECK(same(pooled(target, xs, 200, 5, 5), Longs(200, 5)));
    CHECK_THROWS_AS(pooled(target, xs, 200, Index{1} << 40, 5), weft::IndexError);
  });
}

TEST_CASE("small matrices go through panels too, unless their rows are padded") {
  constexpr auto squares = weft::fn(
      [](auto batch) { return weft::map([](auto a) { return weft::matmul(a, a); }, batch); });
  const Index count = 403, m = 3;
  for (const Index pitch : {m, m + 1}) {
    const auto xs = random_integers(count * m * pitch, -9, 9);
    const auto batch = weft::strided_view(xs.data(), {count, m, m}, {m * pitch, pitch, Index{1}});
    const auto expected = tabulated(count, m * m, [&](Index t, Index cell) {
      int sum = 0;
      for (Index k = 0; k < m; ++k) sum += batch(t, cell / m, k) * batch(t, k, cell % m);
      return sum;
    });
    on_cpu_targets([&](auto target) { CHECK(same(squares(target, batch), expected)); });
  }
}

TEST_CASE(
    "a gather in ragged rows runs ahead of them, but fails only for a row that is asked for") {
  constexpr auto totals = weft::fn([](auto offsets, auto indices, auto table) {
    return weft::map([&](auto row) { return weft::sum(weft::gather(table, row)); },
                     weft::segments(offsets, indices));
  });
  Ints offsets{3};
  for (const int length : random_integers(900, 0, 40))
    offsets.push_back(offsets.back() + (length == 7 ? 600 : length));
  const auto table = random_integers(77, -99, 99);
  auto indices = random_integers<std::int16_t>(offsets.back() + 2, 0, 76);
  indices.front() = indices.back() = -1;
  const auto expected = tabulated(900, [&](Index i) {
    Index sum = 0;
    for (int k = offsets[i]; k < offsets[i + 1]; ++k) sum += table[indices[k]];
    return sum;
  });
  on_cpu_targets(
      [&](auto target) { CHECK(same(totals(target, offsets, indices, table), expected)); });
  indices[5] = 77;
  on_cpu_targets([&](auto target) {
    CHECK_THROWS_AS(totals(target, offsets, indices, table), weft::IndexError);
  });
}

TEST_CASE("the pixels and channels of a picture make one flat loop, up to its clamped edges") {
  constexpr auto blurred = weft::fn([](auto picture) {
    auto h = weft::extent(picture, 0), w = weft::extent(picture, 1);
    return weft::tabulate(h, w, weft::extent(picture, 2), [&](auto i, auto j, auto c) {
      return weft::sum(weft::tabulate(3, [&](auto k) {
        return picture(weft::min(i + k, h - 1), weft::min(weft::max(j + k - 1, 0), w - 1), c);
      }));
    });
  });
  for (const auto [w, channels] : {Shape{211, 3}, Shape{1, 3}, Shape{9, 70}})
    for (const Index pitch : {channels, channels + 1}) {
      CAPTURE(w, channels, pitch);
      const Index h = 5;
      const auto xs = random_integers(h * w * pitch, -99, 99);
      const auto picture =
          weft::strided_view(xs.data(), {h, w, channels}, {w * pitch, pitch, Index{1}});
      const auto expected = tabulated(h * w, channels, [&, w = w](Index pixel, Index c) {
        Index sum = 0;
        for (Index k = 0; k < 3; ++k)
          sum += picture(std::min(pixel / w + k, h - 1),
                         std::clamp<Index>(pixel % w + k - 1, 0, w - 1), c);
        return sum;
      });
      on_cpu_targets([&](auto target) { CHECK(same(blurred(target, picture), expected)); });
    }
}

TEST_CASE("a reduction over products keeps its order when several run side by side") {
  constexpr auto nearest = weft::fn([](auto points, auto centres) {
    return weft::map([&](auto point) { return weft::argmax(weft::matmul(centres, point)); },
                     points);
  });
  const Index n = 211, d = 6;
  const auto points = random_integers(n * d, -1, 1);
  for (const Index k : {1, 4, 7}) {
    const auto centres = random_integers(k * d, -1, 1, 2);
    const auto expected = tabulated(n, [&](Index i) {
      const auto scores = tabulated(k, [&](Index c) {
        return std::inner_product(&points[i * d], &points[i * d] + d, &centres[c * d], 0);
      });
      return std::ranges::max_element(scores) - scores.begin();
    });
    on_compiled_targets([&](auto target) {
      CHECK(same(nearest(target, weft::view(points.data(), n, d), weft::view(centres.data(), k, d)),
                 expected));
    });
  }
}

TEST_CASE("a long sum under a small result is cut into parts, and starts only once") {
  constexpr auto gram = weft::fn([](auto a) {
    auto columns = weft::transpose(a);
    auto from_five = [](auto x, auto y) { return 2 * weft::reduce(weft::plus, 5, x * y); };
    return std::tuple(
        weft::map(
            [&](auto x) { return weft::map([&](auto y) { return from_five(x, y); }, columns); },
            columns),
        weft::map([](auto x) { return weft::maximum(x); }, columns));
  });
  for (const auto [rows, width] : {Shape{5003, 70}, Shape{1000, 70}, Shape{20011, 19}}) {
    CAPTURE(rows, width);
    const auto xs = random_integers(rows * width, -50, 50);
    Ints products(width * width, 10), largest(width, -50);
    for (Index k = 0; k < rows; ++k)
      for (Index i = 0; i < width; ++i) {
        largest[i] = std::max(largest[i], xs[k * width + i]);
        for (Index j = 0; j < width; ++j)
          products[i * width + j] += 2 * xs[k * width + i] * xs[k * width + j];
      }
    on_compiled_targets([&](auto target) {
      const auto [got_products, got_largest] = gram(target, weft::view(xs.data(), rows, width));
      CHECK(same(got_products, products));
      CHECK(same(got_largest, largest));
    });
  }
}

TEST_CASE("the steps of a stencil overlap in time, around a ring too") {
  // Two kernels a step, two states, and the step's number.
  constexpr auto waves = weft::fn([](auto start, auto steps) {
    auto step = [](auto t, auto state) {
      auto u = std::get<0>(state), v = std::get<1>(state);
      auto h = weft::extent(u, 0), w = weft::extent(u, 1);
      auto pulled = weft::tabulate(h, w, [&](auto i, auto j) {
        return v(i, j) + u((i + 2) % h, j) - u(i, (j + w - 1) % w) + weft::cast<unsigned>(t);
      });
      auto moved = weft::tabulate(h, w, [&](auto i, auto j) {
        return u(i, j) ^ pulled(weft::max(i - 1, 0), j) ^ pulled((i + h - 2) % h, (j + 1) % w);
      });
      return std::tuple(moved, pulled);
    };
    return std::get<0>(weft::loop(steps, std::tuple(start, start), step));
  });
  for (const auto [h, w] : {Shape{5, 40}, Shape{1009, 150}}) {
    CAPTURE(h, w);
    const auto start = random_integers<unsigned>(h * w, 0, 1000);
    auto u = start, v = start;
    const Index steps = 23;
    for (unsigned t = 0; t < steps; ++t) {
      v = tabulated(h, w, [&](Index i, Index j) {
        return v[i * w + j] + u[(i + 2) % h * w + j] - u[i * w + (j + w - 1) % w] + t;
      });
      u = tabulated(h, w, [&](Index i, Index j) {
        return u[i * w + j] ^ v[std::max<Index>(i - 1, 0) * w + j] ^
               v[(i + h - 2) % h * w + (j + 1) % w];
      });
    }
    const auto grid = weft::view(start.data(), h, w);
    CHECK(is_stencil(waves.explain(grid, steps)));
    on_compiled_targets([&](auto target) { CHECK(same(waves(target, grid, steps), u)); });
  }
}

TEST_CASE("a long vector's steps overlap too, unless they read far away") {
  constexpr auto smooth = weft::fn([](auto start, auto steps) {
    return weft::loop(steps, start, [](auto, auto u) {
      auto n = weft::length(u);
      return weft::tabulate(n, [&](auto i) {
        return u[i] + weft::select(i > 0, u[i - 1], 1U) * u[weft::min(i + 3, n - 1)];
      });
    });
  });
  constexpr auto mirror = weft::fn([](auto start) {
    return weft::loop(9, start, [](auto, auto u) { return u + weft::reverse(u); });
  });
  const Index n = 300'007, steps = 40;
  const auto start = random_integers<unsigned>(n, 0, 1000);
  auto u = start;
  for (Index t = 0; t < steps; ++t)
    u = tabulated(
        n, [&](Index i) { return u[i] + (i > 0 ? u[i - 1] : 1U) * u[std::min(i + 3, n - 1)]; });
  CHECK(is_stencil(smooth.explain(start, steps)));
  CHECK(!is_stencil(mirror.explain(start)));
  on_cpu_targets([&](auto target) { CHECK(same(smooth(target, start, steps), u)); });
}
