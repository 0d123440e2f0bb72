#pragma once

#include <weft/cpu/assemble.hpp>
#include <weft/cpu/tasks.hpp>

// Each function of a plan as a constant, which is computed only if the function is instantiated.
namespace weft::cpu {

constexpr Listing make_listing(const Graph& plan, const Task& task, Isa isa) {
  Builder builder;
  Lowering lowering(plan, machine_for(isa), builder);
  lowering.run(task);
  Listing listing{};
  listing.slots = lowering.slots;
  listing.scratch = lowering.scratch_words;
  const Compact code(builder);
  Assembler(code.graph(), listing).run();
  return listing;
}

template <const Frozen<>& plan, Task task, Isa isa>
inline constexpr Listing listing_of = make_listing(plan.graph(), task, isa);

constexpr int child_count(const Listing& listing, int region) {
  int count = 0;
  for (int k = region + 1; k < listing.code[region].end; k = listing.code[k].end) ++count;
  return count;
}

template <int Count>
struct Children {
  int at[Count + 1];
};

template <const Listing& listing, int Region>
inline constexpr auto children_of = [] {
  Children<child_count(listing, Region)> found{};
  int count = 0;
  for (int k = Region + 1; k < listing.code[Region].end; k = listing.code[k].end)
    found.at[count++] = k;
  return found;
}();

}  // namespace weft::cpu
