// Checks each program of fields/programs.hpp against its baseline, and prints their times.

#include <cstdio>
#include <string>

#include "fields/programs.hpp"
#include "harness/measure.hpp"

namespace bench::fields {
namespace {

template <class Problem>
bool contest(const char* name, Problem problem, const auto& run) {
  problem.baseline();
  const auto want = problem.out;
  const Check check = expect(problem.out, want, 1e-4);
  const Result ours = measure(check, {{"", [&] { run(problem); }}}).results[0];
  const Result plain = measure(check, {{"", [&] { problem.baseline(); }}}).results[0];
  std::printf("| %-28s | %6.2f | %6.2f | %5.2fx |%s\n", name, ours.median_ms, plain.median_ms,
              plain.median_ms / ours.median_ms, ours.ok ? "" : " wrong");
  return ours.ok;
}

auto shaped(auto& cells, auto... shape) { return view(cells.data(), shape...); }

bool run_all(Index k) {
  std::puts("| Program                      |   Weft |    C++ | Speed-up |\n|---|--:|--:|--:|");
  bool ok = contest("Layer norm", LayerNorm{k}, [](auto& p) {
    layer_norm.into(shaped(p.out, p.rows, p.width))(shaped(p.x, p.rows, p.width), p.gain, p.bias);
  });
  ok &= contest("GELU", Gelu{k}, [](auto& p) {
    gelu.into(shaped(p.out, p.rows, p.width))(shaped(p.x, p.rows, p.width), p.bias);
  });
  ok &= contest("Attention", Attention{k}, [](auto& p) {
    const auto heads = [&](auto& cells) { return shaped(cells, p.heads, p.length, p.width); };
    attention.into(heads(p.out))(heads(p.q), heads(p.k), heads(p.v));
  });
  ok &= contest("Covariance", Covariance{k}, [](auto& p) {
    covariance.into(shaped(p.out, p.width, p.width))(shaped(p.x, p.rows, p.width));
  });
  ok &= contest("Maximum drawdown", Drawdown{k},
                [](auto& p) { drawdown.into(p.out)(shaped(p.returns, p.assets, p.days)); });
  ok &= contest("Unit vectors", UnitVectors{k},
                [](auto& p) { unit_vectors.into(shaped(p.out, p.n, 3))(shaped(p.x, p.n, 3)); });
  ok &= contest("Products of 7 x 7 matrices", SmallProducts{k}, [](auto& p) {
    const auto batch = [&](auto& cells) { return shaped(cells, p.n, p.side, p.side); };
    small_products.into(batch(p.out))(batch(p.a), batch(p.b));
  });
  ok &= contest("Chamfer distance", Chamfer{k},
                [](auto& p) { p.out[0] = chamfer(shaped(p.a, p.n, 3), shaped(p.b, p.m, 3)); });
  ok &= contest("Colour to grey, in bytes", Grey{k}, [](auto& p) {
    grey.into(shaped(p.out, p.height, p.width))(shaped(p.x, p.height, p.width, 3));
  });
  ok &= contest("Blur of a colour picture", ColourBlur{k}, [](auto& p) {
    colour_blur.into(shaped(p.out, p.height - 2, p.width - 2, 3))(
        shaped(p.x, p.height, p.width, 3));
  });
  ok &= contest("Game of Life, in bytes", Life{k}, [](auto& p) {
    life.into(shaped(p.out, p.height, p.width))(shaped(p.x, p.height, p.width));
  });
  ok &= contest("PageRank", PageRank{k},
                [](auto& p) { page_rank.into(p.out)(p.offsets, p.sources, p.degrees); });
  return ok;
}

}  // namespace
}  // namespace bench::fields

int main(int argc, char** argv) {
  return bench::fields::run_all(argc > 1 && std::string(argv[1]) == "--small" ? 32 : 1) ? 0 : 1;
}
