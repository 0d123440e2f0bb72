// Random programs, compiled at compile time to kernels for each instruction set, against the
// interpreter. Define WEFT_FIRST_SEED to try others.
#include "compiler/outcome.hpp"
#include "support/support.hpp"

#ifndef WEFT_FIRST_SEED
#define WEFT_FIRST_SEED 0
#endif

using namespace fuzz;

namespace {

template <std::uint64_t Seed>
int check_kernels() {
  using Program = weft::run::Program<Source<Seed>>;
  const ir::Graph defining = Program::template graph<weft::passes::defining_passes>.graph();
  int compared = 0;
  for (const auto [n, rows, columns] :
       {std::array{0, 2, 0}, {7, 3, 4}, {150, 2, 70}, {3, 140, 3}, {33, 18, 17}}) {
    const Arguments arguments(n, rows, columns);
    const auto expected = interpreted(defining, Program::failures.all, arguments);
    if (!expected) continue;
    CAPTURE(Seed, n, rows, columns);
    support::on_cpu_targets([&](const weft::Cpu& cpu) {
      CHECK(outcome(defining, arguments,
                    [&](const weft::run::Call& call) { cpu.run<Program>(call); }) == expected);
    });
    ++compared;
  }
  return compared;
}

}  // namespace

TEST_CASE("the kernels of random programs agree with the interpreter") {
  const int compared = []<std::uint64_t... K>(std::integer_sequence<std::uint64_t, K...>) {
    return (check_kernels<WEFT_FIRST_SEED + K>() + ...);
  }(std::make_integer_sequence<std::uint64_t, 6>{});
  CHECK(compared > 6);
}
