// Counter-based random numbers.
#include "support/support.hpp"

using namespace support;

namespace {

constexpr auto draw = weft::fn([](auto seed, auto first, auto n) {
  return weft::tabulate(n, [&](auto i) {
    return std::tuple{weft::random::uniform<float>(seed, first + i),
                      weft::random::uniform<double>(seed, first + i),
                      weft::random::normal<float>(seed, first + i),
                      weft::random::normal<double>(seed, first + i)};
  });
});

constexpr Index seed = 2024;
constexpr Index zero = 0;

template <class T>
Doubles as_doubles(const weft::Array<T>& xs) {
  return Doubles(xs.begin(), xs.end());
}

double moment(const Doubles& xs, int power) {
  double total = 0;
  for (double x : xs) total += std::pow(x, power);
  return total / static_cast<double>(xs.size());
}

}  // namespace

TEST_CASE("every target draws the same stream") {
  const auto expected = draw(weft::reference, seed, zero, Index{1003});
  on_compiled_targets([&](auto target) {
    const auto [uniform_floats, uniform_doubles, normal_floats, normal_doubles] =
        draw(target, seed, zero, Index{1003});
    CHECK(same_bits(uniform_floats, std::get<0>(expected)));
    CHECK(same_bits(uniform_doubles, std::get<1>(expected)));
    // Normal draws go through math functions, whose last bits differ between targets.
    CHECK(close_to(normal_floats, as_doubles(std::get<2>(expected)), 1e-4));
    CHECK(close_to(normal_doubles, as_doubles(std::get<3>(expected)), 1e-12));
  });
}

TEST_CASE("a draw depends on all of its seed and counter, and on nothing else") {
  const auto uniforms = [](Index from_seed, Index first, Index n) {
    return as_doubles(std::get<1>(draw(from_seed, first, n)));
  };
  const Doubles stream = uniforms(seed, 0, 100);
  CHECK(same(uniforms(seed, 37, 63), Doubles(stream.begin() + 37, stream.end())));
  CHECK(uniforms(seed + 1, 0, 100) != stream);
  CHECK(uniforms(seed + (Index{1} << 32), 0, 100) != stream);
  CHECK(uniforms(seed, Index{1} << 32, 100) != stream);
}

TEST_CASE("draws have the moments of their distributions") {
  const auto [uniform_floats, uniform_doubles, normal_floats, normal_doubles] =
      draw(seed, zero, Index{400'000});
  for (const Doubles& xs : {as_doubles(uniform_floats), as_doubles(uniform_doubles)}) {
    CHECK(std::all_of(xs.begin(), xs.end(), [](double x) { return x >= 0 && x < 1; }));
    CHECK(close_to(Doubles{moment(xs, 1), moment(xs, 2)}, {1.0 / 2, 1.0 / 3}, 0.003));
    const auto neighbours =
        tabulated(std::ssize(xs) - 1, [&](Index i) { return xs[i] * xs[i + 1]; });
    CHECK(close_to(Doubles{moment(neighbours, 1)}, {1.0 / 4}, 0.003));
  }
  for (const Doubles& xs : {as_doubles(normal_floats), as_doubles(normal_doubles)}) {
    CHECK(close_to(Doubles{moment(xs, 1), moment(xs, 2), moment(xs, 4)}, {0, 1, 3}, 0.03));
  }
}
