#pragma once

#include <weft/gpu/analysis/facts.hpp>
#include <weft/ir/rewriter.hpp>

namespace weft::gpu {

/// Splits a For that both has irregular rows and folds over them: one loop does each row's work,
/// and a second folds what that gave. A fold fixes which block takes which row, so only without it
/// can a huge row go to a larger team.
class SplitRows final : ir::Rewriter {
 public:
  constexpr SplitRows(const Graph& source, ir::Builder& target) : Rewriter(source, target) {}
  using Rewriter::run;

  static constexpr bool applies(const Graph& g) {
    for (Id id = 1; id < g.size; ++id)
      if (find_cut(g, id)) return true;
    return false;
  }

 private:
  // The first node of the second loop, apart from the Folds before it; or none.
  static constexpr Id find_cut(const Graph& g, Id loop) {
    if (g.op(loop) != Op::For || folds_of(g, loop).empty()) return ir::none;
    for (Id outer = g[loop].region; outer != ir::root; outer = g[outer].region)
      if (g.op(outer) == Op::For || g.op(outer) == Op::Lambda) return ir::none;
    Id cut = ir::none;
    for (Id child = g[loop].child; child; child = g[child].next) {
      if (child == cut && (g.op(child) == Op::Total || g.op(child) == Op::Get)) cut = g[child].end;
      for (Id id = child; id < g[child].end; ++id)
        if (g.op(id) == Op::For && g.within(g.arg(id), loop)) cut = g[child].end;
    }
    for (Id id = g[loop].child; id && id < cut; id = g[id].next)
      if (g.op(id) == Op::Running || g.op(id) == Op::Before) return ir::none;
    for (const Id id : crossing(g, loop, cut))
      if (g.type(id) == Type::None || g.op(id) == Op::Alloc || g.op(id) == Op::Variable)
        return ir::none;
    return cut;
  }

  static constexpr bool is_late(const Graph& g, Id loop, Id cut, Id id) {
    return id >= cut || (g.op(id) == Op::Fold && g[id].region == loop);
  }

  static constexpr ir::Ids crossing(const Graph& g, Id loop, Id cut) {
    ir::Ids found;
    for (Id user = loop + 1; user < g[loop].end; ++user)
      if (is_late(g, loop, cut, user))
        for (const Id id : g.inputs(user))
          if (id > loop && !is_late(g, loop, cut, id)) found.push_new(id);
    return found;
  }

  constexpr Id rewrite(Id loop) override {
    const Id cut = find_cut(from, loop);
    if (!cut) return copy(loop);
    const ir::Ids values = crossing(from, loop, cut);
    ir::Ids arrays;
    for (const Id id : values)
      arrays.push(to.make({Op::Alloc, from.type(id), 0, 0, 1}, {mapped(loop)}));
    for (const bool late : {false, true}) {
      const Id i = image[loop] =
          to.open(Op::For, {mapped(loop)}, from[loop].flags & ~ir::flag::effects);
      for (int k = 0; late && k < values.size(); ++k)
        image[values[k]] =
            to.make({Op::Load, from.type(values[k]), 0, from[values[k]].flags & ir::flag::size},
                    {arrays[k], i});
      for (Id id = from[loop].child; id; id = from[id].next)
        if (is_late(from, loop, cut, id) == late) image[id] = copy(id);
      for (int k = 0; !late && k < values.size(); ++k)
        to.make({Op::Store}, {arrays[k], i, image[values[k]]});
      to.close();
    }
    return image[loop];
  }
};

constexpr void split_rows(const Graph& from, ir::Builder& to) { SplitRows(from, to).run(); }

}  // namespace weft::gpu
