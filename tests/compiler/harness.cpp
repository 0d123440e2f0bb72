#include "compiler/harness.hpp"

#include <cstdlib>
#include <weft/ir/verify.hpp>

#include "support/guarded.hpp"
#include "support/support.hpp"

namespace fuzz {
namespace {

using ir::Word;

template <class T>
T random_element(Choices& random, bool special) {
  using Limits = std::numeric_limits<T>;
  if (!special || !random.one_in(12)) return static_cast<T>(random.below(15) - 6);
  if constexpr (std::is_floating_point_v<T>)
    return random.among({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -T{0}});
  else
    return random.among({Limits::min(), Limits::max(), static_cast<T>(300)});
}

// Roughly how many nodes are evaluated, from a bound on each integer that may be a loop's length.
double estimated_work(const ir::Graph& g, const Arguments& arguments) {
  std::vector<double> bound(g.size, 0);
  std::vector<double> runs(g.size, 1);
  double work = 0;
  // Each round lets a loop's state grow by one step.
  for (int visit = 0; visit < 4 * g.size; ++visit) {
    const Id id = visit % g.size;
    if (id == ir::root) {
      work = 0;
      continue;
    }
    const Op op = g.op(id);
    const auto of = [&](int k) { return bound[g.arg(id, k)]; };
    for (const Id input : g.inputs(id)) bound[id] = std::max(bound[id], bound[input]);
    if (op == Op::Const || op == Op::Input)
      bound[id] =
          std::abs(static_cast<double>(op == Op::Const ? g[id].imm : arguments.frame[g[id].imm]));
    if (op == Op::Array) bound[id] = 8;
    if (op == Op::Add) bound[id] = of(0) + of(1);
    if (op == Op::Mul) bound[id] = of(0) * of(1);
    if (op == Op::Min || op == Op::And || op == Op::Rem) bound[id] = std::min(of(0), of(1));
    if (op == Op::Check) bound[id] = of(1);
    if (op == Op::Fold) bound[id] *= bound[g[id].region];
    if (op == Op::Loop && g.arity(id) > 1) bound[id] = 3;
    runs[id] = runs[g[id].region] * (ir::is_loop(op) ? bound[id] : 1);
    double cells = 1;
    if (op == Op::Collect || op == Op::Closed)
      for (const Id extent : g.shape(id)) cells *= bound[extent];
    work += runs[id] * cells;
  }
  return work;
}

bool has_derivatives(const Compilation& program) {
  return weft::ad::has_derivatives(program.graph());
}

std::string malformed(const ir::Graph& graph) {
  const ir::Violation violation = ir::verify(graph);
  return violation.rule ? '%' + std::to_string(violation.node) + ' ' + violation.rule : "";
}

// The interpreter throws std::out_of_range for an access outside an array.
std::string complaint_of(const auto& check, const auto& subject) {
  try {
    return check(subject);
  } catch (const std::exception& error) {
    return error.what();
  }
}

int setting(const char* name, int usual) {
  const char* const text = std::getenv(name);
  return text ? std::stoi(text) : usual;
}

}  // namespace

Arguments::Arguments(std::int64_t n, std::int64_t rows, std::int64_t columns, bool special)
    : name(support::complain("a vector of ", n, " and ", rows, 'x', columns,
                             special ? ", with extreme values" : "")
               .complaint),
      frame{n % 5} {
  Choices random(n + rows);
  for (const auto& [type, rank, row_major] : parameters) {
    // Those that are not row-major run backwards over every other element, or are transposed.
    const support::Longs layout =
        rank == 2   ? support::Longs{rows, columns, row_major ? columns : 1, row_major ? 1 : rows}
        : row_major ? support::Longs{n, 1}
                    : support::Longs{rows, -2};
    const std::int64_t count = rank == 2   ? rows * columns
                               : row_major ? n
                                           : std::max<Word>(2 * rows - 1, 0);
    memory.push_back(
        support::guarded(count * ir::size_of(type),
                         special ? support::Touching::PageBefore : support::Touching::PageAfter));
    ir::with_type(type, [&]<class T>(T) {
      T* const cells = reinterpret_cast<T*>(memory.back().get());
      std::generate_n(cells, count, [&] { return random_element<T>(random, special); });
      frame.push_back(
          reinterpret_cast<Word>(layout.back() < 0 && count > 0 ? cells + count - 1 : cells));
    });
    frame.insert(frame.end(), layout.begin(), layout.end());
  }
}

std::vector<const Arguments*> arguments_for(const ir::Graph& graph, double work) {
  static const Arguments all[] = {
      {0, 2, 0, false},      {1, 0, 3, false},     {1, 1, 1, true},        {7, 7, 7, false},
      {5, 3, 4, true},       {33, 18, 17, true},   {150, 2, 70, false},    {3, 140, 3, false},
      {67, 67, 67, false},   {1031, 5, 531, true}, {100'003, 3, 2, false}, {9, 30'011, 3, false},
      {300, 300, 301, false}};
  std::vector<const Arguments*> affordable;
  for (const Arguments& arguments : all)
    if (estimated_work(graph, arguments) <= work) affordable.push_back(&arguments);
  return affordable;
}

Outcome outcome(const ir::Graph& graph, const Arguments& arguments, const Runner& run) {
  weft::run::Result results[most_results];
  try {
    run({arguments.frame.data(), results, {}});
  } catch (const weft::DeviceError&) {
    throw;
  } catch (const weft::Error&) {
    return std::nullopt;
  }
  std::vector<Word> all;
  for (int k = 0; k < graph.arity(ir::root); ++k) {
    const Id id = graph.arg(ir::root, k);
    const weft::run::Result& result = results[k];
    const int rank = graph.rank(id);
    all.insert(all.end(), result.shape, result.shape + rank);
    ir::with_type(graph.type(id), [&]<class T>(T) {
      const auto add = [&](T x) {
        all.push_back(x != x ? std::numeric_limits<Word>::min() : ir::convert<Word>(x));
      };
      if (rank == 0) return add(ir::from_word<T>(result.shape[0]));
      std::for_each_n(reinterpret_cast<const T*>(result.buffer.data()),
                      weft::memory::checked_count(result.shape, rank), add);
    });
  }
  return all;
}

std::string difference(const Outcome& actual, const Outcome& expected) {
  if (actual && expected) return support::same(*actual, *expected).complaint;
  return actual == expected ? "" : actual ? "raises no error" : "raises an error";
}

Compilation::Compilation(const Recipe& recipe) {
  weft::detail::Tape tape;
  Generator generator(tape, recipe);
  tape.set_args(ir::root, generator.program());
  refused = tape.mistake != ir::Mistake::None;
  if (!refused) stage = ir::Compact(tape);
  failures = tape.failures;
  expressions = generator.expressions;
}

std::string Compilation::run(std::span<const Pass> passes,
                             const std::function<std::string(const Pass&)>& after) {
  for (const Pass& pass : passes) {
    for (bool again = true; again && !refused && pass.applies(graph()); again = pass.repeats) {
      ir::Builder builder;
      pass.run(graph(), builder);
      refused = builder.mistake != ir::Mistake::None;
      if (refused) break;
      const ir::Compact before = std::exchange(stage, ir::Compact(builder));
      std::string complaint = malformed(graph());
      if (complaint.empty() && after) complaint = complaint_of(after, pass);
      if (!complaint.empty())
        return "after " + std::string(pass.name) + ", " + complaint + "\nfrom\n" +
               ir::print(before.graph()) + "to\n" + ir::print(graph());
    }
  }
  return {};
}

Outcome Compilation::interpret(const Arguments& arguments) const {
  return outcome(graph(), arguments, [&](const weft::run::Call& call) {
    weft::run::Interpreter<>(graph(), failures.begin(), call).run();
  });
}

void Tally::report(const std::string& subject) const {
  std::cout << subject << ": " << programs << " programs, " << results << " results, " << errors
            << " errors\n";
  CHECK(results > 2 * programs);
}

std::string check_passes(const Recipe& recipe, std::span<const Pass> passes, Tally& tally) {
  Compilation program(recipe);
  if (program.refused) return {};
  if (const std::string complaint = malformed(program.graph()); !complaint.empty())
    return "as recorded, " + complaint + '\n' + ir::print(program.graph());
  const auto inputs = arguments_for(program.graph(), recipe.seed % 64 == 0 ? 2e5 : 5e3);
  std::vector<Outcome> expected(inputs.size());
  const auto compare = [&](const Pass& /*pass*/) -> std::string {
    for (std::size_t k = 0; k < inputs.size() && !has_derivatives(program); ++k) {
      // An error may go away with a part that nothing uses, but none may appear.
      const Outcome actual = program.interpret(*inputs[k]);
      if (expected[k] && actual != expected[k])
        return "on " + inputs[k]->name + ": " + difference(actual, expected[k]);
      expected[k] = actual;
    }
    return {};
  };
  compare({});
  const std::string complaint = program.run(passes, compare);
  tally.programs += program.refused ? 0 : 1;
  for (const Outcome& each : expected) tally.count(each);
  return complaint;
}

std::string check_plan(const Compilation& plan, std::span<const Arguments* const> inputs,
                       const std::vector<Runner>& runners, Tally& tally) {
  ++tally.programs;
  for (const Arguments* arguments : inputs) {
    const Outcome expected = plan.interpret(*arguments);
    tally.count(expected);
    for (std::size_t k = 0; k < runners.size(); ++k) {
      const std::string complaint =
          difference(outcome(plan.graph(), *arguments, runners[k]), expected);
      if (!complaint.empty())
        return "target " + std::to_string(k) + ", on " + arguments->name + ": " + complaint + '\n' +
               ir::print(plan.graph());
    }
  }
  return {};
}

Recipe shrunk(Recipe recipe, const Check& check) {
  for (bool smaller = true; smaller;) {
    smaller = false;
    Compilation best(recipe);
    const auto attempt = [&](const Recipe& candidate) {
      const Compilation program(candidate);
      if (program.refused || program.stage.size >= best.stage.size ||
          complaint_of(check, candidate).empty())
        return;
      recipe = candidate;
      best = program;
      smaller = true;
    };
    for (const Key key : List<Key>(best.expressions)) {
      attempt({recipe.seed, recipe.cut, key});
      attempt({recipe.seed, recipe.cut + List<Key>{key}, recipe.focus});
    }
  }
  return recipe;
}

void check_seeds(int usual, const Check& check) {
  const std::uint64_t first = setting("WEFT_FIRST_SEED", 0);
  const std::uint64_t count = setting("WEFT_RANDOM_PROGRAMS", usual);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    if (complaint_of(check, Recipe{seed}).empty()) continue;
    const Recipe small = shrunk({seed}, check);
    FAIL_CHECK(complaint_of(check, small) << "\nrecorded as\n"
                                          << ir::print(Compilation(small).graph()));
  }
}

}  // namespace fuzz
