#pragma once

#include <array>
#include <weft/cpu/target.hpp>
#include <weft/gpu/host_steps.hpp>
#include <weft/gpu/runtime/program.hpp>
#include <weft/gpu/split_rows.hpp>

// A program of the language as the executor takes it, with its host steps compiled by the CPU back
// end.
namespace weft::gpu {

/// What the GPU does to a plan before it runs it.
inline constexpr passes::Pass pipeline[] = {{"split_rows", split_rows, SplitRows::applies}};
inline namespace WEFT_BUILT_FOR {

/// The list that `make` gives, as a constant.
template <auto make>
inline constexpr auto constant_list = [] {
  std::array<Id, make().size()> items{};
  const ir::Ids list = make();
  std::copy(list.begin(), list.end(), items.begin());
  return items;
}();

template <const auto& plan, Id step>
constexpr auto make_step_plan() {
  constexpr ir::Frozen<> big = cut_step(plan.graph(), step);
  return ir::shrink<big.size, big.operand_count>(big);
}

template <const auto& plan, Id step>
inline constexpr auto step_plan = make_step_plan<plan, step>();

template <class Source>
struct Lowered {
  static constexpr const auto& plan =
      passes::after_passes<Source::template after<passes::pass_count>, pipeline, 1>();
  template <Id step>
  struct Step {
    static constexpr ir::Ids inputs() { return StepBorder(plan.graph(), step).inputs; }
    static constexpr ir::Ids outputs() { return StepBorder(plan.graph(), step).outputs; }
    static void run(const run::Call& call) {
      par.run_plan<step_plan<plan, step>>(call, Source::failures.all);
    }
    static constexpr HostStep described() {
      return {step, constant_list<&inputs>, constant_list<&outputs>, &run};
    }
  };

  template <bool Anywhere>
  static constexpr ir::Ids candidates() {
    return host_candidates(plan.graph(), Anywhere);
  }

  template <const auto& steps, std::size_t... K>
  static constexpr std::array<HostStep, sizeof...(K)> describe(
      std::index_sequence<K...> /*positions*/) {
    return {Step<steps[K]>::described()...};
  }

  /// If `Anywhere`, its parallel steps too can run on the host.
  template <bool Anywhere>
  static Program program() {
    constexpr const auto& steps = constant_list<&candidates<Anywhere>>;
    static constexpr auto host_steps = describe<steps>(std::make_index_sequence<steps.size()>{});
    return {plan.graph(), Source::failures.all, host_steps};
  }
};

}  // namespace WEFT_BUILT_FOR
}  // namespace weft::gpu
