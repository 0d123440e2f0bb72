// Runs generated programs in several ways, compares what they give, and shrinks a failure.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/generator.hpp"

namespace fuzz {

using Pass = weft::passes::Pass;

// Seeded arguments for every parameter. Each array touches a guard page.
struct Arguments {
  std::string name;
  std::vector<std::shared_ptr<std::byte>> memory;
  std::vector<ir::Word> frame;

  Arguments(std::int64_t n, std::int64_t rows, std::int64_t columns, bool special);
};

// From empty to large, those on which `graph` evaluates at most about `work` nodes.
std::vector<const Arguments*> arguments_for(const ir::Graph& graph, double work);

// The shape and the elements of each result, end to end, with one zero and one NaN for all. Nothing
// if an Error was raised.
using Outcome = std::optional<std::vector<ir::Word>>;
using Runner = std::function<void(const weft::run::Call&)>;

Outcome outcome(const ir::Graph& graph, const Arguments& arguments, const Runner& run);
std::string difference(const Outcome& actual, const Outcome& expected);

// A program, and what the passes have made of it so far.
struct Compilation {
  ir::Compact stage;
  List<ir::Failure> failures;
  List<Key> expressions;
  bool refused;  // It holds a mistake that would stop a user's build.

  explicit Compilation(const Recipe& recipe);
  ir::Graph graph() const { return stage.graph(); }

  // Runs the passes that apply, and `after` after each, until that gives a complaint.
  std::string run(std::span<const Pass> passes,
                  const std::function<std::string(const Pass&)>& after = {});
  Outcome interpret(const Arguments& arguments) const;
};

// How much was compared, so that a test cannot pass by checking nothing.
struct Tally {
  int programs = 0;
  int results = 0;
  int errors = 0;

  void count(const Outcome& expected) { ++(expected ? results : errors); }
  void report(const std::string& subject) const;
};

// Gives a complaint about a program, or an empty string.
using Check = std::function<std::string(const Recipe&)>;

// Whether each pass keeps the program well formed, and keeps its results.
std::string check_passes(const Recipe& recipe, std::span<const Pass> passes, Tally& tally);

// Whether each runner gives what the interpreter gives for the plan, errors included.
std::string check_plan(const Compilation& plan, std::span<const Arguments* const> inputs,
                       const std::vector<Runner>& runners, Tally& tally);

// The smallest program that cutting expressions reaches and that still fails.
Recipe shrunk(Recipe recipe, const Check& check);

// Checks `usual` seeds, or as many as WEFT_RANDOM_PROGRAMS says, from WEFT_FIRST_SEED on. Each
// failure is shrunk and reported.
void check_seeds(int usual, const Check& check);

}  // namespace fuzz
