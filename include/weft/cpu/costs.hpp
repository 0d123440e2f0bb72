#pragma once

#include <weft/cpu/lanes.hpp>

namespace weft::cpu {

/// A layer of lowering: what each way of running a loop would cost, as code that the sizes
/// decide at run time. Where the sizes are constants, the comparison folds and one version is made.
class Costs : public Lanes {
 public:
  using Lanes::Lanes;

 protected:
  constexpr ~Costs() = default;

  struct Version {
    Mode mode;
    Id cost;           ///< Of one iteration of the loop, in vector additions.
    Id penalty;        ///< What to multiply that by, for lanes left idle.
    Id usable = none;  ///< If it is not always. The last version is.
  };

  constexpr List<Version> versions(Id loop) { return versions(loop, loop); }

  constexpr bool has_unknown_trips(Id loop) const {
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if (is_loop(g.nodes[id].op) && (g.arity(id) > 1 || !is_known(g.arg(id), loop))) return true;
    return false;
  }

  /// The reduction that a version of a loop may split, or `none`.
  constexpr Id split_of(Id loop, Mode mode) const {
    if (!machine.tuned || (mode != Mode::Lanes && mode != Mode::Tiled) || is_skewed(g, loop))
      return none;
    return split_partner(g, loop, mode == Mode::Tiled ? only_inner_map(g, loop) : loop);
  }

  constexpr Term real(double x) { return {b, b.constant(Type::F64, to_word(x))}; }
  constexpr Term weighed(const Version& version) {
    return Term(b, version.cost) * Term(b, version.penalty);
  }

 private:
  static constexpr double never = 1e12;

  // Nodes before `known` have their values.
  constexpr List<Version> versions(Id loop, Id known) {
    const Variance differences(g, loop);
    const bool nested = holds_loop(g, loop);
    const bool has_maps = holds_long_for(loop);
    const FlatNest nest(g, loop);
    const bool flat = machine.tuned && nest.columns;
    const bool lanes =
        !flat && differences.allows_lanes() &&
        (!has_maps || (machine.tuned && is_regular(loop, differences) && !is_heavy_nest(loop)));
    List<Version> found;
    if (lanes) {
      const Interior guesses(g, loop, false);
      const Pricing pricing = pricing_of(loop, loop, known, differences, guesses);
      const Term cost = in_lanes(loop, pricing) + staging_cost(pricing);
      // A small body is not worth another version for when there are few iterations.
      const bool small =
          !has_maps || (b.op(cost) == Op::Const && to_double(Type::F64, b[cost].imm) < 2000);
      found.push({Mode::Lanes, cost / machine.lanes,
                  small ? real(1) : idleness(loop, known, machine.lanes)});
      if (!nested) return found;
    }
    found.push({Mode::Scalar, one_by_one(loop, known), real(1)});
    if (lanes && !has_maps && b.op(found[0].cost) != Op::Const && !scatters(loop)) found.pop();
    List<Version> special;
    if (flat) special.push(flattened(loop, nest, known));
    if (const Id inner = machine.tuned && loop == known ? tile_partner(g, loop) : none)
      special.push(tiled(loop, inner));
    return special + found;
  }

  constexpr bool holds_long_for(Id loop) const {
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if (g.nodes[id].op == Op::For && !is_short(g, id)) return true;
    return false;
  }

  constexpr bool is_regular(Id loop, const Variance& differences) const {
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if (g.nodes[id].op == Op::For && differences.diverges(id)) return false;
    return true;
  }

  // Its inner loops will have work enough for the lanes, and another version is slow to build.
  constexpr bool is_heavy_nest(Id loop) const {
    int products = 0;
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if (g.nodes[id].op == Op::For && g.op(g.arg(id)) != Op::Const &&
          enclosing_loop(g, id) != loop)
        ++products;
    return products > 2;
  }

  constexpr bool scatters(Id loop) const {
    for (Id id = loop + 1; id < g[loop].end; ++id)
      if ((g.op(id) == Op::Store || g.op(id) == Op::Update) && enclosing_loop(g, id) != loop)
        return true;
    return false;
  }

  constexpr bool is_known(Id id, Id known) const { return id < known || g.op(id) == Op::Const; }

  constexpr Term whole_packs(Id loop, Id known) {
    if (!is_known(g.arg(loop), known)) return trips(loop, known) + machine.lanes / 2;
    return ((term(g.arg(loop)) + (machine.lanes - 1)) & -machine.lanes).to(Type::F64);
  }

