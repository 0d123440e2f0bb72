// What each module of the GradBench tool uses: reading inputs, timing, and writing outputs.
#pragma once

#include <functional>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

namespace gradbench {

using Index = std::int64_t;
using Json = nlohmann::json;

// One request to evaluate a function.
struct Evaluation {
  const Json& input;
  weft::Cpu target;
  Json timings = Json::array();

  // Times `run` as often as the request asks.
  void repeat(const std::function<void()>& run);

  // The result of a program. The timed runs write over that of a first one.
  auto measure(const auto& program, const auto&... arguments) {
    auto result = program(target, arguments...);
    repeat([&] { program.into(result)(target, arguments...); });
    return result;
  }
};

using Function = Json (*)(Evaluation&);

// Defining one at namespace scope adds a module to the tool.
struct Module {
  Module(const char* name, std::initializer_list<std::pair<const std::string, Function>> functions);
};

// Nested lists of numbers, which must be rectangular.
template <int Rank, class T = double>
weft::Array<T, Rank> array(const Json& lists) {
  typename weft::Array<T, Rank>::Extents extents{};
  const Json* first = &lists;
  for (int axis = 0; axis < Rank && !first->empty(); ++axis, first = &first->front())
    extents[axis] = std::ssize(*first);
  auto result = weft::Array<T, Rank>::uninitialised(extents);
  T* next = result.data();
  const auto read = [&](const auto& self, const Json& list, int axis) -> void {
    if (std::ssize(list) != extents[axis]) throw std::invalid_argument("the lists are ragged");
    for (const Json& item : list)
      if (axis + 1 < Rank)
        self(self, item, axis + 1);
      else
        *next++ = item.get<T>();
  };
  read(read, lists, 0);
  return result;
}

template <class T>
Json flat(const T& values) {
  return std::vector(values.begin(), values.end());
}

inline Json rows(const weft::Array<double, 2>& matrix) {
  Json lists = Json::array();
  const Index width = matrix.extent(1);
  for (Index i = 0; i < matrix.extent(0); ++i)
    lists.push_back(flat(std::span(matrix.data() + i * width, width)));
  return lists;
}

}  // namespace gradbench
