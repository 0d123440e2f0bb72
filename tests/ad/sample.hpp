// Checks every derivative of a function against finite differences. The passes run at run time
// here, so a function costs the build only its types.
#pragma once

#include <functional>
#include <weft/ir/verify.hpp>

#include "support/support.hpp"

namespace sample {

using support::Doubles;
using Vector = weft::Value<double, 1>;
using Function = std::function<Vector(Vector)>;
using Program = std::function<Vector(Vector, Vector, Vector)>;

/// A program of three vectors, after each pass.
class Compiled {
 public:
  explicit Compiled(const Program& program);

  /// Interprets the plan, and checks that the graph before optimisation agrees with it.
  Doubles operator()(const Doubles& x, const Doubles& u = {}, const Doubles& v = {}) const;

  weft::Plan plan() const { return weft::Plan(plan_.graph()); }

 private:
  Doubles interpret(const weft::ir::Compact& graph,
                    const std::array<const Doubles*, 3>& arguments) const;

  weft::ir::List<weft::ir::Failure> failures_;
  weft::ir::Compact defined_;
  weft::ir::Compact plan_;
};

/// The gradient of `f`, weighted by the program's second argument.
Compiled pullback_of(const Function& f);

/// Checks both modes against differences and each other, then all four second derivatives.
void check_function(const Function& f, const Doubles& x);

/// `n` numbers between 0.2 and 0.9, far enough apart that a small step crosses no tie.
Doubles point(int n);

/// A function of a vector, with its result made into a vector.
Function flattened(auto f) {
  return [f](Vector x) -> Vector {
    const auto y = f(x);
    if constexpr (weft::rank_v<decltype(y)> == 0)
      return weft::array(y);
    else
      return weft::flatten(y);
  };
}

void check(const char* name, auto f, int n = 12) {
  INFO(name);
  check_function(flattened(f), point(n));
}

}  // namespace sample
