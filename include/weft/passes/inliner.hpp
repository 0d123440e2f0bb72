#pragma once

#include <weft/ir/regions.hpp>
#include <weft/ir/rewriter.hpp>
#include <weft/ir/uses.hpp>

namespace weft::passes {

using namespace ir;

/// A rewriter that can delay a loop: nothing is made for it, and reading its arrays at an index
/// copies its body for that index.
class Inliner : public Rewriter {
 protected:
  constexpr Inliner(const Graph& source, Builder& target)
      : Rewriter(source, target),
        outputs(source),
        delayed(source.size),
        wanted_(source.size),
        rows_(source.size) {}
  constexpr ~Inliner() = default;

  /// Whether a For does nothing but collect rows, so that it can be delayed.
  constexpr bool is_map(Id loop) const {
    if (from.op(loop) != Op::For) return false;
    for (const Id output : outputs.of(loop))
      if (from.op(output) != Op::Collect || from.arity(output) > 2) return false;
    return !scans(from, loop);
  }

  /// Whether `force` should leave operand `k` of `id` for later.
  constexpr virtual bool defers(Id /*id*/, int /*k*/) const { return false; }

  /// Whether the ordinary walk leaves `id` to be forced.
  constexpr virtual bool skips(Id /*id*/) const { return false; }

  constexpr void walk(Id region) override {
    for (Id id = from.nodes[region].child; id; id = from.nodes[id].next) {
      if (stamp_ ? wanted_[id] == stamp_ : !skips(id))
        replay(id);
      else
        image[id] = none;
    }
  }

  constexpr Id rewrite(Id id) override {
    const Op op = from.nodes[id].op;
    if (op == Op::For && delayed[id]) return none;
    if (op == Op::Collect) return delayed[from.arg(id)] ? delay(id) : collect_rows(id);
    if (op == Op::Index) return read(mapped(id), images(from.args(id, 1)));
    return copy(id);
  }

  constexpr void finish(Id region) override {
    if (from.op(region) != Op::For) return;
    for (const Id output : outputs.of(region))
      if (from.op(output) == Op::Collect) rows_[output] = manifest(mapped(output, 1));
  }

  /// Rewrites, here and for this once, the nodes that `roots` need and that have no image.
  constexpr Ids force(const Ids& roots) {
    const int outer = stamp_;
    const int stamp = ++stamps_;
    Ids cone;
    const auto need = [&](Id id) {
      if (!id || image[id] || wanted_[id] == stamp) return;
      wanted_[id] = stamp;
      cone.push(id);
    };
    for (const Id id : roots) need(id);
    Id least = from.size;
    Id most = root;
    for (int done = 0; done < cone.size(); ++done) {
      const Id id = cone[done];
      const Node& n = from.nodes[id];
      least = id < least ? id : least;
      most = id > most ? id : most;
      need(n.region);
      for (int k = 0; k < n.count; ++k)
        if (!defers(id, k)) need(from.operands[n.first + k]);
      for (Id child = n.child; child; child = from.nodes[child].next)
        if (from.nodes[child].op == Op::Assert) need(child);
      // Once a region has closed, no later force can add to it.
      if (is_region(n.op))
        for (const Id output : outputs.of(id)) need(output);
    }
    for (Id id = least; id <= most;) {
      if (wanted_[id] != stamp) {
        ++id;
        continue;
      }
      stamp_ = stamp;
      replay(id);
      id = from.nodes[id].end;
    }
    stamp_ = outer;
    const Ids results = images(roots);
    for (const Id id : cone) image[id] = none;
    return results;
  }

  constexpr bool is_delayed(Id made) const { return to.op(made) == Op::Pure; }

  /// An array of the new graph as a node that really holds it.
  constexpr Id manifest(Id array) {
    if (!is_delayed(array)) return array;
    const Ids shape = to.shape(array);
    const Id loop = to.open(Op::For, {shape[0]});
    const Id row = manifest(read(array, {loop}));
    to.close();
    return shaped(to, Op::Collect, to.type(array), shape, {loop, row});
  }

  const Outputs outputs;
  List<bool> delayed;  ///< By loop.

 private:
  // A delayed loop, with the images that its captures had. They change when the region around the
  // loop is itself copied for another index.
  struct Closure {
    Id loop;
    Ids captured;
    Ids images;
  };
  // A body that has been copied for an index, and is good while `region` stays open.
  struct Copied {
    int closure;
    Id index;
    Id region;
    int depth;
    Ids rows;
  };

  constexpr Id collect_rows(Id id) {
    Ids inputs = images(from.inputs(id));
    inputs[from.rank(id) + 1] = rows_[id];
    return to.make(kind_of(from[id]), inputs);
  }

  constexpr Id delay(Id collect) {
    const Id loop = from.arg(collect);
    const Ids siblings = outputs.of(loop);
    const int field = siblings.find(collect);
    if (field == 0) {
      Ids captured;
      if (from[loop].region != root) {
        captured = captures(from, loop);
        for (const Id sibling : siblings)
          if (from.arg(sibling, 1) < loop) captured.push_new(from.arg(sibling, 1));
      }
      closures_.push({loop, captured, images(captured)});
    }
    const Word code = Word{closures_.size() - 1} << 16 | field;
    return shaped(to, Op::Pure, from.type(collect), images(from.shape(collect)), {}, code);
  }

  constexpr Id read(Id array, const Ids& indices) {
    for (const Id i : indices) {
      if (is_delayed(array)) {
        const Word code = to[array].imm;
        array = copy_body(static_cast<int>(code >> 16), i)[static_cast<int>(code & 0xffff)];
      } else {
        Ids path{array};
        if (to.op(array) == Op::Index) path = to.args(array);
        array = shaped(to, Op::Index, to.type(array), to.shape(array).drop(1), path + Ids{i});
      }
    }
    return array;
  }

  constexpr Ids copy_body(int number, Id index) {
    for (int k = copied_.size() - 1; k >= 0 && k >= copied_.size() - 64; --k) {
      const Copied& c = copied_[k];
      if (c.closure == number && c.index == index && c.depth <= to.depth() &&
          to.level(c.depth).region == c.region)
        return c.rows;
    }
    const Closure closure = closures_[number];
    const Ids saved = images(closure.captured);
    for (int k = 0; k < saved.size(); ++k) image[closure.captured[k]] = closure.images[k];
    Ids roots;
    for (const Id output : outputs.of(closure.loop)) roots.push(from.arg(output, 1));
    for (Id id = from[closure.loop].child; id; id = from[id].next)
      if (from.op(id) == Op::Assert) roots.push(id);
    image[closure.loop] = index;
    const Ids rows = force(roots);
    image[closure.loop] = none;
    for (int k = 0; k < saved.size(); ++k) image[closure.captured[k]] = saved[k];
    copied_.push({number, index, to.current(), to.depth(), rows});
    return rows;
  }

  List<int> wanted_;
  Ids rows_;  // What each Collect collects, once it is no longer delayed.
  int stamp_ = 0;
  int stamps_ = 0;
  List<Closure> closures_;
  List<Copied> copied_;
};

}  // namespace weft::passes
