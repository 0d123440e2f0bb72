#pragma once

#include <weft/ad/forward.hpp>
#include <weft/ad/reverse.hpp>

// The pass that turns derivatives into ordinary nodes. A function that takes a derivative itself
// waits for a later round, so nested derivatives cannot be confused.
namespace weft::ad {

constexpr bool is_derivative(Op op) { return op == Op::Jvp || op == Op::Vjp; }

constexpr bool is_innermost(const Graph& g, Id derivative) {
  const Ids steps = steps_of(g, g.arg(derivative));
  for (Id id = steps.empty() ? g.size : steps[0]; id < g.arg(derivative); ++id)
    if (is_derivative(g.nodes[id].op)) return false;
  return true;
}

constexpr bool is_last_round(const Graph& g) {
  for (Id id = 1; id < g.size; ++id) {
    const Op op = g.nodes[id].op;
    if (is_derivative(op) && !is_innermost(g, id)) return false;
    if (op == Op::Jvp && holds(g, root, Op::Custom)) return false;
  }
  return true;
}

class Differentiate final : Transform {
 public:
  constexpr explicit Differentiate(const Round& current) : Transform(current) {}
  using Transform::run;

 private:
  template <class Mode>
  constexpr void expand(Id derivative) {
    Mode mode(round, image, derivative);
    expanded_.push(derivative);
    parts_.push(mode.run());
    // Later nodes use the results that were computed with the derivative, and the first copy dies.
    for (const Id y : results_of(from, from.arg(derivative)))
      if (from[y].region == from[derivative].region) image[y] = mode.image[y];
  }

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (op == Op::Part && expanded_.contains(from.arg(id)))
      return parts_[expanded_.find(from.arg(id))][static_cast<int>(from[id].imm)];
    if (!is_derivative(op) || !is_innermost(from, id)) return Transform::rewrite(id);
    if (op == Op::Jvp)
      expand<Forward>(id);
    else
      expand<Reverse>(id);
    return none;
  }

  Ids expanded_;
  List<Ids> parts_;
};

constexpr bool has_derivatives(const Graph& g) {
  for (Id id = 1; id < g.size; ++id)
    if (is_derivative_mark(g.nodes[id].op)) return true;
  return false;
}

constexpr void differentiate(const Graph& from, Builder& to) {
  const Round round{from, to, Users(from), Outputs(from), is_last_round(from)};
  Differentiate(round).run();
}

}  // namespace weft::ad
