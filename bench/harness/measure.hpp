// Checks and times the variants of a workload, by the same rules as python/peers.py.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "harness/check.hpp"

namespace bench {

// One way of writing a workload, bound to its inputs and output.
struct Variant {
  std::string label;
  std::function<void()> run;
  // Gives the seconds that a run takes, if the host's clock will not do.
  std::function<double(const std::function<void()>&)> timer{};
};

struct Result {
  std::string label;
  double median_ms, min_ms;
  std::size_t runs;
  double error;
  bool ok;
};

struct Row {
  std::vector<Result> results;  // The fastest correct variant first, any wrong ones last.
  std::string note;
};

// Work per run, for the rows that also report a rate.
struct Rate {
  double amount = 0;
  const char* unit = nullptr;  // Of 10^9 a second.
};

Row measure(const Check& check, const std::vector<Variant>& variants, Rate rate = {});

}  // namespace bench
