#pragma once

#include <iosfwd>
#include <string>
#include <weft/ir/print.hpp>
#include <weft/run/notes.hpp>
#include <weft/run/why_apart.hpp>
#include <weft/support/error.hpp>

namespace weft {
namespace run {

/// `text` as a string of JSON or of Graphviz.
inline std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') out += '\\';
    out += c == '\n' ? 'n' : static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return out + '"';
}

}  // namespace run

/// What a program became: its fused loops and the arrays between them. Kernels are numbered from 1.
class Plan {
 public:
  explicit Plan(const ir::Graph& graph, run::Notes notes = {})
      : graph_(graph), notes_(std::move(notes)), kernels_(run::kernels_of(graph)) {}

  /// The fused parallel loops. One inside a sequential loop or a branch counts once.
  int kernels() const { return kernels_.size(); }

  /// The intermediate arrays that are kept whole in memory.
  int temporaries() const {
    int count = 0;
    for (ir::Id id = 1; id < graph_.size;) {
      count += is_temporary(id) ? 1 : 0;
      const bool opaque = graph_.op(id) == ir::Op::For || graph_.op(id) == ir::Op::Lambda;
      id = opaque ? graph_[id].end : id + 1;
    }
    return count;
  }

  const ir::Graph& graph() const { return graph_; }

  /// Each step, with its source lines, its arrays, and why it is apart from the kernel before it.
  std::string summary() const {
    std::string text = counted(kernels(), "kernel", "kernels") + ", " +
                       counted(temporaries(), "temporary", "temporaries") + '\n';
    describe(ir::root, "  ", text);
    return text + remarks(ir::none, "  ");
  }

  std::string why_not_fused(int one, int other) const {
    if (one == other || std::min(one, other) < 1 || std::max(one, other) > kernels())
      throw IndexError("name two of the plan's " + counted(kernels(), "kernel", "kernels") +
                       ", counting from 1, not " + std::to_string(one) + " and " +
                       std::to_string(other));
    return run::why_apart(graph_, kernels_[std::min(one, other) - 1],
                          kernels_[std::max(one, other) - 1], [&](ir::Id id) { return name(id); });
  }

  /// The kernels and the arrays as a graph, for `dot`.
  std::string graphviz() const {
    std::string text = "digraph plan {\n  node [shape=box];\n";
    draw(ir::root, "  ", text);
    ir::Ids buffers;
    for (const ir::Id id : kernels_) {
      const run::KernelFacts kernel(graph_, id);
      for (const ir::Id buffer : kernel.reads + kernel.writes) buffers.push_new(buffer);
      for (const ir::Id buffer : kernel.reads) text += edge(buffer, id);
      for (const ir::Id buffer : kernel.writes) text += edge(id, buffer);
      for (const ir::Id earlier : kernels_.slice(0, kernels_.find(id)))
        if (run::uses_scalar_of(graph_, kernel, {graph_, earlier}))
          text += edge(earlier, id, " [style=dashed]");
    }
    for (const ir::Id buffer : buffers)
      text +=
          "  " + vertex(buffer) + " [shape=ellipse, label=" + run::quoted(name(buffer)) + "];\n";
    return text + "}\n";
  }

  /// The kernels that a GPU would compile for these arguments; empty if the target is not one.
  std::string gpu_source() const {
    std::string text;
    for (const run::Note& note : notes_)
      if (note.kind == run::Note::Source && text.find(note.text) == std::string::npos)
        text += (note.step ? "// " + name(note.step) + '\n' : "") + note.text + '\n';
    return text;
  }

  /// Every node of the plan.
  std::string listing() const { return ir::print(graph_); }

