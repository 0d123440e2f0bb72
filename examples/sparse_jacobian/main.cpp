// The Jacobian of a function whose every output depends on few inputs. Inputs that share no output
// get one colour, and one forward derivative per colour then gives all the entries. On a GPU the
// colouring still runs on the host, and the number of transfers does not grow with the graph.
#include <weft/gpu.hpp>

#include <iostream>
#include <optional>
#include <tuple>
#include <vector>

#include "../example.hpp"

// Each node of a graph is pulled by its neighbours, which include itself.
constexpr auto pulls(auto offsets, auto neighbours, auto x) {
  return weft::map([](auto near) { return weft::sum(weft::sin(near)); },
                   weft::segments(offsets, weft::gather(x, neighbours)));
}

// Greedy distance-2 colouring of a symmetric pattern: sequential, and in place.
constexpr auto colour(auto offsets, auto neighbours) {
  auto n = weft::length(offsets) - 1;
  auto each_neighbour = [&](auto node, auto start, auto step) {
    return weft::loop(offsets[node + 1] - offsets[node], start, [&](auto k, auto state) {
      return step(neighbours[offsets[node] + k], state);
    });
  };
  // A node with no colour yet has the colour n. taken[c] is the last node that could not have c.
  auto start = std::tuple(weft::replicate(n, n), weft::replicate(n + 1, n));
  return std::get<0>(weft::loop(n, start, [&](auto node, auto state) {
    auto colours = std::get<0>(state);
    auto taken = each_neighbour(node, std::get<1>(state), [&](auto near, auto so_far) {
      return each_neighbour(near, so_far, [&](auto far, auto marks) {
        return weft::update(marks, colours[far], node);
      });
    });
    auto free = weft::loop_while(
        std::int64_t{0}, [&](auto c) { return taken[c] == node; }, [](auto c) { return c + 1; });
    return std::tuple(weft::update(colours, node, free), taken);
  }));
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

// A ring in which each node has two neighbours on either side.
struct Ring {
  std::vector<int> offsets{0};
  std::vector<int> neighbours;

  explicit Ring(int n) {
    for (int node = 0; node < n; ++node) {
      for (int step = -2; step <= 2; ++step) neighbours.push_back((node + step + n) % n);
      offsets.push_back(static_cast<int>(neighbours.size()));
    }
  }
};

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
        gpu->traced([](const std::string& line) { std::cout << "  " << line << '\n'; });
    const auto [colours, entries] = sparse_jacobian(traced, ring.offsets, ring.neighbours, x);

    std::vector<double> expected;
    for (const int column : ring.neighbours) expected.push_back(std::cos(x[column]));
    example::check(entries, expected, 1e-12);
    example::check(static_cast<double>(colours), 5);
    example::check(static_cast<double>(gpu->stats().uploads - before.uploads), 4);
    example::check(static_cast<double>(gpu->stats().downloads - before.downloads), 3);
  }
}
