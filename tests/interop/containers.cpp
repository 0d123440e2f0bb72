#include <iomanip>
#include <list>
#include <sstream>

#include "support/support.hpp"

using namespace support;

namespace {

std::string printed(const auto&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

struct Point {
  int x, y;
  friend std::ostream& operator<<(std::ostream& out, Point p) { return out << p.x << '|' << p.y; }
};

const Ints counting = tabulated(100, [](Index i) { return static_cast<int>(i); });

}  // namespace

TEST_CASE("arrays print a row to a line, and long axes show their ends") {
  CHECK(printed(weft::Array<std::int8_t>{65, -1}, weft::Array<float>()) == "[65, -1][]");
  CHECK(printed(std::boolalpha, weft::Array<bool>{true, false}) == "[true, false]");
  CHECK(printed(weft::Array<weft::half>{0.5f}, weft::Array<Point>{{1, 2}}) == "[0.5][1|2]");
  CHECK(printed(std::setw(2), weft::view(&counting[8], 2, 2)) == "[[ 8,  9],\n [10, 11]]");
  CHECK(printed(weft::view(counting.data(), 2, 2, 1)) == "[[[0],\n  [1]],\n\n [[2],\n  [3]]]");
  CHECK(printed(weft::view(counting)) ==
        "[0, 1, 2, 3, 4, 5, 6, 7, ..., 92, 93, 94, 95, 96, 97, 98, 99]");
  CHECK(printed(weft::view(counting.data(), 100, 1))
            .ends_with("[3],\n ...,\n [96],\n [97],\n [98],\n [99]]"));
}

TEST_CASE("arrays and views convert to standard containers") {
  const auto columns = weft::transpose(weft::view(counting.data(), 2, 3));
  using Pairs = std::list<std::array<int, 2>>;
  CHECK(weft::to_vector(columns) == Ints{0, 3, 1, 4, 2, 5});
  CHECK(weft::to_vector(weft::Array<bool>{true, false}) == std::vector{true, false});
  CHECK(weft::to_container<Pairs>(columns) == Pairs{{0, 3}, {1, 4}, {2, 5}});
  CHECK(weft::to_container<std::vector<Longs>>(columns) ==
        std::vector<Longs>{{0, 3}, {1, 4}, {2, 5}});
  CHECK(raises<weft::ShapeError>([&] { return weft::to_container<std::array<int, 2>>(Ints(3)); },
                                 {"length 3", "of 2"}));
}
