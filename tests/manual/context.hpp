// The names that the manual's fragments use without declaring them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

inline constexpr auto f = weft::fn([](auto values) { return 2 * values; });

extern float* pointer;
extern std::int64_t rows, columns;
extern std::vector<float> xs, ys;

// A page's fragments are in the namespace of its name.
namespace derivatives {
extern weft::Array<float, 2> xs;
extern weft::Array<float> weights;
}  // namespace derivatives
