#pragma once

#include <string>
#include <string_view>
#include <weft/ir/uses.hpp>

namespace weft::run {

/// The parallel steps of a plan, in order: the outermost For nodes, and the sorts.
inline ir::Ids kernels_of(const ir::Graph& g) {
  ir::Ids found;
  for (ir::Id id = 1; id < g.size;) {
    const ir::Op op = g.op(id);
    if (op == ir::Op::For || op == ir::Op::Sort) found.push(id);
    id = op == ir::Op::For || op == ir::Op::Lambda ? g[id].end : id + 1;
  }
  return found;
}

/// What one of those does, for people to read.
class KernelFacts {
 public:
  ir::Id id;
  ir::Ids reads;  ///< The buffers outside it.
  ir::Ids writes;
  ir::Ids updates;  ///< Those of `writes` that it writes at computed indices.
  bool nested = false, loops = false, reduces = false, scans = false, filters = false;
  bool combines = false, scatters = false, sorts = false;

  KernelFacts(const ir::Graph& graph, ir::Id kernel) : id(kernel), g_(graph) {
    for (ir::Id node = id; node < g_[id].end; ++node) note(node);
  }

  /// Such as "map, reduce".
  std::string kinds() const {
    std::string text = sorts ? "sort" : "map";
    const std::pair<bool, const char*> parts[] = {
        {nested, "nested map"},       {loops, "inner loop"},
        {reduces, "reduce"},          {scans, "scan"},
        {filters, "filter"},          {scatters, "scatter"},
        {combines, "reduce_by_index"}};
    for (const auto& [present, name] : parts)
      if (present) text.append(", ").append(name);
    return text;
  }

  /// The user's lines that it comes from, such as "prices.cpp:12, 14; curve.hpp:7".
  std::string lines() const {
    detail::List<std::string_view> files;
    for (ir::Id node = id; node < g_[id].end; ++node)
      if (!file_of(node).empty()) files.push_new(file_of(node));
    std::string text;
    for (const std::string_view file : files) {
      text.append(text.empty() ? "" : "; ").append(file.substr(file.rfind('/') + 1));
      const char* separator = ":";
      for (int line = line_after(0, file); line; line = line_after(line, file), separator = ", ")
        text += separator + std::to_string(line);
    }
    return text;
  }

 private:
  void note(ir::Id node) {
    using enum ir::Op;
    const auto touch = [&](ir::Ids& list, ir::Id buffer) {
      if (buffer < id) list.push_new(buffer);
    };
    switch (g_.op(node)) {
      case For: nested |= node != id; break;
      case Loop: loops = true; break;
      case Fold:
        if (!ir::scans(g_, g_[node].region)) reduces = true;
        break;
      case Running:
      case Before: scans = true; break;
      case Load: touch(reads, g_.arg(node)); break;
      case Store:
        filters |= g_.has(node, ir::flag::packed);
        touch(writes, g_.arg(node));
        break;
      case Update:
        (g_.arg(node) ? combines : scatters) = true;
        for (const ir::Id buffer : g_.args(node, 2).slice(0, g_.fields(node))) {
          touch(writes, buffer);
          touch(updates, buffer);
        }
        break;
      case Sort:
        sorts = true;
        touch(reads, g_.arg(node));
        touch(writes, g_.arg(node, 1));
        break;
      default: break;
    }
  }

  // A pass that opens a region does not say where it comes from.
  std::string_view file_of(ir::Id node) const {
    const std::string_view file = g_[node].site.file ? g_[node].site.file : "";
    const bool own = file.find("weft/lib/") != std::string_view::npos;
    return own || ir::is_region(g_.op(node)) ? std::string_view() : file;
  }

  int line_after(int line, std::string_view file) const {
    int next = 0;
    for (ir::Id node = id; node < g_[id].end; ++node) {
      const int other = g_[node].site.line;
      if (other > line && (next == 0 || other < next) && file_of(node) == file) next = other;
    }
    return next;
  }

  ir::Graph g_;
};

}  // namespace weft::run
