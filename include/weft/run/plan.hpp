#pragma once

#include <iosfwd>
#include <string>
#include <weft/ir/print.hpp>
#include <weft/ir/uses.hpp>

namespace weft {

/// What a program became: its fused loops and the arrays between them.
class Plan {
 public:
  explicit Plan(const ir::Graph& graph) : graph_(graph) {}

  /// The fused parallel loops. One inside a sequential loop or a branch counts once.
  int kernels() const {
    int count = 0;
    each_step([&](ir::Id id) { count += graph_.op(id) == ir::Op::For ? 1 : 0; });
    return count;
  }

  /// The intermediate arrays that are kept whole in memory.
  int temporaries() const {
    int count = 0;
    each_step([&](ir::Id id) { count += is_temporary(id) ? 1 : 0; });
    return count;
  }

  const ir::Graph& graph() const { return graph_; }

  /// A line for each step.
  std::string summary() const {
    std::string text = counted(kernels(), "kernel", "kernels") + ", " +
                       counted(temporaries(), "temporary", "temporaries") + '\n';
    describe(ir::root, "  ", text);
    return text;
  }

  /// Every node of the plan.
  std::string listing() const { return ir::print(graph_); }

  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const Plan& plan) {
    return out << plan.summary();
  }

 private:
  template <class F>
  void each_step(const F& visit) const {
    for (ir::Id id = 1; id < graph_.size;) {
      visit(id);
      const bool opaque = graph_.op(id) == ir::Op::For || graph_.op(id) == ir::Op::Lambda;
      id = opaque ? graph_[id].end : id + 1;
    }
  }

  bool is_result(ir::Id buffer) const {
    for (const ir::Id result : graph_.args(ir::root))
      if (graph_.op(result) == ir::Op::Result && graph_.arg(result) == buffer) return true;
    return false;
  }
  bool is_temporary(ir::Id id) const {
    return graph_.op(id) == ir::Op::Alloc && !is_result(id) &&
           !graph_.is_const(graph_.extent(id, 0), 0);
  }

  static std::string counted(int n, const char* one, const char* many) {
    return std::to_string(n) + ' ' + (n == 1 ? one : many);
  }

  std::string name(ir::Id buffer) const {
    const char* const role = graph_.op(buffer) == ir::Op::Array ? "argument %"
                             : is_result(buffer)                ? "result %"
                                                                : "temporary %";
    return role + std::to_string(buffer);
  }

  std::string describe_kernel(ir::Id loop) const {
    using enum ir::Op;
    std::string kinds = "map";
    std::string reads;
    std::string writes;
    const auto note = [](std::string& list, const std::string& item) {
      if ((list + ", ").find(item + ", ") == std::string::npos)
        list += (list.empty() ? "" : ", ") + item;
    };
    for (ir::Id id = loop + 1; id < graph_[loop].end; ++id) {
      const ir::Op op = graph_.op(id);
      if (ir::is_loop(op)) note(kinds, op == For ? "nested map" : "inner loop");
      if (op == Fold) note(kinds, ir::scans(graph_, graph_[id].region) ? "scan" : "reduce");
      if (op == Store && graph_.has(id, ir::flag::packed)) note(kinds, "filter");
      if (op == Update) note(kinds, graph_.arg(id) ? "reduce_by_index" : "scatter");
      if (op != Load && op != Store && op != Update) continue;
      const ir::Id buffer = graph_.arg(id, op == Update ? 2 : 0);
      if (buffer < loop) note(op == Load ? reads : writes, name(buffer));
    }
    return "kernel (" + kinds + ')' + (reads.empty() ? "" : " reads " + reads) +
           (writes.empty() ? "" : (reads.empty() ? " writes " : "; writes ") + writes);
  }

  void describe(ir::Id region, const std::string& margin, std::string& text) const {
    for (ir::Id id = graph_[region].child; id; id = graph_[id].next) {
      const ir::Op op = graph_.op(id);
      if (op == ir::Op::For) text += margin + describe_kernel(id) + '\n';
      if (op == ir::Op::Loop || (op == ir::Op::When && ir::holds_loop(graph_, id))) {
        text += margin + (op == ir::Op::Loop ? "sequential loop\n" : "branch\n");
        describe(id, margin + "  ", text);
      }
    }
  }

  ir::Graph graph_;
};

}  // namespace weft
