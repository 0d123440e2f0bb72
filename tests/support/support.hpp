// Everything a language test needs. This is the precompiled header.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

#include "support/affine.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/data.hpp"
#include "support/raises.hpp"
#include "support/targets.hpp"
