#pragma once

#include <weft/ir/graph.hpp>

namespace weft::ir {

/// A function that records nodes. It is erased so that the combinators compile once, not per use.
struct Callback {
  constexpr virtual Ids operator()(const Ids& parameters) const = 0;

 protected:
  constexpr ~Callback() = default;
};

template <class F>
struct Calls final : Callback {
  F function;

  constexpr explicit Calls(F f) : function(f) {}
  constexpr Ids operator()(const Ids& parameters) const override { return function(parameters); }
};

}  // namespace weft::ir
