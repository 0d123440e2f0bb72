#pragma once

#include <cstdio>
#include <string>
#include <weft/ir/graph.hpp>
#include <weft/ir/scalar.hpp>

namespace weft::ir {

inline std::string format_scalar(Type type, Word value) {
  if (type == Type::Bool) return value ? "true" : "false";
  if (type == Type::U64) return std::to_string(static_cast<std::uint64_t>(value));
  if (!is_float(type)) return std::to_string(value);
  char text[32];
  std::snprintf(text, sizeof text, "%.*g", type == Type::F32 ? 9 : 17, to_double(type, value));
  return text;
}

inline std::string format_operands(const Graph& g, const Ids& ids) {
  std::string text;
  for (const Id id : ids) {
    if (!text.empty()) text += ", ";
    if (id == none)
      text += '_';
    else if (g.op(id) == Op::Const)
      text += format_scalar(g.type(id), g[id].imm);
    else
      text += '%' + std::to_string(id);
  }
  return text;
}

/// One line per node, indented by region. Constants appear where they are used.
inline std::string print(const Graph& g, Id region = root, int indent = 0) {
  const std::string margin(static_cast<std::size_t>(indent), ' ');
  std::string text;
  for (Id id = g[region].child; id; id = g[id].next) {
    const Node& n = g[id];
    if (n.op == Op::Const) continue;
    text += margin + '%' + std::to_string(id) + " = " + info(n.op).name;
    if (n.imm != 0) text += '.' + std::to_string(n.imm);
    if (g.arity(id) > 0) text += ' ' + format_operands(g, g.args(id));
    if (n.type != Type::None && !is_region(n.op)) text += std::string(" : ") + name_of(n.type);
    if (n.flags & flag::vector) text += " lanes";
    if (n.flags & flag::serial) text += " serial";
    if (n.rank > 0) text += '[' + format_operands(g, g.shape(id)) + ']';
    text += is_region(n.op) ? " {\n" + print(g, id, indent + 2) + margin + "}\n" : "\n";
  }
  return region == root ? text + "return " + format_operands(g, g.args(root)) + '\n' : text;
}

}  // namespace weft::ir
