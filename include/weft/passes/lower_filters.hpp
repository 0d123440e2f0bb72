#pragma once

#include <weft/ir/operators.hpp>
#include <weft/ir/regions.hpp>
#include <weft/ir/rewriter.hpp>
#include <weft/ir/uses.hpp>

namespace weft::passes {

using namespace ir;

/// Turns each Filter into a loop that collects the rows it keeps. A map or a reduction over a
/// filter's result moves in front of the filter, under its flag, so the whole chain is one loop.
class LowerFilters final : Rewriter {
 public:
  constexpr LowerFilters(const Graph& source, Builder& target)
      : Rewriter(source, target),
        users_(source),
        outputs_(source),
        unfiltered_(source.size),
        flags_(source.size),
        add_(monoid(to, Op::Add, Type::I64)) {}
  using Rewriter::run;

 private:
  constexpr Id rewrite(Id id) override {
    switch (from.op(id)) {
      case Op::Count: return count(flags_[id] = flags_of(from.arg(id)));
      case Op::Filter: return filter(id);
      case Op::For: return moves_before_filter(id) ? run_under_flags(id) : copy(id);
      case Op::Index:
        if (!moved_.contains(from.arg(id, 1))) return copy(id);
        return element(to, unfiltered_[from.arg(id)], mapped(id, 1));
      case Op::Fold: return moved_.contains(from[id].region) ? none : copy(id);
      case Op::Collect: return moved_.contains(from.arg(id)) ? collect_moved(id) : copy(id);
      case Op::Each:
        return moved_.contains(from.arg(id)) ? to.make({Op::Each}, {mapped(id), image[id]})
                                             : copy(id);
      default: return copy(id);
    }
  }

  // The flags, over the unfiltered rows, that a filter of already filtered rows amounts to.
  constexpr Id flags_of(Id flags) {
    if (!unfiltered_[flags] || !filters_only_filtered(flags)) return image[flags];
    const Id loop = to.open(Op::For, {to.extent(flags_[flags], 0)});
    const Id both = binary(to, Op::And, element(to, flags_[flags], loop),
                           element(to, unfiltered_[flags], loop));
    to.close();
    return collect(to, loop, {both}, {})[0];
  }
  constexpr bool filters_only_filtered(Id flags) const {
    for (const Id user : users_.of(flags))
      if (from.op(user) == Op::Filter && flags_[from.arg(user)] != flags_[flags]) return false;
    return true;
  }

  constexpr Id tally(Id flags, Id loop) {
    return to.make({Op::Fold}, {add_, to.index(0), cast(to, Type::I64, element(to, flags, loop))});
  }
  constexpr Id total(Id fold) { return to.make({Op::Total, Type::I64, 0, flag::size}, {fold}); }

  constexpr Id count(Id flags) {
    const Id fold = tally(flags, to.open(Op::For, {to.extent(flags, 0)}));
    to.close();
    return total(fold);
  }

  constexpr Id pack(Id id, Id rows, Id flags) {
    unfiltered_[id] = rows;
    flags_[id] = flags;
    const Id loop = to.open(Op::For, {to.extent(flags, 0)});
    const Id fold = tally(flags, loop);
    const Ids args{loop, element(to, rows, loop), element(to, flags, loop),
                   to.make({Op::Before, Type::I64}, {fold})};
    to.close();
    return shaped(to, Op::Collect, to.type(rows), Ids{total(fold)} + to.shape(rows).drop(1), args);
  }

  constexpr Id filter(Id id) {
    const Id flags = flags_[from.extent(id, 0)];
    const bool composed = flags != mapped(id, 1);
    return pack(id, composed ? unfiltered_[from.arg(id)] : mapped(id), flags);
  }

  constexpr Id collect_moved(Id id) {
    const Id rows = collect(to, mapped(id), {image[id]}, {})[0];
    return pack(id, rows, flags_[from.arg(from.arg(id))]);
  }

  constexpr bool moves_before_filter(Id loop) const {
    const Id length = from.arg(loop);
    if (from.op(length) != Op::Count || from[length].region != from[loop].region) return false;
    for (const Id user : users_.of(loop))
      if (from.op(user) == Op::Index
              ? flags_[from.arg(user)] != flags_[length] || from.arity(user) > 2
              : from.within(user, loop) || from.arg(user, 1) == loop)
        return false;
    for (const Id output : outputs_.of(loop))
      if (from.rank(output) > 1) return false;
    for (Id id = from[loop].child; id; id = from[id].next)
      if (from.op(id) == Op::Fold && !is_monoid_operator(from, from.arg(id))) return false;
    return !scans(from, loop);
  }

  constexpr Id run_under_flags(Id id) {
    moved_.push(id);
    const Id flags = flags_[from.arg(id)];
    const Id loop = image[id] =
        to.open(Op::For, {to.extent(flags, 0)}, from[id].flags & flag::on_host);
    const Id keep = element(to, flags, loop);
    const Id drop = unary(to, Op::Not, keep);
    const Id kept = to.open(Op::When, {keep});
    walk(id);
    to.close();
    const Id dropped = to.open(Op::When, {drop});
    to.close();
    const auto unless_dropped = [&](Id value, Word otherwise) {
      const Type type = to.type(value);
      return to.make({Op::Merge, type}, {kept, dropped, value, to.constant(type, otherwise)});
    };
    for (Id fold = from[id].child; fold; fold = from[fold].next) {
      if (from.op(fold) != Op::Fold) continue;
      Ids args = images(from.args(fold));
      for (int k = 0, fields = from.fields(fold); k < fields; ++k) {
        Id& value = args[1 + fields + k];
        value = unless_dropped(value, neutral(monoid_of(from, from.arg(fold), k), to.type(value)));
      }
      image[fold] = to.make({Op::Fold}, args);
    }
    // Until its own turn, an output's image is what the loop delivers to it.
    for (const Id output : outputs_.of(id))
      if (from.op(output) == Op::Each)
        image[output] = to.make({Op::Each}, {kept, mapped(output, 1)});
      else if (from.op(output) == Op::Collect)
        image[output] = unless_dropped(mapped(output, 1), 0);
    to.close();
    return loop;
  }

  const Users users_;
  const Outputs outputs_;
  Ids unfiltered_;  // For a filtered array, the new array that it was filtered from,
  Ids flags_;       // and, for it and its Count, the new flags.
  Ids moved_;
  Id add_;
};

constexpr bool has_filters(const Graph& g) { return holds(g, root, Op::Count); }
constexpr void lower_filters(const Graph& from, Builder& to) { LowerFilters(from, to).run(); }

}  // namespace weft::passes
