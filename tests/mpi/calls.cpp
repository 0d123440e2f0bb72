#include "ranks.hpp"

using namespace support;

namespace {

constexpr auto share = weft::fn([](auto xs, auto divisors) {
  auto quotients = xs / divisors;
  return quotients * 100 / weft::sum(quotients);
});

bool is_last() { return rank() == ranks() - 1; }
std::string on_last() { return "on rank " + std::to_string(ranks() - 1); }
auto spread(auto&& block) { return weft::mpi::distributed(communicator(), WEFT_FORWARD(block)); }

}  // namespace

TEST_CASE("a distributed array borrows its block, and knows the others") {
  const weft::mpi::Block own = weft::mpi::even_block(communicator(), 7);
  Longs block = tabulated(own.count, [&](Index i) { return own.offset + i; });
  const auto xs = spread(block);
  CHECK(xs.local().data() == block.data());
  CHECK(xs.extent(0) == 7);
  CHECK(xs.block().offset == own.offset);
  CHECK(same(weft::mpi::gather(xs), Longs{0, 1, 2, 3, 4, 5, 6}));

  weft::assign(block, xs + weft::sum(xs));
  CHECK(same(weft::mpi::gather(xs), Longs{21, 22, 23, 24, 25, 26, 27}));

  if (is_last()) block.push_back(0);
  CHECK(raises<weft::ShapeError>([&] { weft::assign(block, xs + weft::sum(xs)); },
                                 {"changed its length", on_last()}));
}

TEST_CASE("an error on one rank is raised on all, and the next call works") {
  const auto xs = spread(Longs{4, 4});
  const auto call = [&](const Longs& divisors) { return share(xs, spread(divisors)); };
  CHECK(raises<weft::ArithmeticError>([&] { return call({1, is_last() ? 0 : 1}); },
                                      {"weft: integer division of 4 by 0 at", on_last()}));
  CHECK(raises<weft::ArithmeticError>([&] { return call({5, 5}); }, {"on rank 0"}));
  CHECK(raises<weft::ShapeError>([&] { return call({1}); }, {"differ"}));
  if (ranks() > 1) {
    const Longs shifted(rank() == 0 ? 1 : is_last() ? 3 : 2, 1);
    CHECK(raises<weft::ShapeError>([&] { return call(shifted); }, {"blocks of 2 and 1 rows"}));
  }
  Longs wrong(is_last() ? 1 : 2);
  CHECK(raises<weft::ShapeError>([&] { share.into(wrong)(xs, spread(std::as_const(xs.local()))); },
                                 {"destination", on_last()}));
  CHECK(same(call({2, 2}).local(), Longs(2, 50 / ranks())));
}

TEST_CASE("ranks that disagree raise an error rather than wait") {
  if (ranks() == 1) return;
  CHECK(raises<weft::ShapeError>([] { return spread(weft::Array<int, 2>(2, 3 + rank())); },
                                 {"[2, 3] and [2, 4]"}));
  const auto keys = spread(Ints{0, 1});
  const Ints bins(2 + rank());
  CHECK(raises<weft::ShapeError>(
      [&] { return weft::eval(weft::reference, weft::reduce_by_index(bins, weft::plus, keys, 1)); },
      {"the ranks disagree"}));
}

TEST_CASE("what is sent does not depend on the rows") {
  constexpr Index meeting = 24;
  const auto xs = spread(Ints(1000, 1));
  const auto sent = [](const auto& expression) {
    const Traffic traffic = traffic_of([&] { (void)weft::eval(weft::reference, expression); });
    return std::pair(traffic.calls, traffic.bytes);
  };
  using Sent = std::pair<Index, Index>;
  const auto odd = [](auto x) { return x % 2 == 1; };
  const Ints bins(10);
  CHECK(sent(xs * 2) == Sent(2, meeting + 8));
  CHECK(sent(weft::filter(odd, xs)) == Sent(2, meeting + 8));
  CHECK(sent(weft::sum(weft::filter(odd, xs))) == Sent(3, 2 * meeting + 8));
  CHECK(sent(weft::scan(weft::plus, 0, xs)) == Sent(4, 2 * meeting + 4 + 8));
  CHECK(sent(weft::reduce_by_index(bins, weft::plus, xs, 1)) == Sent(3, 2 * meeting + 40));
}

#ifdef WEFT_TEST_GPUS
TEST_CASE("each rank's blocks may be on its own GPU") {
  constexpr auto f = weft::fn([](auto xs) {
    auto running = weft::scan(weft::plus, 0, xs);
    return running - weft::maximum(running);
  });
  const Ints block(static_cast<std::size_t>(1000 * rank()), 1);
  const Index n = spread(block).extent(0);
  for (const auto& [name, gpu] : gpus()) {
    const auto xs = spread(weft::to_device(gpu, block));
    const Index before = gpu.stats().bytes_downloaded;
    const weft::Distributed<weft::DeviceArray<int>> result = f(xs);
    CHECK(gpu.stats().bytes_downloaded - before < 100);
    CHECK(same(weft::mpi::gather(result), tabulated(n, [&](Index i) { return i + 1 - n; })));
  }
}
#endif
