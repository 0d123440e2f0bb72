// Times a Weft program and notes what it was compiled to.
#pragma once

#include <functional>
#include <string>

#include "harness/measure.hpp"

namespace bench {

Row measure_weft(const Check& check, const auto& plan, const std::function<void()>& run) {
  Row row = measure(check, {{"fn", run}});
  row.note = "kernels " + std::to_string(plan.kernels()) + ", temporaries " +
             std::to_string(plan.temporaries());
  return row;
}

}  // namespace bench
