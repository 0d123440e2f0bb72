#pragma once

#include <optional>
#include <weft/gpu/analysis/nest.hpp>
#include <weft/gpu/host_steps.hpp>

namespace weft::gpu {

/// Rewrites a nest that does not suit the device, most often for having too few rows, as nests that
/// do. Sizes decide that, so it is done at run time.
///
/// The result is a plan of its own. The imm of each Input and Array in it is the node of the first
/// plan that it stands for, and its results are the nest's Totals.
class Reshaper final : ir::Rewriter {
 public:
  enum Way {
    /// Each loop in the body gets a nest of its own, for all rows at once.
    Distribute,
    /// The body's first reduction is made in `parts` of at most `length` terms, then of those.
    Split,
    /// A sum of rows becomes a reduction for each column.
    Interchange,
  };
  static constexpr Word parts = -1;  ///< The imm of an Input, as is `length`.
  static constexpr Word length = -2;

  static std::optional<ir::Compact> reshape(const Graph& g, const Nest& nest, Way way) {
    ir::Builder builder;
    Reshaper reshaper(g, builder, nest);
    if (!reshaper.has_plain_levels()) return {};
    reshaper.take_border();
    if (!(way == Distribute ? reshaper.distribute()
          : way == Split    ? reshaper.split()
                            : reshaper.interchange()))
      return {};
    reshaper.give_totals();
    return ir::Compact(builder);
  }

 private:
  Reshaper(const Graph& g, ir::Builder& builder, const Nest& nest)
      : Rewriter(g, builder), nest_(nest), body_(nest.perfect.back()), arrays_(g.size) {}

  // What any of the new nests can work out again for itself.
  bool is_repeatable(Id id) const {
    return ir::is_scalar_op(from.op(id)) || (from.op(id) == Op::Load && from.arg(id) < nest_.loop &&
                                             !nest_.writes.contains(from.arg(id)));
  }

  bool has_plain_levels() const {
    for (Id id = nest_.loop; id < body_; ++id)
      if (!nest_.perfect.contains(id) && !is_repeatable(id)) return false;
    return true;
  }

  void take_border() {
    for (Id id = 1; id < from.size; ++id)
      if (from.op(id) == Op::Const) image[id] = copy(id);
    const StepBorder border(from, nest_.loop);
    for (const Id id : border.inputs) {
      const Type type = from.type(id);
      if (is_buffer(from.op(id))) {
        const int place =
            from.op(id) == Op::Array ? from[id].flags & run::on_device : run::on_device;
        image[id] = to.make({Op::Array, type, id, place, 1},
                            {to.index(0), to.index(interleaving(from, id))});
      } else {
        image[id] = to.make({Op::Input, type, id, from[id].flags & ir::flag::size}, {});
        if (from.op(id) == Op::Variable) image[id] = to.make({Op::Variable, type}, {image[id]});
      }
    }
    for (const Id id : border.operators) image[id] = copy(id);
    for (const Id loop : nest_.perfect) extents_.push(mapped(loop));
  }

  void give_totals() { to.set_args(ir::root, images(totals_of(from, nest_.loop))); }

  // Room for `shape` for each row.
  Id per_row(Type type, const ir::Ids& shape) {
    const ir::Ids all = extents_ + shape;
    const Id count = ir::product(to, all);
    return to.make({Op::Alloc, type, 0, 0, 1}, {count});
  }

  void open_rows() {
    for (Id id = nest_.loop; id < from[nest_.loop].end; ++id)
      if (from.op(id) != Op::Const && !(from.op(id) == Op::Alloc && arrays_[id]))
        image[id] = ir::none;
    row_ = to.index(0);
    for (const Id loop : nest_.perfect) {
      // It stays even if all that it does is check.
      image[loop] = to.open(Op::For, {mapped(loop)}, ir::flag::effects);
      row_ = term(row_) * term(mapped(loop)) + term(image[loop]);
    }
  }
  void close_rows() {
    for (int k = 0; k < nest_.perfect.size(); ++k) to.close();
  }
  ir::Term term(Id id) { return {to, id}; }

