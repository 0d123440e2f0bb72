// The random choices behind a program. They form a tree: each expression draws from a stream of its
// own, so cutting one off leaves the others as they were. That is what lets a failure shrink.
#pragma once

#include <weft/weft.hpp>

namespace fuzz {

namespace ir = weft::ir;
using ir::Calls, ir::Id, ir::Ids, ir::List, ir::Op, ir::Term, ir::Type;

// Names an expression, and seeds its stream.
using Key = std::uint64_t;

struct Recipe {
  std::uint64_t seed;
  List<Key> cut{};  // Each of these gives way to a value that is already in scope.
  Key focus = 0;    // If not zero, the only result.
};

class Choices {
 public:
  constexpr explicit Choices(Key key) : state_(key) {}

  // SplitMix64.
  constexpr Key next() {
    Key z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
  }
  constexpr int below(int n) { return static_cast<int>(next() % static_cast<Key>(n)); }
  constexpr bool one_in(int n) { return below(n) == 0; }

  template <class T>
  constexpr T among(std::initializer_list<T> items) {
    return items.begin()[below(static_cast<int>(items.size()))];
  }

 private:
  Key state_;
};

}  // namespace fuzz
