#pragma once

#include <cstdint>
#include <weft/ir/graph.hpp>

namespace weft::ir {

/// What a node is, apart from its operands.
struct Kind {
  Op op;
  Type type = Type::None;
  Word imm = 0;
  int flags = 0;
  int rank = 0;
};

constexpr Kind kind_of(const Node& n) { return {n.op, n.type, n.imm, n.flags, n.rank}; }

/// A graph under construction. It shares equal nodes and moves invariant ones out of loops as they
/// are made, so no pass has to. References to its nodes last only until the next one is made.
class Builder : public Graph {
 public:
  /// A region that is open, or closed and not yet placed.
  struct Level {
    Id region;
    Id last;             ///< The latest node in it.
    int floor;           ///< The least depth that a read made here may move to.
    int branch;          ///< The depth of the innermost When, or 0.
    std::uint64_t uses;  ///< Bit d is set if it uses a value made at depth d.
    bool fallible;
  };

  List<Failure> failures;
  Site site{};  ///< The line that new nodes come from.
  Mistake mistake = Mistake::None;
  Site mistake_site{};
  /// Whether loops and branches may move outwards. Once size checks are statements, nothing says
  /// which of them a loop relies on, so only tracing allows it.
  bool moves_regions = false;
  int loop_flags = 0;        ///< For every loop that is opened.
  int open_derivatives = 0;  ///< How many derivatives will be taken of what is being recorded.

