// Random programs, compiled at compile time to kernels for each instruction set, against the
// interpreter. The macros WEFT_FIRST_SEED and WEFT_RANDOM_PROGRAMS choose others.
#include <set>

#include "compiler/harness.hpp"
#include "support/support.hpp"

#ifndef WEFT_FIRST_SEED
#define WEFT_FIRST_SEED 0
#endif
#ifndef WEFT_RANDOM_PROGRAMS
#define WEFT_RANDOM_PROGRAMS 6
#endif

using namespace fuzz;

namespace {

using OnCpu = void (*)(const weft::Cpu&, const weft::run::Call&);

// A hash of each node and all that it is made from. Unlike their ids, these do not depend on the
// order in which C++ evaluates a call's arguments.
std::multiset<Key> fingerprints(const ir::Graph& g) {
  std::vector<Key> hashes(g.size);
  for (Id id = 1; id < g.size; ++id) {
    const auto mix = [&](auto part) {
      hashes[id] = Choices(hashes[id] ^ static_cast<Key>(part)).next();
    };
    mix(g.op(id));
    mix(g.type(id));
    if (g.op(id) != Op::Check && g.op(id) != Op::Assert) mix(g[id].imm);
    mix(hashes[g[id].region]);
    for (const Id input : g.inputs(id)) mix(input < id ? hashes[input] : 0);
  }
  return {hashes.begin(), hashes.end()};
}

void check_kernels(std::uint64_t seed, const ir::Graph& compiled, OnCpu run, Tally& tally) {
  CAPTURE(seed);
  Compilation program({seed});
  const auto inputs = arguments_for(program.graph(), 5e6);
  REQUIRE(program.run(weft::passes::pipeline).empty());
  // The C++ compiler's evaluator must give what its machine code gives.
  CHECK(fingerprints(compiled) == fingerprints(program.graph()));

  std::vector<Runner> runners;
  for (const auto& named : support::cpus())
    runners.emplace_back([&](const weft::run::Call& call) { run(named.target, call); });
  const std::string complaint = check_plan(program, inputs, runners, tally);
  if (!complaint.empty()) FAIL_CHECK(complaint);
}

template <std::uint64_t Seed>
void check_seed(Tally& tally) {
  using Program = weft::run::Program<Source<Seed>>;
  if constexpr (Program::template graph<>.mistake == ir::Mistake::None)
    check_kernels(
        Seed, Program::template graph<>.graph(),
        [](const weft::Cpu& cpu, const weft::run::Call& call) { cpu.run<Program>(call); }, tally);
}

}  // namespace

TEST_CASE("the kernels of random programs agree with the interpreter") {
  Tally tally;
  [&]<std::uint64_t... K>(std::integer_sequence<std::uint64_t, K...>) {
    (check_seed<WEFT_FIRST_SEED + K>(tally), ...);
  }(std::make_integer_sequence<std::uint64_t, WEFT_RANDOM_PROGRAMS>{});
  tally.report("CPU kernels");
}
