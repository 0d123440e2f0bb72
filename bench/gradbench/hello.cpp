// A square and its derivative.

#include "gradbench/tool.hpp"

namespace gradbench {
namespace {

constexpr auto square = weft::fn([](auto x) { return x * x; });

const Module hello(
    "hello",
    {{"square", [](Evaluation& e) -> Json { return e.measure(square, e.input.get<double>()); }},
     {"double",
      [](Evaluation& e) -> Json { return e.measure(weft::grad(square), e.input.get<double>()); }}});

}  // namespace
}  // namespace gradbench
