#pragma once

#include <weft/ir/uses.hpp>

namespace weft::passes {

using namespace ir;

/// When the memory of an array in a functional graph may be written over.
class Lifetimes {
 public:
  constexpr explicit Lifetimes(const Graph& graph) : g_(graph), users_(graph) {}

  /// Whether argument `k` of `user` is the last use of its array, on every path.
  constexpr bool is_last_use(Id user, int k) const {
    const Id array = g_.arg(user, k);
    const Moment now = moment(user, k);
    for (Id r = now.region; r != g_[array].region; r = g_[r].region)
      if (g_.op(r) != Op::When) return false;
    return uses_from(array, now) == 1;
  }

  /// Whether `result` can be collected straight over an `argument` of the same layout: each cell is
  /// read only before, and by the same iteration as, it is written.
  constexpr bool may_overwrite(Id result, Id argument) const {
    Ids loops;
    for (Id row = result; g_.rank(row) > 0; row = g_.arg(row, 1)) {
      if (g_.op(row) != Op::Collect || g_.arity(row) > 2) return false;
      loops.push(g_.arg(row));
    }
    for (const Id user : users_.of(argument)) {
      if (g_.op(user) != Op::Index || g_.rank(user) > 0 || in_lambda(user)) return false;
      if (user < loops[0] || g_.args(user, 1) == loops) continue;
      if (loops.size() < 2 || g_.arg(user, 1) != loops[0] || user > loops[1]) return false;
    }
    return true;
  }

 private:
  // Times are twice the ids, which leaves room for "as a region ends".
  struct Moment {
    int time;
    Id region;
  };

  constexpr Moment end_of(Id region) const { return {2 * g_[region].end - 1, region}; }

  constexpr Moment moment(Id user, int k) const {
    const Id region = g_[user].region;
    switch (g_.op(user)) {
      case Op::Root: return end_of(root);
      case Op::State: return k == 0 ? Moment{2 * region, g_[region].region} : end_of(region);
      case Op::Collect: return end_of(g_.arg(user));
      case Op::Merge: return end_of(g_.arg(user, k - 2));
      default: return {2 * user, region};
    }
  }

  constexpr bool in_lambda(Id id) const {
    while (id != root && g_.op(id) != Op::Lambda) id = g_[id].region;
    return id != root;
  }

  constexpr bool on_other_side(Id region, Id later) const {
    for (; region != root; region = g_[region].region)
      if (g_.op(region) == Op::When)
        for (const Id merge : users_.of(region))
          if (g_.op(merge) == Op::Merge && g_.arg(merge) == region &&
              g_.within(later, g_.arg(merge, 1)))
            return true;
    return false;
  }

  constexpr int uses_from(Id array, Moment now) const {
    int count = 0;
    Id previous = -1;
    for (const Id user : users_.of(array)) {
      if (user == previous || g_.op(user) == Op::Final) continue;
      previous = user;
      if (g_.op(user) == Op::Index && g_.rank(user) > 0) count += 2 * uses_from(user, now);
      for (int k = 0; k < g_.arity(user); ++k) {
        if (g_.arg(user, k) != array) continue;
        const Moment then = moment(user, k);
        // An operator runs long after the place where it stands.
        const bool deferred = in_lambda(user) && !in_lambda(array);
        if (deferred || (then.time >= now.time && !on_other_side(now.region, then.region))) ++count;
      }
    }
    return count;
  }

  const Graph& g_;
  const Users users_;
};

}  // namespace weft::passes
