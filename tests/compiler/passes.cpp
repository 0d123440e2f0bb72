// Every pass keeps random programs well formed, and keeps their results.
#include <cstdlib>
#include <weft/ir/verify.hpp>

#include "compiler/outcome.hpp"
#include "support/support.hpp"

using namespace fuzz;

namespace {

void require_well_formed(const ir::Graph& graph) {
  const ir::Violation violation = ir::verify(graph);
  if (violation.rule)
    FAIL('%' << violation.node << ' ' << violation.rule << '\n' << ir::print(graph));
}

// Gives how many of the inputs had a result to compare.
int check_passes(std::uint64_t seed, const std::vector<Arguments>& inputs) {
  weft::detail::Tape tape;
  tape.set_args(ir::root, Generator(tape, seed).program(3));
  if (tape.mistake != ir::Mistake::None) return 0;
  ir::Compact stage(tape);
  require_well_formed(stage.graph());

  std::vector<std::optional<Longs>> expected;
  for (const weft::passes::Pass& pass : weft::passes::pipeline) {
    if (!pass.applies(stage.graph())) continue;
    INFO("seed " << seed << ", pass " << pass.name << ", from\n" << ir::print(stage.graph()));
    ir::Builder builder;
    pass.run(stage.graph(), builder);
    stage = ir::Compact(builder);
    require_well_formed(stage.graph());
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      // A program that fails need not fail once the part that nothing uses has gone.
      if (k < expected.size() && !expected[k]) continue;
      const auto actual = interpreted(stage.graph(), tape.failures.begin(), inputs[k]);
      if (k == expected.size())
        expected.push_back(actual);
      else if (actual != expected[k])
        FAIL("input " << k << " gives another result in\n" << ir::print(stage.graph()));
    }
  }
  return static_cast<int>(
      std::ranges::count_if(expected, [](const auto& result) { return result.has_value(); }));
}

}  // namespace

TEST_CASE("the passes keep the results of random programs") {
  const char* const setting = std::getenv("WEFT_RANDOM_PROGRAMS");
  const int count = setting ? std::atoi(setting) : 2000;
  std::vector<Arguments> inputs;
  inputs.reserve(3);
  inputs.emplace_back(0, 2, 0);
  inputs.emplace_back(1, 0, 3);
  inputs.emplace_back(7, 3, 4);
  int compared = 0;
  for (int seed = 0; seed < count; ++seed) compared += check_passes(seed, inputs);
  CHECK(compared > 2 * count);
}

TEST_CASE("the verifier names a node that is used outside its region") {
  ir::Builder b;
  const Id loop = b.open(Op::For, {b.index(3)});
  const Id inside = Term(b, loop) + 1;
  b.close();
  b.set_args(ir::root, {inside});
  CHECK(std::string(ir::verify(ir::Compact(b).graph()).rule) == "uses a node that is out of scope");
}
