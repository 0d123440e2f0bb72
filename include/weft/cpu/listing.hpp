#pragma once

#include <weft/cpu/assemble.hpp>
#include <weft/cpu/tasks.hpp>

// Each function of a plan as a constant, which is computed only if the function is instantiated.
namespace weft::cpu {

struct Lowered {
  Frozen<> code;
  int slots;
  int scratch;
};

consteval Lowered lower_task(Graph plan, Task task, Isa isa) {
  Builder builder;
  Lowering lowering(plan, machine_for(isa), builder);
  lowering.run(task);
  Lowered lowered{{}, lowering.slots, lowering.scratch_words};
  freeze(builder, lowered.code);
  return lowered;
}

template <int Size>
consteval Listing<Size> assemble(const Lowered& lowered) {
  Listing<Size> listing{{{}, lowered.slots, lowered.scratch}, {}, {}};
  Assembler(lowered.code.graph(), listing, listing.code, listing.ends).run();
  return listing;
}

// Each step is evaluated once, with the compiler's whole budget. The oversize one is a local
// because GCC without optimisation would put a variable in the object file.
template <const auto& plan, Task task, Isa isa>
constexpr auto make_listing() {
  constexpr Lowered lowered = lower_task(plan.graph(), task, isa);
  static_assert(lowered.code.mistake == Mistake::None,
                "weft: the program is too large to compile; split it into several functions");
  return assemble<lowered.code.size>(lowered);
}

template <const auto& plan, Task task, Isa isa>
inline constexpr auto listing_of = make_listing<plan, task, isa>();

constexpr int child_count(const auto& listing, int region) {
  int count = 0;
  for (int k = region + 1; k < listing.ends[region]; k = listing.ends[k]) ++count;
  return count;
}

template <int Count>
struct Children {
  int at[Count + 1];
};

template <const auto& listing, int Region>
inline constexpr auto children_of = [] {
  Children<child_count(listing, Region)> found{};
  int count = 0;
  for (int k = Region + 1; k < listing.ends[Region]; k = listing.ends[k]) found.at[count++] = k;
  return found;
}();

}  // namespace weft::cpu
