// Array and View as host code sees them.
#include "support/support.hpp"

using namespace support;

TEST_CASE("an Array is zeroed and row-major") {
  weft::Array<float, 2> a(2, 3);
  CHECK(same(a, {2, 3}, {0, 0, 0, 0, 0, 0}));
  a(1, 0) = 5;
  CHECK(a.data()[3] == 5);
  CHECK(a.size() == 6);
  CHECK(a.end() - a.begin() == 6);
}

TEST_CASE("an Array is zeroed even when its memory has been used before") {
  for (int round = 0; round < 3; ++round) {
    weft::Array<int> a(300'007);
    CHECK(same(a, Ints(300'007, 0)));
    std::fill(a.begin(), a.end(), -1);
  }
}

TEST_CASE("an Array is a value") {
  weft::Array<int> original(3);
  original(1) = 7;
  weft::Array<int> copy = original;
  copy(1) = 8;
  CHECK(same(original, {0, 7, 0}));

  const int* memory = copy.data();
  const weft::Array<int> moved = std::move(copy);
  CHECK(moved.data() == memory);

  weft::Array<int> assigned(1);
  assigned = moved;
  CHECK(same(assigned, {0, 8, 0}));
}

TEST_CASE("an Array rejects negative and overflowing sizes") {
  CHECK(raises<weft::ShapeError>([] { return weft::Array<int>(-1); }));
  CHECK(
      raises<weft::ShapeError>([] { return weft::Array<int, 2>(Index{1} << 32, Index{1} << 32); }));
}

TEST_CASE("a View borrows memory through sizes and signed strides") {
  Ints xs{0, 1, 2, 3, 4, 5};
  CHECK(&weft::view(xs)(4) == &xs[4]);
  CHECK(&weft::view(xs.data(), 2, 3)(1, 2) == &xs[5]);

  const auto mirrored = weft::strided_view(xs.data() + 2, {2, 3}, {3, -1});
  CHECK(mirrored.extent(0) == 2);
  CHECK(mirrored.extent(1) == 3);
  CHECK(&mirrored(1, 2) == &xs[3]);
}

TEST_CASE("rearranging an Array or a View gives a writable View of the same memory") {
  weft::Array<int, 2> a(2, 3);
  weft::transpose(a)(2, 0) = 1;
  weft::reverse(a)(0, 0) = 2;
  weft::slice<1>(a, 1, 3)(1, 0) = 3;
  weft::reshape(a, 3, 2)(0, 1) = 4;
  weft::flatten(a)(5) = 5;
  weft::permute<1, 0>(weft::reverse(a))(0, 1) = 6;
  CHECK(same(a, {6, 4, 1, 2, 3, 5}));
  CHECK(has_type<weft::View<int, 2>>(weft::transpose(a)));
}

TEST_CASE("rearranging a View checks its arguments") {
  const Ints xs(6);
  CHECK(raises<weft::IndexError>([&] { return weft::slice(weft::view(xs), 2, 7); }));
  CHECK(raises<weft::ShapeError>([&] { return weft::slice(weft::view(xs), 0, 6, 0); }));
  CHECK(raises<weft::ShapeError>([&] { return weft::reshape(weft::view(xs), 4, 2); }));
  CHECK(raises<weft::ShapeError>([&] { return weft::view(xs.data(), -2, -3); }));
}

static_assert(std::is_same_v<weft::element_t<weft::Array<float, 2>>, float>);
static_assert(std::is_same_v<weft::element_t<weft::Value<double, 1>>, double>);
static_assert(std::is_same_v<weft::element_t<std::vector<std::array<float, 3>>>, float>);
static_assert(weft::rank_v<int> == 0);
static_assert(weft::rank_v<Ints> == 1);
static_assert(weft::rank_v<weft::View<int, 3>> == 3);
static_assert(weft::rank_v<weft::Value<int>> == 0);
static_assert(weft::rank_v<std::vector<std::array<float, 3>>> == 2);
