#include "harness/data.hpp"

#include <random>

namespace bench {
namespace {

template <class T>
Vec<T> draw(Index n, unsigned seed, auto distribution) {
  std::mt19937 engine(seed);
  Vec<T> out(n);
  for (T& value : out) value = distribution(engine);
  return out;
}

}  // namespace

Vec<float> normal(Index n, unsigned seed) {
  return draw<float>(n, seed, std::normal_distribution<float>());
}

Vec<i32> integers(Index n, i32 low, i32 high) {
  return draw<i32>(n, 2, std::uniform_int_distribution<i32>(low, high));
}

Vec<float> open_unit(Index n) {
  return draw<float>(n, 3, [](auto& engine) { return float(engine() % 0xffffff + 1) * 0x1p-24f; });
}

}  // namespace bench
