#pragma once

#include <algorithm>
#include <optional>
#include <weft/ir/scalar.hpp>
#include <weft/run/kernel.hpp>

namespace weft::run {

/// Counts the bytes that a kernel has to move, from a call's sizes: each cell that it reads or
/// writes, once. Sizes that depend on the data are not known.
class Traffic {
 public:
  using Count = std::optional<double>;

  Traffic(const ir::Graph& graph, const ir::Word* frame) : g_(graph), frame_(frame) {}

  Count bytes(ir::Id kernel) const {
    const KernelFacts facts(g_, kernel);
    double total = 0;
    for (const bool reading : {true, false})
      for (const ir::Id buffer : reading ? facts.reads : facts.writes) {
        const Count whole = product(g_.shape(buffer));
        const Count touched = facts.sorts ? whole : accesses(kernel, buffer, reading);
        if (!whole && !touched) return {};
        const double cells = whole && touched ? std::min(*whole, *touched)
                             : whole          ? *whole
                                              : *touched;
        total += cells * ir::size_of(g_.type(buffer)) *
                 (!reading && facts.updates.contains(buffer) ? 2 : 1);
      }
    return total;
  }

 private:
  std::optional<ir::Word> value(ir::Id id) const {
    const ir::Node& n = g_[id];
    if (n.op == ir::Op::Const) return n.imm;
    if (n.op == ir::Op::Input) return frame_[n.imm];
    if (!ir::is_scalar_op(n.op) || ir::is_float(n.type) || n.op > ir::Op::Select) return {};
    ir::Word operands[3] = {};
    for (int k = 0; k < n.count; ++k) {
      const std::optional<ir::Word> operand = value(g_.arg(id, k));
      if (!operand) return {};
      operands[k] = *operand;
    }
    return ir::evaluate<ir::Op::Ctz>(n.op, n.type, g_.type(g_.arg(id)), operands[0], operands[1],
                                     operands[2]);
  }

  Count product(const ir::Ids& sizes) const {
    double total = 1;
    for (const ir::Id id : sizes) {
      const std::optional<ir::Word> size = value(id);
      if (!size) return {};
      total *= static_cast<double>(*size);
    }
    return total;
  }

  Count accesses(ir::Id kernel, ir::Id buffer, bool reading) const {
    double total = 0;
    for (ir::Id id = kernel; id < g_[kernel].end; ++id) {
      const ir::Op op = g_.op(id);
      const bool wanted =
          reading ? op == ir::Op::Load : op == ir::Op::Store || op == ir::Op::Update;
      if (!wanted || !g_.args(id).contains(buffer)) continue;
      ir::Ids trips;
      for (ir::Id loop = id; loop != kernel;)
        trips.push(g_.arg(loop = ir::enclosing_loop(g_, loop)));
      const Count runs = product(trips);
      if (!runs) return {};
      total += *runs;
    }
    return total;
  }

  ir::Graph g_;
  const ir::Word* frame_;
};

}  // namespace weft::run
