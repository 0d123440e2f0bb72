// Every pass keeps random programs well formed, and keeps their results.
#include <weft/ir/verify.hpp>

#include "compiler/harness.hpp"
#include "support/support.hpp"

using namespace fuzz;

namespace {

// A pass with a bug: it exchanges the operands of every operator.
struct ExchangeOperands final : ir::Rewriter {
  using Rewriter::Rewriter;

  Id rewrite(Id id) override {
    if (from.op(id) != Op::Param) return copy(id);
    const int fields = from.arity(from[id].region);
    return to.make({Op::Param, from.type(id), (from[id].imm + fields) % (ir::Word{2} * fields)},
                   {});
  }
};

}  // namespace

TEST_CASE("the passes keep the results of random programs") {
  Tally tally;
  check_seeds(2000, [&](const Recipe& recipe) {
    return check_passes(recipe, weft::passes::pipeline, tally);
  });
  tally.report("passes");
  CHECK(tally.errors > 0);
}

TEST_CASE("programs that once found a fault") {
  Tally tally;
  for (const std::uint64_t seed : {5900, 7808, 8403, 8677, 37750, 45287}) {
    CAPTURE(seed);
    CHECK(check_passes({seed}, weft::passes::pipeline, tally).empty());
  }
}

TEST_CASE("a planted bug is caught, and shrinks to a small program") {
  const Pass faulty[] = {weft::passes::pipeline[0],
                         {"exchange_operands",
                          [](const ir::Graph& g, ir::Builder& b) { ExchangeOperands(g, b).run(); },
                          [](const ir::Graph& g) { return !weft::ad::has_derivatives(g); }}};
  Tally tally;
  const Check check = [&](const Recipe& recipe) { return check_passes(recipe, faulty, tally); };
  std::uint64_t seed = 0;
  while (seed < 500 && (Compilation({seed}).stage.size < 150 || check({seed}).empty())) ++seed;
  REQUIRE(seed < 500);
  const Recipe small = shrunk({seed}, check);
  CHECK(check(small).starts_with("after exchange_operands"));
  CHECK(Compilation(small).stage.size < 75);
}

TEST_CASE("the verifier names a node that is used outside its region") {
  ir::Builder b;
  const Id loop = b.open(Op::For, {b.index(3)});
  const Id inside = Term(b, loop) + 1;
  b.close();
  b.set_args(ir::root, {inside});
  CHECK(std::string(ir::verify(ir::Compact(b).graph()).rule) == "uses a node that is out of scope");
}
