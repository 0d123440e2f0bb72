#include "problems/reorder.hpp"

#include <algorithm>

namespace bench {

Transpose::Transpose(const Sizes& sizes) : n(sizes[0]), x(normal(n * n)), want(n * n) {
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < n; ++j) want[j * n + i] = x[i * n + j];
}

Permute::Permute(const Sizes& sizes)
    : n0(sizes[0]),
      n1(sizes[1]),
      n2(sizes[2]),
      n3(sizes[3]),
      x(normal(n0 * n1 * n2 * n3)),
      want(x.size()) {
  for (Index at = 0; at < std::ssize(x); ++at) {
    const Index i = at / n3 / n2 / n1, j = at / n3 / n2 % n1, k = at / n3 % n2, m = at % n3;
    want[((k * n0 + i) * n3 + m) * n1 + j] = x[at];
  }
}

Sort::Sort(const Sizes& sizes) : n(sizes[0]), x(normal(n)), want(x.begin(), x.end()) {
  std::ranges::sort(want);
}

}  // namespace bench
