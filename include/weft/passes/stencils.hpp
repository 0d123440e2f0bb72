#pragma once

#include <weft/ir/bounds.hpp>
#include <weft/ir/uses.hpp>

namespace weft::passes {

using namespace ir;

/// Recognises a sequential loop whose steps are maps of one length, each of which reads what the
/// loop has made only near its own row, or around the ends. Such steps may overlap in time.
class Stencil {
 public:
  constexpr Stencil(const Graph& graph, Id loop) : g_(graph), loop_(loop) {}

  /// How many rows away a step may read, at least 1; or 0 if the loop is no stencil.
  constexpr Word reach() {
    const Ids maps = members(g_, loop_, Op::For);
    if (g_.arity(loop_) > 1 || maps.empty()) return 0;
    rows_ = g_.arg(maps[0]);
    Word furthest = 1;
    for (Id id = g_[loop_].child; id; id = g_[id].next) {
      const Op op = g_.op(id);
      if (op == Op::For) {
        if (g_.arg(id) != rows_) return 0;
        furthest = larger(furthest, reach_of_map(id));
      } else if (op == Op::State || op == Op::Collect) {
        if (!has_fixed_rows(id)) return 0;
      } else if (op == Op::Index ? is_made(g_.arg(id))
                                 : !is_scalar_op(op) && op != Op::Check && op != Op::Assert) {
        return 0;
      }
    }
    return furthest < far ? furthest : 0;
  }

 private:
  static constexpr Word far = 1 << 10;
  static constexpr Word larger(Word a, Word b) { return a > b ? a : b; }

  constexpr bool is_made(Id array) const {
    return g_.rank(array) > 0 && g_[array].region == loop_ && g_.op(array) != Op::Index;
  }

  constexpr bool has_fixed_rows(Id id) const {
    for (const Id extent : g_.shape(id))
      if (extent > loop_ && g_.op(extent) != Op::Const) return false;
    return g_.rank(id) == 0 || (g_.extent(id, 0) == rows_ && g_.arity(id) == 2 &&
                                (g_.op(id) == Op::State || !is_made(g_.arg(id, 1))));
  }

  constexpr Word reach_of_map(Id map) const {
    Word furthest = 0;
    for (Id id = map + 1; id < g_[map].end; ++id) {
      const Op op = g_.op(id);
      if ((op == Op::Fold && g_[id].region == map) || op == Op::HostCall) return far;
      for (int k = 0; k < g_.arity(id); ++k)
        if (is_made(g_.arg(id, k)))
          furthest = larger(furthest, op == Op::Index ? distance(g_.arg(id, 1), map) : far);
    }
    return furthest;
  }

  // A row's number plus a number from `low` to `high`, and so many times the number of rows.
  struct Near {
    Word low = -far;
    Word high = far;
    int own = 0;  // How many times the row's number is in it.
    int turns = 0;
  };

  constexpr Word distance(Id index, Id map) const {
    const Near n = near(index, map, 12);
    return n.own == 1 && n.turns == 0 ? larger(-n.low, n.high) : far;
  }

  constexpr Near near(Id id, Id map, int fuel) const {
    const Op op = g_.op(id);
    if (id == map) return {0, 0, 1, 0};
    if (id == rows_ && op != Op::Const) return {0, 0, 0, 1};
    if (op == Op::Const && g_[id].imm > -far && g_[id].imm < far) return {g_[id].imm, g_[id].imm};
    if (fuel == 0 || g_.type(id) != Type::I64) return {};
    const auto operand = [&](int k) { return near(g_.arg(id, k), map, fuel - 1); };
    if (op == Op::Check) return operand(1);
    if (op == Op::For)
      return g_.op(g_.arg(id)) == Op::Const ? Near{0, operand(0).high - 1} : Near{};
    if (op != Op::Add && op != Op::Sub && op != Op::Min && op != Op::Max && op != Op::Rem &&
        op != Op::Select)
      return {};
    const Near x = operand(op == Op::Select ? 1 : 0);
    const Near y = operand(op == Op::Select ? 2 : 1);
    if (!is_known(x) || !is_known(y)) return {};
    if (op == Op::Add) return {x.low + y.low, x.high + y.high, x.own + y.own, x.turns + y.turns};
    if (op == Op::Sub) return {x.low - y.high, x.high - y.low, x.own - y.own, x.turns - y.turns};
    if (op == Op::Rem)
      return x.own == 1 && y.own == 0 && y.turns == 1 && y.low == 0 && y.high == 0
                 ? Near{x.low, x.high, 1, 0}
                 : Near{};
    // A clamp to either end moves an index towards its row, or at most as far as the end is inside.
    const Near& index = x.own == 1 ? x : y;
    const Near& other = x.own == 1 ? y : x;
    if (index.own != 1 || index.turns != 0) return {};
    const bool both = other.own == 1 && other.turns == 0;
    if (!both && (other.own != 0 || op == Op::Select || other.turns != (op == Op::Min ? 1 : 0)))
      return {};
    if (both) return {-larger(-index.low, -other.low), larger(index.high, other.high), 1, 0};
    return {-larger(-index.low, 0) - (op == Op::Min ? larger(-1 - other.low, 0) : 0),
            larger(index.high, 0) + (op == Op::Max ? larger(other.high, 0) : 0), 1, 0};
  }

  static constexpr bool is_known(const Near& n) { return n.low > -far && n.high < far - 1; }

  const Graph& g_;
  Id loop_;
  Id rows_ = none;
};

}  // namespace weft::passes
