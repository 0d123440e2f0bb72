// Random programs on the GPUs, whose kernels are made at run time, against the interpreter.
#include <deque>

#include "compiler/harness.hpp"
#include "support/support.hpp"

using namespace fuzz;
namespace gpu = weft::gpu;

namespace {

// A real program has its host steps compiled. Here they are interpreted.
struct Step {
  Ids inputs;
  Ids outputs;
  ir::Compact plan;
  const ir::Failure* failures;
};

// A step is called through a plain pointer, so each of these has a function of its own.
std::array<Step, 64> steps;
constexpr auto run_step = []<std::size_t... K>(std::index_sequence<K...>) {
  return std::array{+[](const weft::run::Call& call) {
    weft::run::Interpreter<>(steps[K].plan.graph(), steps[K].failures, call).run();
  }...};
}(std::make_index_sequence<steps.size()>{});

std::vector<gpu::HostStep> host_steps(const Compilation& plan) {
  std::vector<gpu::HostStep> described;
  for (const Id id : gpu::host_candidates(plan.graph(), false)) {
    const ir::Graph graph = plan.graph();
    const gpu::StepBorder border(graph, id);
    ir::Builder builder;
    gpu::StepCutter(graph, builder).cut(id);
    Step& step = steps.at(described.size());
    step = {border.inputs, border.outputs, ir::Compact(builder), plan.failures.begin()};
    described.push_back({id, step.inputs, step.outputs, run_step[described.size()]});
  }
  return described;
}

std::string check_on(const weft::Gpu& device, const Recipe& recipe, Tally& tally) {
  Compilation program(recipe);
  if (program.refused) return {};
  const auto inputs = arguments_for(program.graph(), 1e6);
  std::string complaint = program.run(weft::passes::pipeline);
  // The engine knows a plan by its address, so none may be freed.
  static std::deque<Compilation> plans;
  Compilation& plan = plans.emplace_back(program);
  if (complaint.empty()) complaint = plan.run(gpu::pipeline);
  if (!complaint.empty() || plan.refused) return complaint;
  const auto on_host = host_steps(plan);
  return check_plan(program, inputs, {[&](const weft::run::Call& call) {
                      device.queue().device->run(device.queue(),
                                                 {plan.graph(), plan.failures.begin(), on_host},
                                                 call, false);
                    }},
                    tally);
}

}  // namespace

TEST_CASE("the GPU kernels of random programs agree with the interpreter") {
  for (const auto& named : support::gpus()) {
    INFO("target: " << named.name);
    Tally tally;
    check_seeds(6, [&](const Recipe& recipe) { return check_on(named.target, recipe, tally); });
    tally.report(named.name);
  }
}
