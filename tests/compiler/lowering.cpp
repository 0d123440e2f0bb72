// Compiling kernels takes seconds for each program. Lowering alone runs on many more, and shows a
// value that is used where it does not exist.
#include "compiler/harness.hpp"
#include "support/support.hpp"

using namespace fuzz;
namespace cpu = weft::cpu;
using Role = cpu::Task::Role;

namespace {

// Lowers a task and all that it starts.
std::string check_task(const ir::Graph& plan, const cpu::Task& task, weft::Isa isa, int& lowered) {
  ir::Builder builder;
  cpu::Lowering(plan, cpu::machine_for(isa), builder).run(task);
  const ir::Compact compact(builder);
  const ir::Graph code = compact.graph();
  ++lowered;
  std::vector<cpu::Task> started;
  for (Id id = 1; id < code.size; ++id) {
    for (const Id input : code.inputs(id))
      if (input == ir::none || input >= id || !code.within(id, code.scope(input)))
        return '%' + std::to_string(id) + " lacks an operand in\n" + ir::print(code);
    if (code.op(id) != Op::Effect) continue;
    const auto instruction = static_cast<cpu::Code>(code[id].imm & 255);
    const auto detail = static_cast<int>(code[id].imm >> 8);
    if (instruction == cpu::Code::Call)
      started.push_back({detail, cpu::Mode::Scalar, Role::Choose});
    if (instruction != cpu::Code::Launch) continue;
    started.push_back({task.loop, static_cast<cpu::Mode>(detail), Role::Body});
    if (cpu::describe(plan, task.loop).sharing == cpu::Sharing::Chain)
      started.push_back({task.loop, static_cast<cpu::Mode>(detail), Role::Summary});
  }
  for (const cpu::Task& next : started)
    if (std::string complaint = check_task(plan, next, isa, lowered); !complaint.empty())
      return complaint;
  return {};
}

}  // namespace

TEST_CASE("random programs lower to well-formed CPU code") {
  int lowered = 0;
  check_seeds(1000, [&](const Recipe& recipe) {
    Compilation program(recipe);
    const std::string complaint = program.run(weft::passes::pipeline);
    if (program.refused || !complaint.empty()) return complaint;
    const cpu::Task whole{ir::root, cpu::Mode::Scalar, Role::Body};
    return check_task(program.graph(), whole, static_cast<weft::Isa>(recipe.seed % 3), lowered);
  });
  CHECK(lowered > 0);
}
