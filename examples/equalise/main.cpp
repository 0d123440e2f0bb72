// Equalises the contrast of a picture on each target present, and times it beside a plain loop.

#include <weft/gpu.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "equalise.hpp"
#include "picture.hpp"

namespace {

namespace fs = std::filesystem;

void equalise_by_hand(const Samples& samples, std::int64_t levels, Samples& out) {
  std::vector<std::int64_t> ranks(levels);
  for (std::uint16_t sample : samples) ++ranks[sample];
  std::partial_sum(ranks.begin(), ranks.end(), ranks.begin());

  const std::int64_t darkest = *std::ranges::upper_bound(ranks, 0);
  const std::int64_t spread = std::ssize(samples) - darkest;
  Samples curve(levels);
  for (std::int64_t level = 0; level < levels; ++level) {
    const std::int64_t rank = std::max(ranks[level] - darkest, std::int64_t{0});
    curve[level] = std::uint16_t(spread > 0 ? (rank * (levels - 1) + spread / 2) / spread : level);
  }
  std::ranges::transform(samples, out.begin(), [&](std::uint16_t s) { return curve[s]; });
}

// The best of several runs, which leaves out a GPU's first-call compilation.
void print_time(const std::string& label, const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < 5; ++i) {
    const auto start = Clock::now();
    run();
    best = std::min(best, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::cout << std::fixed << std::setprecision(2) << std::setw(9) << best << " ms  " << label
            << '\n';
}

std::optional<weft::Gpu> find_gpu(const std::string& api, auto open) {
  try {
    return open();
  } catch (const weft::DeviceError& absent) {
    std::cout << "        -     " << api << ": " << absent.what() << '\n';
    return std::nullopt;
  }
}

Samples equalise_on_each_target(const Samples& samples, std::int64_t levels) {
  Samples expected(samples.size()), result(samples.size());
  print_time("a plain loop", [&] { equalise_by_hand(samples, levels, expected); });

  const auto run_on = [&](const std::string& label, auto& target) {
    std::ranges::fill(result, 0);
    print_time(label, [&] { equalise.into(weft::view(result))(target, samples, levels); });
    if (result != expected) throw std::runtime_error(label + " disagrees with the plain loop");
  };
  run_on("Weft, one thread", weft::seq);
  run_on("Weft, all cores", weft::par);
  if (auto gpu = find_gpu("CUDA", [] { return weft::Gpu::cuda(); }))
    run_on("Weft, CUDA on " + gpu->name() + ", with transfers", *gpu);
  if (auto gpu = find_gpu("OpenCL", [] { return weft::Gpu::opencl(); }))
    run_on("Weft, OpenCL on " + gpu->name() + ", with transfers", *gpu);
  return result;
}

void run(const std::optional<fs::path>& input, const fs::path& output) {
  Picture picture = input ? read_picture(*input) : hazy_landscape();
  if (input && fs::exists(output) && fs::equivalent(*input, output))
    throw std::runtime_error(output.string() + " is the input; name another output");

  std::cout << picture.width << " x " << picture.height << " pixels, " << picture.bits << "-bit "
            << (picture.colours == 3 ? "colour" : "grey") << "\n\n"
            << equalise.explain(picture.samples, picture.levels()) << '\n';
  picture.samples = equalise_on_each_target(picture.samples, picture.levels());
  write_png(picture, output);
  std::cout << "\nAll agree. Wrote " << output.string() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    std::cerr << "usage: equalise [PICTURE [OUTPUT.png]]\n";
    return 2;
  }
  try {
    const auto input = argc > 1 ? std::optional<fs::path>(argv[1]) : std::nullopt;
    const std::string name = input ? input->stem().string() : "generated";
    run(input, argc > 2 ? argv[2] : name + "-equalised.png");
  } catch (const std::exception& failure) {
    std::cerr << "equalise: " << failure.what() << '\n';
    return 1;
  }
}