  // Makes what a node of the body takes from before it.
  void provide_for(Id user) {
    for (Id id = user; id < from[user].end; ++id)
      for (const Id input : from.inputs(id))
        if (input > nest_.loop && input < user && !image[input]) {
          if (arrays_[input]) {
            image[input] =
                to.make({Op::Load, from.type(input), 0, from[input].flags & ir::flag::size},
                        {arrays_[input], row_});
          } else {
            provide_for(input);
            replay(input);
          }
        }
  }

  // The nodes of the body, other than repeatable ones, that a node relies on.
  void find_sources(Id user, ir::Ids& sources, ir::Ids& seen) const {
    for (Id id = user; id < from[user].end; ++id)
      for (const Id input : from.inputs(id)) {
        if (input <= body_ || input >= user || seen.contains(input)) continue;
        seen.push(input);
        if (is_repeatable(input))
          find_sources(input, sources, seen);
        else
          sources.push(input);
      }
  }
  ir::Ids sources_of(Id user) const {
    ir::Ids sources;
    ir::Ids seen;
    find_sources(user, sources, seen);
    return sources;
  }

  // A row's temporary becomes its share of a larger one.
  Id rewrite(Id id) override {
    const Op op = from.op(id);
    if (op != Op::Load && op != Op::Store && op != Op::Update) return copy(id);
    const Id buffer = from.arg(id, op == Op::Update ? 2 : 0);
    if (!arrays_[buffer]) return copy(id);
    ir::Ids inputs = images(from.args(id));
    inputs[1] = term(row_) * term(ir::product(to, images(from.shape(buffer)))) + term(inputs[1]);
    return to.make(ir::kind_of(from[id]), inputs);
  }

  // Distributing

  // A plain map stands alone, so that it can be flattened with the rows.
  std::vector<ir::Ids> pieces() const {
    std::vector<ir::Ids> found;
    bool closed = true;
    bool has_loop = false;
    for (Id id = from[body_].child; id; id = from[id].next) {
      if (is_repeatable(id) || from.op(id) == Op::Alloc) continue;
      const bool loops = ir::is_loop(from.op(id)) || ir::holds_loop(from, id);
      const bool plain = from.op(id) == Op::For && folds_of(from, id).empty();
      if (closed || plain || (loops && has_loop)) {
        found.emplace_back();
        has_loop = false;
      }
      found.back().push(id);
      has_loop |= loops;
      closed = plain;
    }
    return found;
  }

  // Distributing changes the order of the rows' Updates, and makes those within a row atomic.
  bool updates_in_any_order() const {
    for (Id child = from[body_].child; child; child = from[child].next)
      for (Id id = child; id < from[child].end; ++id) {
        if (!updates_outside(from, child, id)) continue;
        const bool own = from.arg(id, 2) > nest_.loop;
        if (!is_atomic(from, id) ||
            (own && from.op(child) == Op::For && repeats_float_cells(from, child, id)))
          return false;
      }
    return true;
  }

  bool distribute() {
    const std::vector<ir::Ids> all = pieces();
    if (all.size() < 2 || !updates_in_any_order()) return false;
    for (const Id alloc : ir::members(from, body_, Op::Alloc)) {
      for (const Id extent : from.shape(alloc))
        if (extent > nest_.loop) return false;
      for (Id id = alloc; id < from[body_].end; ++id)
        if (from.op(id) == Op::Swap && from.args(id).contains(alloc)) return false;
      image[alloc] = arrays_[alloc] = per_row(from.type(alloc), images(from.shape(alloc)));
    }
    for (const ir::Ids& piece : all)
      for (const Id user : piece)
        for (const Id source : sources_of(user)) {
          if (source >= piece[0] || arrays_[source]) continue;
          if (from.type(source) == Type::None || ir::is_region(from.op(source)) ||
              from.op(source) == Op::Variable)
            return false;
          arrays_[source] = per_row(from.type(source), {});
        }
    for (const ir::Ids& piece : all) write_piece(piece);
    return true;
  }

  void write_piece(const ir::Ids& piece) {
    open_rows();
    for (const Id id : piece) {
      provide_for(id);
      replay(id);
      if (arrays_[id]) to.make({Op::Store}, {arrays_[id], row_, image[id]});
    }
    close_rows();
    for (const Id total : totals_of(from, nest_.loop))
      if (piece.contains(from.arg(total))) replay(total);
  }

