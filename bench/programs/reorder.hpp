// The workloads that only move elements.
#pragma once

#include <weft/weft.hpp>

namespace bench::programs {

constexpr auto transpose = weft::fn([](auto x) { return weft::transpose(x); });

constexpr auto permute = weft::fn([](auto x) { return weft::permute<2, 0, 3, 1>(x); });

constexpr auto sort = weft::fn([](auto xs) { return weft::sort(xs); });

}  // namespace bench::programs