  constexpr Term trips(Id loop, Id known) {
    Id count = g.arg(loop);
    // A block is usually as long as its limit allows.
    if (!is_known(count, known) && g.op(count) == Op::Min)
      count = g.arg(count, is_known(g.arg(count), known) ? 0 : 1);
    if (g.arity(loop) > 1 || !is_known(count, known)) return real(tuning::unknown_trips);
    return term(count).to(Type::F64);
  }

  constexpr Term idleness(Id loop, Id known, int width) {
    if (!is_known(g.arg(loop), known)) return real(1);
    const Term n = ir::max(term(g.arg(loop)), 1);
    return (divide_up(n, width) * width).to(Type::F64) / n.to(Type::F64);
  }

  constexpr int plain_cost(Id id) const {
    const Node& n = g.nodes[id];
    if (n.op == Op::Fold || n.op == Op::Update)
      return 1 + (g.arg(id) ? g[g.arg(id)].end - g.arg(id) - 2 * g.fields(id) - 1 : 0);
    if (n.op == Op::Alloc) return tuning::loop_cost;
    return is_scalar_op(n.op)                      ? info(n.op).cost
           : n.op == Op::Load || n.op == Op::Store ? 2
           : n.op == Op::Check                     ? 1
                                                   : 0;
  }

  constexpr Term one_by_one(Id region, Id known) {
    double plain = 0.5;
    Term loops = real(0);
    for (Id id = g[region].child; id; id = g.nodes[id].next) {
      const Op op = g.nodes[id].op;
      if (op == Op::When) {
        loops = loops + one_by_one(id, known);
      } else if (op == Op::Loop || (op == Op::For && is_short(g, id))) {
        loops = loops + trips(id, known) * one_by_one(id, known);
      } else if (op == Op::For) {
        Term best = real(never);
        for (const Version& version : versions(id, known)) best = ir::min(best, weighed(version));

        loops = loops + (holds_loop(g, id) ? trips(id, known) : whole_packs(id, known)) * best;
        plain += tuning::loop_cost + tuning::across_lanes_cost * members(g, id, Op::Fold).size();
      } else {
        plain += op == Op::Cast ? 0 : plain_cost(id) * (info(op).cost > 1 ? 1 : 0.4);
      }
    }
    return loops + plain;
  }

  struct Pricing {
    Id lanes;
    Id known;
    const Variance& differences;
    const Interior& guesses;
    List<Staged> staged;
    bool tiled = false;
    Id split = none;
  };

  constexpr Pricing pricing_of(Id rows, Id lanes, Id known, const Variance& differences,
                               const Interior& guesses) const {
    Pricing pricing{lanes, known, differences, guesses, Staging(g, guesses, rows, lanes).choose()};
    pricing.tiled = rows != lanes;
    pricing.split = split_of(rows, pricing.tiled ? Mode::Tiled : Mode::Lanes);
    return pricing;
  }

  constexpr Term staging_cost(const Pricing& p) {
    Term rows = real(0);
    for (const Staged& staged : p.staged)
      rows = rows + (staged.step() ? trips(staged.step(), p.known) : real(staged.fields)) *
                        (staged.outer() ? trips(staged.outer(), p.known) : real(1));
    // A high panel falls out of one cache after another.
    return rows * ir::min(rows / tuning::cached_panel_rows + 1, 6) * tuning::staging_cost;
  }

  constexpr Term access_cost(Id id, const Pricing& p) {
    const bool update = g.op(id) == Op::Update;
    const Id memory = g.arg(id, update ? 2 : 0);
    const bool shared = memory < p.lanes;
    if (!p.differences.varies(g.arg(id, 1)))
      return real(shared && update ? tuning::across_lanes_cost : 2);
    const Term apart = real(g.op(id) == Op::Load ? tuning::gather_cost : tuning::scatter_cost);
    if (!shared) return apart;
    const Offsets offsets(g, p.guesses, p.lanes);
    const Word stride = offsets.stride(id, p.lanes);
    Term usual = stride == 1 ? real(2)
                 : stride >= -1 && stride <= 8 && g.op(id) == Op::Load
                     ? real(4 + 2 * static_cast<double>(stride))
                     : apart;
    for (const Staged& staged : p.staged)
      for (const Staged::Member& member : staged.members)
        if (member.access == id)
          usual =
              p.tiled ? real(2) : select(trips(p.lanes, p.known) >= 2 * machine.lanes, 2, usual);
    if (g.op(memory) != Op::Array || g.rank(memory) < 2 || p.tiled) return usual;
    // A view may be column-major instead.
    const Id first = g.arg(memory);
    const Id last = g.arg(memory, g.rank(memory) - 1);
    if (g.op(last) != Op::Input || !has_value(first) || !has_value(last)) return usual;
    const Term by_columns =
        offsets.stride(id, p.lanes, 0) == 1 ? select(equal(term(first), 1), 4, apart) : apart;
    return select(equal(term(last), 1), usual, by_columns);
  }