  constexpr Builder() {
    append({Op::Root}, nullptr, 0, 0);
    levels_.push({});
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  constexpr ~Builder() = default;

  constexpr void reject(Mistake what) {
    if (mistake != Mistake::None) return;
    mistake = what;
    mistake_site = site;
  }

  constexpr int depth() const { return levels_.size() - 1; }
  constexpr int depth_of(Id id) const { return links_[id].depth; }
  constexpr Level& level(int depth) { return levels_[depth]; }
  constexpr Id current() const { return levels_.back().region; }

  /// Whether the value of `id` can be used at the point being built.
  constexpr bool visible(Id id) const {
    const int d = links_[id].depth;
    return d < levels_.size() && (levels_[d].region == nodes[id].region || levels_[d].region == id);
  }

  /// Whether an Assert has made sure of `ok` by the point being built.
  constexpr bool is_asserted(Id ok) const {
    for (const Id id : asserts_)
      if (arg(id) == ok && visible(id)) return true;
    return false;
  }

  /// Makes a node as it stands, with no simplification. An Anchored one goes `outward` regions out.
  constexpr Id make(const Kind& kind, const Ids& inputs) {
    return make(kind, inputs.begin(), inputs.size());
  }
  constexpr Id make(const Kind& kind, const Id* inputs, int count, int outward = 0) {
    const Placement placement = op_table[static_cast<int>(kind.op)].placement;

    if (placement > Placement::Output) return make_at(depth(), kind, inputs, count);

    const auto bucket = static_cast<int>(static_cast<std::uint64_t>(kind.imm) % buckets);
    Id newest = none;
    int home = 0;
    for (int k = 0; k < count; ++k) {
      if (inputs[k] > newest) newest = inputs[k];
      if (links_[inputs[k]].depth > home) home = links_[inputs[k]].depth;
    }
    for (Id twin = newest ? links_[newest].user : leaves_[bucket]; twin;
         twin = links_[twin].sibling)
      if (matches(twin, kind, inputs, count) && visible(twin)) return twin;

    const Level& here = levels_.back();
    if (placement == Placement::Anchored)
      home = depth() - outward;
    else if (placement == Placement::Reading)
      home = home > here.floor ? home : here.floor;
    else if (placement == Placement::Floating && home < here.branch && count > 0)
      home = speculate(kind, home);
    const Id id = placement == Placement::Output ? make_output(kind, inputs, count)
                                                 : make_at(home, kind, inputs, count);
    Id& head = newest ? links_[newest].user : leaves_[bucket];
    links_[id].sibling = head;
    head = id;
    return id;
  }

  /// Makes a distinct node at the end of the open region at `depth`.
  constexpr Id make_at(int depth, const Kind& kind, const Id* inputs, int count) {
    const Id id = append(kind, inputs, count, depth);
    Level& home = levels_[depth];
    for (int k = 0; k < count; ++k) home.uses |= std::uint64_t{1} << links_[inputs[k]].depth;
    if (kind.op == Op::Check || kind.op == Op::HostCall)
      home.fallible = true;
    else if (kind.op == Op::Assert) {
      home.floor = depth;  // Later reads rely on it.
      asserts_.push(id);
    } else if (op_table[static_cast<int>(kind.op)].placement == Placement::Statement)
      nodes_[home.region].flags |= flag::effects;
    link(id, depth);
    return id;
  }

  constexpr Id constant(Type type, Word bits) { return make({Op::Const, type, bits}, nullptr, 0); }
  constexpr Id index(std::int64_t value) { return constant(Type::I64, value); }
  constexpr Id truth(bool value) { return constant(Type::Bool, value ? 1 : 0); }

  /// Starts a region. New nodes go into it until it is closed.
  constexpr Id open(Op op, const Ids& inputs = {}, int flags = 0, Word imm = 0) {
    const int inner = depth() + 1;
    if (inner > 62) reject(Mistake::TooLarge);
    const Type type = is_loop(op) ? Type::I64 : Type::None;
    if (is_loop(op)) flags |= loop_flags;
    const Id id = append({op, type, imm, flags}, inputs.begin(), inputs.size(), inner);
    const Level outer = levels_.back();
    const bool branch = op == Op::When;
    levels_.push({id, none, branch ? inner : outer.floor, branch ? inner : outer.branch, 0, false});
    return id;
  }

  /// Ends the innermost region and leaves it where it was written.
  constexpr void close() {
    const Level done = detach();
    place(done, depth());
  }

  /// Ends the innermost region without placing it. It delivers `results` to its outputs.
  constexpr Level detach(const Ids& results = {}) {
    Level done = levels_.pop();
    for (const Id id : results) done.uses |= std::uint64_t{1} << links_[id].depth;
    for (int k = 0; k < nodes[done.region].count; ++k)
      done.uses |= std::uint64_t{1} << links_[arg(done.region, k)].depth;
    done.uses &= (std::uint64_t{1} << levels_.size()) - 1;
    return done;
  }
  constexpr void place(const Level& done, int depth) {
    levels_[depth].uses |= done.uses;
    levels_[depth].fallible |= done.fallible;
    nodes_[levels_[depth].region].flags |= nodes[done.region].flags & flag::effects;
    link(done.region, depth);
  }

  /// Makes a node that belongs nowhere until it is given to `place`.
  constexpr Level make_loose(const Kind& kind, const Ids& inputs) {
    Level loose{append(kind, inputs.begin(), inputs.size(), 0), none, 0, 0, 0, false};
    for (const Id id : inputs) loose.uses |= std::uint64_t{1} << links_[id].depth;
    return loose;
  }

  /// Ties a knot: gives a node an argument that was made after it.
  constexpr void set_arg(Id id, int k, Id value) {
    operands_[nodes[id].first + nodes[id].rank + k] = value;
  }
  constexpr void set_args(Id id, const Ids& values) {
    nodes_[id].first = operands_.size();
    nodes_[id].count = values.size();
    operands_.append(values);
    operands = operands_.begin();
  }
  constexpr void set_imm(Id id, Word imm) { nodes_[id].imm = imm; }
  constexpr void add_flag(Id id, int flag) { nodes_[id].flags |= flag; }

 private:
  struct Links {
    int depth;
    Id user;     // The latest shared node whose newest operand is this one,
    Id sibling;  // and the one before this in its own such chain.
  };

  constexpr Id append(const Kind& kind, const Id* inputs, int count, int depth) {
    nodes_.push({kind.op, kind.type, kind.rank, kind.flags, root, none, none, none,
                 operands_.size(), count, kind.imm, site});
    links_.push({depth, none, none});
    for (int k = 0; k < count; ++k) operands_.push(inputs[k]);
    nodes = nodes_.begin();
    operands = operands_.begin();
    return size++;
  }

  constexpr void link(Id id, int depth) {
    Level& home = levels_[depth];
    (home.last ? nodes_[home.last].next : nodes_[home.region].child) = id;
    home.last = id;
    nodes_[id].region = home.region;
    links_[id].depth = depth;
  }

  constexpr bool matches(Id id, const Kind& kind, const Id* inputs, int count) const {
    const Node& n = nodes[id];
    if (n.op != kind.op || n.type != kind.type || n.count != count ||
        ((n.flags ^ kind.flags) & flag::vector))
      return false;
    if (n.imm != kind.imm && n.op != Op::Check) return false;  // The first check reports.
    if (n.op == Op::Fold && n.region != current()) return false;
    for (int k = 0; k < count; ++k)
      if (operands[n.first + k] != inputs[k]) return false;
    return true;
  }

  // Work leaves a branch only to leave a loop too, or when it is cheap and may be part of a size.
  constexpr int speculate(const Kind& kind, int home) const {
    const int branch = levels_.back().branch;
    if (kind.type == Type::I64 && info(kind.op).cost <= 1 && !(kind.flags & flag::vector))
      return home;
    int least = branch;
    for (int d = branch - 1; d > home; --d)
      if (is_loop(nodes[levels_[d].region].op)) least = d - 1;
    return least;
  }

  constexpr Id make_output(const Kind& kind, const Id* inputs, int count) {
    const Id first = inputs[kind.rank];
    const bool of_member = kind.op == Op::Total || kind.op == Op::Final;
    const Id owner = kind.op == Op::Merge    ? inputs[kind.rank + 1]
                     : kind.op == Op::Closed ? inputs[kind.rank + 1]
                     : of_member             ? nodes[first].region
                                             : first;
    int home = links_[owner].depth;
    for (int k = 0; k < kind.rank; ++k)
      if (links_[inputs[k]].depth > home) home = links_[inputs[k]].depth;
    const Id id = append(kind, inputs, count, home);
    for (int k = 0; k < kind.rank; ++k)
      levels_[home].uses |= std::uint64_t{1} << links_[inputs[k]].depth;
    link(id, home);
    return id;
  }

  List<Node> nodes_;
  Ids operands_;
  List<Links> links_;
  List<Level> levels_;
  Ids asserts_;
  static constexpr int buckets = 251;
  Ids leaves_ = Ids(buckets);  // Chains of nodes without operands, by imm.
};

}  // namespace weft::ir
