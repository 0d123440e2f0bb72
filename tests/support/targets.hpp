// Runs a piece of a test once for each target that this machine has.
#pragma once

#include <iostream>
#include <string>
#include <vector>
#include <weft/weft.hpp>

// The build defines this. Without it, a test file compiles alone and runs on the CPU.
#ifdef WEFT_TEST_GPUS
#include <weft/gpu.hpp>
#endif

#include "support/catch.hpp"
#include "support/data.hpp"

namespace support {

template <class Target>
struct Named {
  std::string name;
  Target target;
};

inline void report_skipped(const std::string& name, const std::string& reason) {
  std::cerr << "Skipping the target " << name << ": " << reason << '\n';
}

inline const std::vector<Named<weft::Cpu>>& cpus() {
  static const auto present = [] {
    std::vector<Named<weft::Cpu>> found{{"seq", weft::seq}, {"par", weft::par}};
#ifndef WEFT_CHOOSES_ISA
    report_skipped("par, on other instruction sets", "this program is built for one");
#else
    if (weft::detected_isa() >= weft::Isa::avx2) {
      found.push_back({"par, AVX2", weft::par.limited_to(weft::Isa::avx2)});
    } else {
      report_skipped("par, AVX2", "this CPU does not have AVX2");
    }
    found.push_back({"par, baseline", weft::par.limited_to(weft::Isa::baseline)});
#endif
    return found;
  }();
  return present;
}

#ifdef WEFT_TEST_GPUS
const std::vector<Named<weft::Gpu>>& gpus();
#endif

void on_each(const auto& targets, auto& body) {
  for (const auto& named : targets) {
    INFO("target: " << named.name);
    body(named.target);
  }
}

void on_cpu_targets(auto body) { on_each(cpus(), body); }

// Every target but the reference interpreter, which is too slow for large inputs.
void on_compiled_targets(auto body) {
  on_each(cpus(), body);
#ifdef WEFT_TEST_GPUS
  on_each(gpus(), body);
#endif
}

void on_every_target(auto body) {
  {
    INFO("target: reference");
    body(weft::reference);
  }
  on_compiled_targets(body);
}

// Every target that can get through `elements` of work quickly.
void on_targets_for(Index elements, auto body) {
  constexpr Index interpreter_limit = 5000;
  if (elements <= interpreter_limit) {
    on_every_target(body);
  } else {
    on_compiled_targets(body);
  }
}

}  // namespace support