  constexpr Term in_lanes(Id region, const Pricing& p) {
    double plain = 0.5;
    Term loops = real(0);
    for (Id id = g[region].child; id; id = g.nodes[id].next) {
      const Op op = g.nodes[id].op;
      if (op == Op::When) {
        loops = loops + in_lanes(id, p);
      } else if (is_loop(op)) {
        const Term count = trips(id, p.known);
        // Iterations that run side by side share their reads.
        loops = loops + count * in_lanes(id, p) *
                            (!p.tiled && jam_factor(g, p.differences, id) > 1 ? 0.4 : 1);
        for (const Id fold : members(g, id, Op::Fold))
          if (g.type(g.arg(fold, 1)) == Type::F32 && id != p.split)
            loops = loops + select(count > tuning::longest_lane_sum, real(never), 0);
      } else if (op == Op::Load || op == Op::Store || op == Op::Update) {
        loops = loops + (access_cost(id, p) + (op == Op::Update ? 2 : 0));
      } else if (p.guesses.guess(id) == Interior::Guess::Unknown) {
        plain += plain_cost(id) * (g.type(id) == Type::F64   ? 2
                                   : g.type(id) == Type::I64 ? 0.25
                                                             : 1);
      }
      if (op == Op::Alloc && is_known(g.extent(id, 0), p.known))
        loops = loops + select(term(g.extent(id, 0)) > tuning::longest_private, real(never), 0);
    }
    return loops + plain;
  }

  // How far one iteration of a loop of a flat nest moves an offset.
  constexpr Term slope(const FlatNest& nest, Id offset, Id loop) {
    offset = nest.guesses.through(offset);
    if (!nest.moves(offset) || is_loop(g.op(offset))) return index(offset == loop ? 1 : 0);
    const Op op = nest.guesses.op(offset);
    const auto operand = [&](int k) {
      const Id x = g.arg(offset, k);
      return op == Op::Mul && !nest.moves(x) ? term(nest.guesses.through(x)) : slope(nest, x, loop);
    };
    const Term first = operand(0);
    return combine(op, first, operand(1));
  }

  constexpr Version flattened(Id rows, const FlatNest& nest, Id known) {
    const Id columns = nest.columns;
    const Variance differences(g, columns);
    const Term cost = in_lanes(columns, {columns, known, differences, nest.guesses, {}}) *
                      trips(columns, known) / machine.lanes;
    if (rows != known) return {Mode::Flat, cost, real(1)};
    const Term width = term(g.arg(columns));
    // An edge is a whole row, and is slow.
    Term usable = nest.guesses.has_edges()
                      ? width <= tuning::widest_flat_stencil
                      : confirm(nest.guesses, rows, index(0), ir::max(term(g.arg(rows)) - 1, 0));
    for (Id id = columns + 1; id < g[columns].end; ++id)
      if (g.op(id) == Op::Load || g.op(id) == Op::Store)
        usable = usable &
                 equal(slope(nest, g.arg(id, 1), rows), slope(nest, g.arg(id, 1), columns) * width);
    return {Mode::Flat, cost, real(1), usable};
  }

  constexpr Version tiled(Id rows, Id columns) {
    const Variance differences(g, columns);
    const Interior guesses(g, rows, true);
    const Pricing pricing = pricing_of(rows, columns, rows, differences, guesses);
    const Term count = term(g.arg(rows));
    const Term usable = confirm(guesses, rows, index(0), ir::max(count - 1, 0)) &
                        panels_fit(pricing.staged, guesses, {rows, pricing.split});
    const Unrolling block = unrolling(g, machine, rows, columns);
    // Several rows at a time need almost no loads.
    const Term cost = in_lanes(columns, pricing) * trips(columns, rows) /
                      (machine.lanes * (block.rows > 1 ? 4 : 1));
    const Term idle = idleness(columns, rows, block.packs * machine.lanes) *
                      idleness(rows, rows, block.rows > 1 ? block.rows : 8);
    return {Mode::Tiled, cost + 1, idle, usable};
  }
};

}  // namespace weft::cpu