  /// Such as "kernel 2 (map, reduce) at prices.cpp:12, 14", for a step of the graph.
  std::string title(ir::Id step, const char* separator = " ") const {
    if (!kernels_.contains(step)) return name(step);
    const run::KernelFacts kernel(graph_, step);
    const std::string lines = kernel.lines();
    return name(step) + " (" + kernel.kinds() + ')' +
           (lines.empty() ? "" : separator + ("at " + lines));
  }

  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const Plan& plan) {
    return out << plan.summary();
  }

 private:
  bool is_result(ir::Id buffer) const {
    for (const ir::Id result : graph_.args(ir::root))
      if (graph_.op(result) == ir::Op::Result && graph_.arg(result) == buffer) return true;
    return false;
  }
  bool is_temporary(ir::Id id) const {
    return graph_.op(id) == ir::Op::Alloc && !is_result(id) &&
           !graph_.is_const(graph_.extent(id, 0), 0);
  }
  bool is_control(ir::Id id) const {
    return graph_.op(id) == ir::Op::Loop ||
           (graph_.op(id) == ir::Op::When &&
            (ir::holds_loop(graph_, id) || ir::holds(graph_, id, ir::Op::Sort)));
  }

  static std::string counted(int n, const char* one, const char* many) {
    return std::to_string(n) + ' ' + (n == 1 ? one : many);
  }

  std::string name(ir::Id id) const {
    if (kernels_.contains(id)) return "kernel " + std::to_string(kernels_.find(id) + 1);
    if (is_control(id)) return graph_.op(id) == ir::Op::Loop ? "sequential loop" : "branch";
    const char* const role = graph_.op(id) == ir::Op::Array ? "argument %"
                             : is_result(id)                ? "result %"
                                                            : "temporary %";
    return role + std::to_string(id);
  }
  std::string names(const char* verb, const ir::Ids& ids) const {
    std::string text;
    for (const ir::Id id : ids) text += (text.empty() ? verb : ", ") + name(id);
    return text;
  }

  // What the target says of a step: where it runs, and what is copied for it.
  std::string remarks(ir::Id step, const std::string& margin) const {
    std::string text;
    for (const run::Note& note : notes_)
      if (note.step == step && note.kind <= run::Note::Transfer &&
          text.find(margin + note.text + '\n') == std::string::npos)
        text += margin + note.text + '\n';
    return text;
  }

  void describe(ir::Id region, const std::string& margin, std::string& text) const {
    const std::string inner = margin + "  ";
    int previous = 0;
    for (ir::Id id = graph_[region].child; id; id = graph_[id].next) {
      const int number = kernels_.find(id) + 1;
      if (number == 0 && !is_control(id)) continue;
      text += margin + title(id) + '\n' + remarks(id, inner);
      if (number == 0) {
        describe(id, inner, text);
        continue;
      }
      const run::KernelFacts kernel(graph_, id);
      const std::string arrays =
          names("reads ", kernel.reads) +
          names(kernel.reads.empty() ? "writes " : "; writes ", kernel.writes);
      if (!arrays.empty()) text += inner + arrays + '\n';
      if (previous)
        text += inner + "not fused with kernel " + std::to_string(previous) + ": " +
                why_not_fused(previous, number) + '\n';
      previous = number;
    }
  }

  static std::string vertex(ir::Id id) { return 'n' + std::to_string(id); }
  static std::string edge(ir::Id from, ir::Id to, const char* style = "") {
    return "  " + vertex(from) + " -> " + vertex(to) + style + ";\n";
  }

  void draw(ir::Id region, const std::string& margin, std::string& text) const {
    for (ir::Id id = graph_[region].child; id; id = graph_[id].next) {
      if (kernels_.contains(id))
        text += margin + vertex(id) + " [label=" + run::quoted(title(id, "\n")) + "];\n";
      if (!is_control(id)) continue;
      text += margin + "subgraph cluster_" + vertex(id) + " {\n" + margin +
              "  label=" + run::quoted(name(id)) + ";\n";
      draw(id, margin + "  ", text);
      text += margin + "}\n";
    }
  }

  ir::Graph graph_;
  run::Notes notes_;
  ir::Ids kernels_;
};

}  // namespace weft
