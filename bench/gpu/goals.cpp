// Times what is held against a baseline instead of against peers: copies, the cost of a call, a
// sequential step and `best`. Prints TSV rows for compare.py, and exits with 1 if any was wrong.

#include <cstdio>
#include <numeric>
#include <string_view>

#include "../../examples/sparse_jacobian/colouring.hpp"
#include "gpu/device.hpp"

namespace bench {
namespace {

bool all_correct = true;

void report(const std::string& name, const char* peer, const Row& row) {
  const Result& best = row.results.front();
  std::printf("%s\t%s\t%.6f\t%s\t%s\n", name.c_str(), peer, best.median_ms,
              best.ok ? "ok" : "wrong", row.note.c_str());
  std::fflush(stdout);
  all_correct &= row.results.back().ok;
}

Check holds(const std::function<bool()>& is_right) {
  return {[=] { return is_right() ? 0.0 : 1.0; }, [] {}, 0};
}

// `cut` makes a view of an array of this shape, on the host and on the device alike.
void copy(const char* name, auto cut, std::integral auto... extents) {
  Vec<i32> cells((Index{1} * ... * extents));
  std::iota(cells.begin(), cells.end(), 0);
  const auto source = uploaded(cells, extents...);
  const auto want = weft::eval(cut(weft::view(cells.data(), extents...)));
  auto got = decltype(weft::to_device(gpu(), want))::uninitialised(gpu(), want.lmad().extents);
  const auto view = cut(weft::view(source));
  const auto dense = weft::device_view(gpu(), source.data(), got.size());
  const auto expected = [&](const i32* elements) {
    return compare_on_device(got, std::span(elements, got.size()), 0);
  };
  report(name, "weft_gpu",
         measure_gpu(expected(want.data()), 8 * got.size(), [&] { weft::assign(got, view); }));
  report(name, "baseline",
         measure_gpu(expected(cells.data()), 0, [&] { weft::assign(weft::flatten(got), dense); }));
}

void copies(Index scale) {
  const auto crop = [](auto a) { return weft::slice<a.rank - 1>(a, 1, a.extent(a.rank - 1)); };
  const auto turn = [](auto a) { return weft::transpose(a); };
  copy("copy_crop_8193", crop, 8192 / scale, 8193);
  copy("copy_crop_1025", crop, 65536 / scale, 1025);
  copy("copy_crop_5", crop, 16777216 / scale, 5);
  copy("copy_crop_32x33", crop, 65536 / scale, 32, 33);
  copy("copy_reverse_rows", [](auto a) { return weft::reverse<1>(a); }, 8192 / scale, 8192);
  copy("copy_transpose_odd", turn, 8191 / scale, 8193);
  copy("copy_to_planar", turn, 16777216 / scale, 3);
  copy("copy_to_interleaved", turn, 3, 16777216 / scale);
}

// A thousand calls, so that the milliseconds are the microseconds of one.
void calls() {
  constexpr auto doubled = weft::fn([](auto xs) { return xs * 2; });
  const auto xs = uploaded(Vec<i32>(32, 1));
  weft::DeviceArray<i32> got(gpu(), 32);
  const Vec<i32> want(32, 2);
  const Check check = compare_on_device(got, std::span(want), 0);
  const auto thousand = [](auto action) {
    return [=] {
      for (int k = 0; k < 1000; ++k) action();
    };
  };
  report("1000_calls", "weft_gpu", measure_gpu(check, 0, thousand([&] { doubled.into(got)(xs); })));

  const weft::gpu::Queue& queue = gpu().queue();
  const weft::gpu::Loaded bare = queue.load(
      {"#define BLOCK 32\nKERNEL(BUFFER(GLOBAL i32*, to)) { LOCATE(to) to[LANE] = 2; }", {}, 32});
  const weft::gpu::Argument to[] = {{reinterpret_cast<Index>(got.data()), true}};
  report("1000_calls", "baseline", measure_gpu(check, 0, thousand([&] {
                                                 queue.driver().launch(queue.stream, bare.function,
                                                                       1, 32, to);
                                               })));
}

void colouring(int nodes) {
  constexpr auto program =
      weft::fn([](auto offsets, auto neighbours) { return colour(offsets, neighbours); });
  const Ring ring(nodes);
  Vec<Index> want(nodes);
  Vec<Index> taken(nodes + 1);
  const auto by_hand = [&] {
    std::ranges::fill(want, nodes);
    std::ranges::fill(taken, nodes);
    for (Index node = 0; node < nodes; ++node) {
      for (int k = ring.offsets[node]; k < ring.offsets[node + 1]; ++k)
        for (int near = ring.neighbours[k], m = ring.offsets[near]; m < ring.offsets[near + 1]; ++m)
          taken[want[ring.neighbours[m]]] = node;
      Index free = 0;
      while (taken[free] == node) ++free;
      want[node] = free;
    }
  };
  report("colouring", "baseline", measure(holds([&] { return want[4] == 4; }), {{"", by_hand}}));
  weft::Array<Index> got(0);
  report("colouring", "weft_gpu",
         measure(holds([&] { return std::ranges::equal(got, want); }),
                 {{"", [&] { got = program(gpu(), ring.offsets, ring.neighbours); }}}));
}

// The baseline is the quicker of the CPU and the GPU, for data that starts and ends on the host.
void best(const char* name, auto program, Index n) {
  const Vec<float> xs(n, 0.5f);
  Vec<float> got(n);
  const float want = program(weft::seq, Vec<float>(1, 0.5f))(0);
  const Check check{[&] { return std::abs(got.back() / want - 1); }, [&] { got.back() = 0; }, 1e-3};
  const Index repeats = std::clamp<Index>(100'000 / n, 1, 100);
  const auto on = [&](auto target) {
    return [&, target] {
      for (Index k = 0; k < repeats; ++k) program.into(got)(target, xs);
    };
  };
  Row fixed = measure(check, {{"CPU", on(weft::par)}, {"GPU", on(gpu())}});
  Row chosen = measure(check, {{"", on(weft::best(gpu()))}});
  chosen.note = std::to_string(repeats) + " calls; the " + fixed.results[0].label + " is quicker";
  report(name + std::to_string(n), "baseline", fixed);
  report(name + std::to_string(n), "weft_gpu", chosen);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const bool small = argc == 2 && std::string_view(argv[1]) == "--small";
  if (argc > 1 && !small) {
    std::fprintf(stderr, "usage: %s [--small]\n", argv[0]);
    return 2;
  }
  std::puts("workload\tpeer\tmedian_ms\tstatus\tnotes");
  bench::copies(small ? 256 : 1);
  bench::calls();
  bench::colouring(small ? 10'000 : 1'000'000);
  for (bench::Index n = 10; n <= (small ? 10'000 : 100'000'000); n *= 10) {
    bench::best("best_light_", weft::fn([](auto xs) { return 2 * xs + 1; }), n);
    bench::best("best_heavy_",
                weft::fn([](auto xs) { return weft::pow(weft::erf(xs), weft::tanh(xs)); }), n);
  }
  return bench::all_correct ? 0 : 1;
}