  // Splitting

  bool split() {
    const Id inner = nest_.split_loop(from);
    if (!inner || !sources_of(inner).empty()) return false;
    const Id count = to.make({Op::Input, Type::I64, parts, ir::flag::size}, {});
    const ir::Ids folds = folds_of(from, inner);
    std::vector<ir::Ids> partials(from.size);
    for (const Id fold : folds)
      for (const Id field : from.args(from.arg(fold)))
        partials[fold].push(per_row(from.type(field), {count}));
    const auto cell = [&](Id part) -> Id {
      return term(part) * term(ir::product(to, extents_)) + term(row_);
    };

    const Id part = to.open(Op::For, {count});
    open_rows();
    provide_for(inner);
    fold_part(inner, part);
    for (const Id fold : folds)
      for (int k = 0; k < partials[fold].size(); ++k) {
        const Id total = to.make({Op::Total, to.type(partials[fold][k]), k}, {image[fold]});
        to.make({Op::Store}, {partials[fold][k], cell(part), total});
      }
    close_rows();
    to.close();

    open_rows();
    for (Id id = from[body_].child; id; id = from[id].next) {
      if (image[id]) continue;
      provide_for(id);
      if (id != inner) {
        replay(id);
        continue;
      }
      const Id each = to.open(Op::For, {count});
      for (const Id fold : folds) {
        ir::Ids inputs = images(from.args(fold).slice(0, 1 + from.fields(fold)));
        for (const Id array : partials[fold])
          inputs.push(to.make({Op::Load, to.type(array)}, {array, cell(each)}));
        image[fold] = to.make(ir::kind_of(from[fold]), inputs);
      }
      to.close();
    }
    close_rows();
    for (const Id total : totals_of(from, nest_.loop)) replay(total);
    return true;
  }

  // The loop over one part, with its folds starting from nothing.
  void fold_part(Id inner, Id part) {
    const ir::Term most = term(to.make({Op::Input, Type::I64, length, ir::flag::size}, {}));
    const ir::Term first = term(part) * most;
    const Id terms = ir::min(term(mapped(inner)) - first, most);
    image[inner] = first + term(to.open(Op::For, {terms}, even_rows));
    for (Id id = from[inner].child; id; id = from[id].next) {
      if (from.op(id) != Op::Fold) {
        replay(id);
        continue;
      }
      ir::Ids inputs = images(from.args(id));
      for (int k = 0; k < from.fields(id); ++k) {
        const Type type = to.type(inputs[1 + k]);
        inputs[1 + k] = to.constant(type, ir::neutral(ir::monoid_of(from, from.arg(id), k), type));
      }
      image[id] = to.make(ir::kind_of(from[id]), inputs);
    }
    to.close();
  }

  bool interchange() {
    const Id columns = nest_.row_sum_loop(from);
    const ir::Ids updates = ir::members(from, columns, Op::Update);
    ir::Ids folds;
    image[columns] = to.open(Op::For, {mapped(columns)});
    image[nest_.loop] = to.open(Op::For, {mapped(nest_.loop)});
    for (const Id update : updates) {
      provide_for(update);
      const Type type = from.type(from.arg(update, 2));
      const Id nothing =
          to.constant(type, ir::neutral(ir::monoid_of(from, from.arg(update)), type));
      folds.push(to.make({Op::Fold}, {mapped(update), nothing, mapped(update, 3)}));
    }
    to.close();
    for (int k = 0; k < updates.size(); ++k) {
      ir::Ids inputs = images(from.args(updates[k]));
      inputs.back() = to.make({Op::Total, to.type(inputs.back())}, {folds[k]});
      to.make(ir::kind_of(from[updates[k]]), inputs);
    }
    to.close();
    return true;
  }

  const Nest& nest_;
  const Id body_;
  ir::Ids extents_;
  ir::Ids arrays_;  // For what passes from one new nest to another, where it is kept.
  Id row_ = ir::none;
};

}  // namespace weft::gpu
