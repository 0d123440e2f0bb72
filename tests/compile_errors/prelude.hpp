// What comes before each mistake. It is precompiled.
#include <array>
#include <tuple>
#include <vector>
#include <weft/gpu.hpp>

using Floats = std::vector<float>;
using Matrix = weft::Array<float, 2>;
