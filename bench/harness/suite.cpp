#include "harness/suite.hpp"

namespace bench {
namespace {

std::vector<Entry>& registry() {
  static std::vector<Entry> all;
  return all;
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{
      {"roof_read", "roof_read", {1 << 27}, {1 << 18}},
      {"roof_memcpy", "roof_memcpy", {1 << 26}, {1 << 18}},
      {"roof_stream", "roof_stream", {1 << 26}, {1 << 18}},
      {"roof_fma", "roof_fma", {1 << 24}, {1 << 16}},
      {"sumsq", "sumsq", {1 << 26}, {1 << 18}},
      {"prefix", "prefix", {1 << 26}, {1 << 18}},
      {"filter_map", "filter_map", {1 << 26}, {1 << 18}},
      {"histogram_256", "histogram", {1 << 26, 256}, {1 << 18, 256}},
      {"histogram_1m", "histogram", {1 << 26, 1 << 20}, {1 << 18, 1 << 14}},
      {"transpose", "transpose", {8192}, {512}},
      {"permute", "permute", {64, 64, 64, 256}, {4, 64, 8, 128}},
      {"sort", "sort", {1 << 24}, {1 << 16}},
      {"mss", "mss", {1 << 26}, {1 << 18}},
      {"linrec", "linrec", {1 << 25}, {1 << 17}},
      {"black_scholes", "black_scholes", {1 << 24}, {1 << 16}},
      {"normalise_square", "normalise", {4096, 4096}, {16, 4096}},
      {"normalise_tall", "normalise", {1 << 20, 16}, {1 << 12, 16}},
      {"normalise_wide", "normalise", {4, 1 << 22}, {4, 1 << 14}},
      {"softmax", "softmax", {4096}, {256}},
      {"convolve", "convolve", {1 << 22}, {1 << 16}},
      {"dft", "dft", {4096}, {256}},
      {"matmul", "matmul", {1024}, {128}},
      {"nbody", "nbody", {16384}, {512}},
      {"mandelbrot", "mandelbrot", {2048}, {128}},
      {"stencil", "stencil", {2048}, {128}},
      {"spmv", "spmv", {1 << 20}, {1 << 12}},
      {"kmeans", "kmeans", {1 << 19}, {1 << 13}},
      {"lse", "lse", {1 << 22}, {1 << 14}},
      {"gmm_d64", "gmm", {1000, 64, 50}, {100, 16, 5}},
      {"gmm_d10", "gmm", {10000, 10, 25}, {200, 10, 5}},
      {"mlp", "mlp", {1024, 784, 256, 10}, {64, 48, 32, 10}},
      {"nbody_energy", "nbody_energy", {4096}, {256}},
      {"linrec_grad", "linrec_grad", {1 << 22}, {1 << 12}},
  };
  return all;
}

const std::vector<Entry>& entries() { return registry(); }

Registration::Registration(const char* peer,
                           std::initializer_list<std::pair<const char*, Runner>> families) {
  for (const auto& [name, run] : families) {
    const std::string whole = name;
    const std::string family = whole.substr(0, whole.find('.'));
    registry().push_back({peer, family, whole.substr(family.size()), run});
  }
}

}  // namespace bench
