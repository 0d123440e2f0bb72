// Results do not depend on threads or alignment, and one function serves many threads.
#include "support/support.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <atomic>
#include <thread>

#include "support/arena.hpp"

using namespace support;

namespace {

constexpr auto total_at =
    weft::fn([](auto xs, auto indices) { return weft::sum(weft::gather(xs, indices)); });

// Each caller has its own data, and every third one makes a mistake. Catch2's macros are not
// thread-safe, so this gives its finding instead of asserting it.
bool call_behaves(auto target, int caller) {
  const Ints xs{caller, 1};
  Ints indices(100'000, 0);
  if (caller % 3 != 0) return total_at(target, xs, indices) == Index{100'000} * caller;
  indices.back() = 5000 + caller;
  return static_cast<bool>(raises<weft::IndexError>([&] { return total_at(target, xs, indices); },
                                                    {std::to_string(5000 + caller)}));
}

}  // namespace

TEST_CASE("a sum is right for any number of threads") {
  for (Index n : {1, 31, 33, 257, 1025, 300'007}) {
    const auto xs = tabulated(n, [](Index i) { return static_cast<int>(i + 1); });
    const auto indices = tabulated(n, [](Index i) { return static_cast<int>(i); });
    for (int threads : thread_counts) {
      CAPTURE(n, threads);
      on_targets_for(n, [&](auto target) {
        CHECK(with_threads(threads, [&] { return total_at(target, xs, indices); }) ==
              n * (n + 1) / 2);
      });
    }
  }
}

TEST_CASE("float reductions and scans give the same bits for any thread count and alignment") {
  constexpr auto accumulate = weft::fn([](auto a) {
    auto xs = weft::flatten(a);
    return std::tuple{weft::sum(xs), weft::scan(weft::plus, 0.f, weft::exp(xs) - 1),
                      weft::sum(a, weft::axis<0>), weft::sum(a, weft::axis<1>)};
  });
  for (const auto [rows, columns] : {Shape{100'003, 5}, Shape{701, 701}, Shape{3, 200'003}}) {
    const auto xs = random_reals(rows * columns, -1, 1);
    on_compiled_targets([&](auto target) {
      const auto expected = accumulate(target, weft::view(xs.data(), rows, columns));
      for (int threads : thread_counts) {
        const int misalignment = threads % 7;
        CAPTURE(rows, columns, threads, misalignment);
        Floats shifted(misalignment);
        shifted.insert(shifted.end(), xs.begin(), xs.end());
        const auto a = weft::view(std::as_const(shifted).data() + misalignment, rows, columns);
        const auto [total, running, down, across] =
            with_threads(threads, [&] { return accumulate(target, a); });
        CHECK(total == std::get<0>(expected));
        CHECK(same_bits(running, std::get<1>(expected)));
        CHECK(same_bits(down, std::get<2>(expected)));
        CHECK(same_bits(across, std::get<3>(expected)));
      }
    });
  }
}

TEST_CASE("on the CPU, a float histogram gives the same bits for any thread count") {
  constexpr auto weigh = weft::fn([](auto bins, auto keys, auto weights) {
    return weft::reduce_by_index(weft::replicate(bins, 0.f), weft::plus, keys, weights);
  });
  const auto weights = random_reals(1'000'003, -1, 1);
  for (int bins : {16, 100'003}) {
    const auto keys = random_integers(1'000'003, 0, bins - 1, 2);
    on_cpu_targets([&](auto target) {
      const auto expected = weigh(target, bins, keys, weights);
      for (int threads : thread_counts) {
        CAPTURE(bins, threads);
        CHECK(same_bits(with_threads(threads, [&] { return weigh(target, bins, keys, weights); }),
                        expected));
      }
    });
  }
}

TEST_CASE("many threads call one function at once, and each gets its own result or error") {
  on_compiled_targets([&](auto target) {
    std::atomic<int> good_calls = 0;
    std::vector<std::thread> callers;
    for (int thread = 0; thread < 8; ++thread) {
      callers.emplace_back([&, thread] {
        for (int call = 0; call < 10; ++call)
          good_calls += call_behaves(target, 10 * thread + call);
      });
    }
    for (std::thread& caller : callers) caller.join();
    CHECK(good_calls.load() == 80);
  });
}

TEST_CASE("a function can be called from inside TBB tasks") {
  on_compiled_targets([&](auto target) {
    std::atomic<int> good_calls = 0;
    with_threads(8, [&] {
      tbb::parallel_for(0, 80, [&](int caller) { good_calls += call_behaves(target, caller); });
    });
    CHECK(good_calls.load() == 80);
  });
}
