// Huge arrays, scarce memory, long runs and busy arenas.
#include "support/support.hpp"

#include <malloc.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>
#include <sys/resource.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "support/arena.hpp"
#include "support/guarded.hpp"

using namespace support;

namespace {

constexpr Index mebibyte = 1 << 20;

// It needs two temporaries, one of them per row, and fails if `key` is out of range.
constexpr auto mirrored = weft::fn([](auto n, auto width, auto key) {
  auto mirror = [](auto xs) {
    auto running = weft::scan(weft::plus, 0, xs);
    return running + weft::reverse(running);
  };
  auto sums = mirror(weft::replicate(n, Index{1}));
  return weft::tabulate(4,
                        [&](auto i) { return sums[i] + mirror(weft::replicate(width, i))[key]; });
});

Index address_space() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// What is in use, without what the pool keeps for later.
struct Usage {
  Index mapped = (weft::release_memory(), address_space());
  Index heap = static_cast<Index>(mallinfo2().uordblks);

  void check_unchanged() const {
    const Usage now;
    CHECK(now.mapped - mapped < mebibyte);
    CHECK(now.heap - heap < 16 << 10);
  }
};

class MemoryCap {
 public:
  explicit MemoryCap(Index spare_bytes) {
    getrlimit(RLIMIT_AS, &old_);
    const rlimit lower{static_cast<rlim_t>(address_space() + spare_bytes), old_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &lower) == 0);
  }
  ~MemoryCap() { setrlimit(RLIMIT_AS, &old_); }

 private:
  rlimit old_{};
};

}  // namespace

TEST_CASE("arrays may have more than 2^31 elements") {
  constexpr auto program = weft::fn([](auto xs) {
    return std::tuple{weft::cast<std::uint8_t>(weft::reverse(xs) + 1), weft::argmax(xs)};
  });
  constexpr Index n = (Index{1} << 31) + 77;
  const auto memory = guarded(n, Touching::PageAfter);
  const std::span xs(reinterpret_cast<std::uint8_t*>(memory.get()), n);
  xs[3] = 5;
  xs[n - 2] = 9;
  const auto [reversed, greatest] = program(xs);
  CHECK(greatest == n - 2);
  CHECK(reversed.size() == n);
  CHECK(Ints{reversed[0], reversed[1], reversed[n - 4], reversed[n - 1]} == Ints{1, 10, 6, 1});
}

TEST_CASE("a failed allocation raises, leaks nothing, and the next call works") {
  on_cpu_targets([&](auto target) {
    // Starting TBB's workers maps their stacks and heaps, so do without them.
    with_threads(1, [&] {
      CHECK(same(mirrored(target, 9, 9, 0), {10, 20, 30, 40}));
      const Usage before;
      {
        const MemoryCap cap(100 * mebibyte);
        CHECK(raises<std::bad_alloc>([&] { return mirrored(target, 64 * mebibyte, 9, 0); }));
        CHECK(raises<std::bad_alloc>(
            [&] { return mirrored(target, 4 * mebibyte, 64 * mebibyte, 0); }));
        CHECK(raises<std::bad_alloc>([&] { return weft::Array<float>(64 * mebibyte); }));
        // These fit only if the pool gives back what it kept.
        CHECK(weft::Array<char>(40 * mebibyte).size() == 40 * mebibyte);
        CHECK(weft::Array<char>(90 * mebibyte).size() == 90 * mebibyte);
        CHECK(same(mirrored(target, 9, 9, 0), {10, 20, 30, 40}));
      }
      before.check_unchanged();
    });
  });
}

TEST_CASE("an absurd size is refused before any work") {
  on_cpu_targets([&](auto target) {
    CHECK(raises<weft::ShapeError>([&] { return mirrored(target, Index{1} << 62, 9, 0); }));
    CHECK(raises<weft::ShapeError>([&] { return mirrored(target, 9, -1, 0); }));
    CHECK(raises<std::bad_alloc>([&] { return mirrored(target, Index{1} << 55, 9, 0); }));
    CHECK(raises<std::bad_alloc>([&] { return mirrored(target, 9, Index{1} << 55, 0); }));
  });
}

TEST_CASE("a million calls and a thousand errors leave memory flat") {
  const auto fails = [](Index n) {
    return static_cast<bool>(
        raises<weft::IndexError>([=] { return mirrored(weft::seq, n, n, n); }));
  };
  REQUIRE(fails(9));
  const Usage before;
  Index total = 0;
  for (int call = 0; call < 1'000'000; ++call) total += mirrored(weft::seq, 9, 9, 0)[3];
  int errors = 0;
  for (int call = 0; call < 1000; ++call) errors += fails(call % 2 == 0 ? 9 : 20'000) ? 1 : 0;
  before.check_unchanged();
  CHECK(total == 40'000'000);
  CHECK(errors == 1000);
}

TEST_CASE("a scan finishes while the arena's other threads are blocked, or scan too") {
  constexpr Index n = 1'000'003;
  const auto is_right = [=] { return mirrored(n, 9, 0)[0] == n + 1; };
  with_threads(4, [&] {
    std::atomic<bool> done = false;
    tbb::task_group blockers;
    for (int k = 0; k < 3; ++k)
      blockers.run([&, caller = std::this_thread::get_id()] {
        if (std::this_thread::get_id() != caller) done.wait(false);
      });
    CHECK(is_right());
    done = true;
    done.notify_all();
    blockers.wait();

    std::atomic<int> right = 0;
    tbb::parallel_for(0, 24, [&](int) { right += is_right() ? 1 : 0; });
    CHECK(right.load() == 24);
  });
}
