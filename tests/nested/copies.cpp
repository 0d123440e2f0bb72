// Copies between layouts, against a loop over their indices.
#include <algorithm>

#include "support/support.hpp"

using namespace support;

namespace {

using Axes = std::array<Index, 4>;

struct Layout {
  Axes strides{};
  Index origin = 0;
  Index cells = 1;
};

// The axes in any order, some reversed, padded or spaced; in a source, some repeated.
Layout random_layout(std::mt19937_64& engine, const Axes& extents, bool source) {
  std::array order{0, 1, 2, 3};
  for (int k = 3; k > 0; --k) std::swap(order[k], order[engine() % (k + 1)]);
  Layout layout;
  for (const int axis : order) {
    if (source && engine() % 12 == 0) continue;
    if (engine() % 8 == 0) layout.cells += 1 + static_cast<Index>(engine() % 3);
    const bool reversed = engine() % 5 == 0;
    layout.strides[axis] = reversed ? -layout.cells : layout.cells;
    if (reversed) layout.origin += layout.cells * std::max<Index>(extents[axis] - 1, 0);
    layout.cells *= std::max<Index>(extents[axis], 1);
  }
  return layout;
}

template <class T>
bool copies_right(const weft::Cpu& cpu, const Axes& extents, const Layout& to, const Layout& from,
                  bool overlap) {
  auto memory = tabulated(to.cells + from.cells,
                          [](Index i) { return static_cast<T>(i * 40503 % 16777213); });
  const Index start = overlap ? to.cells / 2 : to.cells;
  const auto dest = weft::strided_view(
      memory.data() + to.origin, {extents[0], extents[1], extents[2], extents[3]},
      {to.strides[0], to.strides[1], to.strides[2], to.strides[3]});
  const auto source = weft::strided_view(
      memory.data() + start + from.origin, {extents[0], extents[1], extents[2], extents[3]},
      {from.strides[0], from.strides[1], from.strides[2], from.strides[3]});
  auto expected = memory;
  for (Index i = 0; i < extents[0]; ++i)
    for (Index j = 0; j < extents[1]; ++j)
      for (Index k = 0; k < extents[2]; ++k)
        for (Index l = 0; l < extents[3]; ++l)
          expected[&dest(i, j, k, l) - memory.data()] = source(i, j, k, l);
  weft::assign(cpu, dest, source);
  return memory == expected;
}

}  // namespace

TEMPLATE_TEST_CASE("assign copies between random layouts", "", std::uint8_t, std::int16_t, float,
                   double) {
  std::mt19937_64 engine(sizeof(TestType));
  for (int trial = 0; trial < 300; ++trial) {
    constexpr Index choices[] = {1, 1, 1, 2, 3, 4, 5, 9, 17, 70, 301};
    Axes extents{};
    for (Index room = 60'000; Index & extent : extents)
      room /= extent = std::min(room, choices[engine() % std::size(choices)]);
    if (trial % 50 == 0) extents[engine() % 4] = 0;
    const Layout to = random_layout(engine, extents, false);
    const Layout from = random_layout(engine, extents, true);
    CAPTURE(trial, extents, to.strides, from.strides);
    on_cpu_targets([&](const weft::Cpu& cpu) {
      CHECK(copies_right<TestType>(cpu, extents, to, from, trial % 7 == 0));
    });
  }
}

TEST_CASE("so do copies that are large enough to bypass the caches") {
  std::mt19937_64 engine(1);
  for (const Axes& extents : {Axes{1, 1, 1801, 1811}, Axes{1, 3, 1024, 1027}, Axes{43, 31, 64, 39}})
    for (int trial = 0; trial < 3; ++trial) {
      const Layout to = random_layout(engine, extents, false);
      const Layout from = random_layout(engine, extents, true);
      CAPTURE(extents, to.strides, from.strides);
      CHECK(copies_right<double>(weft::par, extents, to, from, false));
    }
}
