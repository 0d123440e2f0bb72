// The Jacobian of a function whose every output depends on few inputs. Inputs that share no output
// get one colour, and one forward derivative per colour then gives all the entries. On a GPU the
// colouring still runs on the host, and the number of transfers does not grow with the graph.
#include <weft/gpu.hpp>

#include <iostream>
#include <optional>
#include <tuple>
#include <vector>

#include "../example.hpp"
#include "colouring.hpp"

// Each node of a graph is pulled by its neighbours, which include itself.
constexpr auto pulls(auto offsets, auto neighbours, auto x) {
  return weft::map([](auto near) { return weft::sum(weft::sin(near)); },
                   weft::segments(offsets, weft::gather(x, neighbours)));
}

// Gives the number of colours, and an entry of the Jacobian for each of `neighbours`.
constexpr auto sparse_jacobian = weft::fn([](auto offsets, auto neighbours, auto x) {
  auto colours = colour(offsets, neighbours);
  auto count = weft::maximum(colours) + 1;
  auto compressed = weft::tabulate(count, [&](auto c) {
    auto f = [&](auto at) { return pulls(offsets, neighbours, at); };
    return std::get<1>(weft::jvp(f, x, weft::cast<double>(colours == c)));
  });
  auto entries_of = [&](auto row, auto columns) {
    return weft::map([&](auto column) { return compressed(colours[column], row); }, columns);
  };
  return std::tuple(count, weft::flat_map(entries_of, weft::iota(weft::length(x)),
                                          weft::segments(offsets, neighbours)));
});

std::optional<weft::Gpu> find_gpu() {
  for (const auto open : {&weft::Gpu::cuda, &weft::Gpu::opencl}) {
    try {
      return open(0);
    } catch (const weft::DeviceError& absent) {
      std::cout << absent.what() << '\n';
    }
  }
  return {};
}

int main() {
  const std::optional<weft::Gpu> gpu = find_gpu();
  if (!gpu) {
    std::cout << "Skipped: this example needs a GPU or an OpenCL device\n";
    return 0;
  }
  for (const int n : {1000, 100'000}) {
    const Ring ring(n);
    const auto x = example::random_numbers(n, -1.0, 1.0);
    std::cout << n << " nodes on " << gpu->name() << '\n';
    const auto before = gpu->stats();
    const weft::Gpu traced =
        gpu->tuned({.share_with_gpu = false}).traced([](const std::string& line) {
          std::cout << "  " << line << '\n';
        });
    const auto [colours, entries] = sparse_jacobian(traced, ring.offsets, ring.neighbours, x);

    std::vector<double> expected;
    for (const int column : ring.neighbours) expected.push_back(std::cos(x[column]));
    example::check(entries, expected, 1e-12);
    example::check(static_cast<double>(colours), 5);
    example::check(static_cast<double>(gpu->stats().uploads - before.uploads), 4);
    example::check(static_cast<double>(gpu->stats().downloads - before.downloads), 3);
  }
}
