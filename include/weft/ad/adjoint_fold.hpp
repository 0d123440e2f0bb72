#pragma once

#include <weft/ad/sweep.hpp>

namespace weft::ad {

/// The adjoint of a reduction or a scan, with any operator.
///
/// Step i makes s[i] = op(s[i - 1], v[i]). Given s[i - 1] and the adjoint of s[i], it can be pulled
/// alone, in parallel with the others. The first comes from a scan. The second follows an affine
/// recurrence from the last step to the first, and affine maps compose, so it is a scan too.
template <>
struct Adjoint<Op::Fold> {
  constexpr Adjoint() = default;
  constexpr Adjoint(Sweep& sweep, Id fold)
      : s_(&sweep),
        fold_(fold),
        loop_(sweep.from[fold].region),
        op_(sweep.from.arg(fold)),
        fields_(sweep.from.fields(fold)),
        of_total_(fields_),
        of_running_(fields_),
        of_before_(fields_),
        running_(fields_) {
    const Graph& g = sweep.from;
    for (const Id output : sweep.round.outputs.of(loop_)) {
      const Id part = g.op(output) == Op::Collect ? g.arg(output, 1) : output;
      const Op kind = g.op(part);
      if ((kind != Op::Total && kind != Op::Running && kind != Op::Before) || g.arg(part) != fold)
        continue;
      const int k = static_cast<int>(g[part].imm);
      if (kind == Op::Running) running_[k] = sweep.image[output];
      const Id d = sweep.take(output);
      Id& sum = (kind == Op::Total ? of_total_ : kind == Op::Running ? of_running_ : of_before_)[k];
      sum = add_arrays(sweep.to, sum, d);
      if (d) reached_.push_new(k);
      scans_ |= d && kind != Op::Total;
    }
  }

  constexpr bool is_zero() const { return reached_.empty(); }

  /// Whether the result is one of the values, as a minimum is.
  constexpr bool picks_one() const { return is(Op::Min) || is(Op::Max); }

  /// The first step whose value is the result. It is out of range if the start value is.
  constexpr Id find_winner() {
    Sweep& s = *s_;
    Builder& b = s.to;
    const Term n(b, s.mapped(loop_));
    const Term best(b, total_image());
    const auto wins = [&](Id x) {
      return equal(Term(b, x), best) | unequal(Term(b, x), Term(b, x));
    };
    const Term init_wins = wins(inits()[0]);
    const Term first(
        b, over_steps(monoid(b, Op::Min, Type::I64), {n}, Op::Total, Calls([&](const Ids& i) {
                        return Ids{select(wins(values()[0]), Term(b, i[0]), n)};
                      }))[0]);
    of_init_ = {select(init_wins, Term(b, of_total_[0]), 0)};
    return select(init_wins, n, first);
  }
  constexpr void pull_winner() { s_->add(s_->from.arg(fold_, 2), of_total_[0]); }

  /// Records the scans that `pull_step` reads.
  constexpr void prepare() {
    Sweep& s = *s_;
    const Calls operands([&](const Ids&) { return values(); });
    if (!is_sum(s.from, op_)) before_ = over_steps(s.image[op_], inits(), Op::Before, operands);
    if (is(Op::Add)) {
      of_init_ = later_ = of_total_;
    } else if (is(Op::Mul)) {
      later_ = scan_back(s.image[op_], of_total_, operands);
    } else {
      scan_affine_maps();
    }
  }

  /// Passes adjoints to the values of step `i`, and to what the operator captures.
  constexpr void pull_step(Id i) {
    Sweep& s = *s_;
    Ids after = rows(of_running_, i);
    for (int j = 0; j < reached_.size(); ++j)
      after[reached_[j]] =
          add_arrays(s.to, after[reached_[j]], element(s.to, later_[j], mirrored(i)));
    const Ids operands = pull_operator(i, after);
    for (int k = 0; k < fields_; ++k)
      s.add(s.from.arg(fold_, 1 + fields_ + k), operands[fields_ + k]);
  }

  constexpr void pull_inits() {
    for (int j = 0; j < reached_.size(); ++j)
      s_->add(s_->from.arg(fold_, 1 + reached_[j]), of_init_[j]);
  }

 private:
  constexpr bool is(Op monoid) const { return !scans_ && is_single(s_->from, op_, monoid); }
  constexpr Ids inits() const { return s_->images(s_->from.args(fold_, 1).slice(0, fields_)); }
  constexpr Ids values() const { return s_->images(s_->from.args(fold_, 1 + fields_)); }
  constexpr Id mirrored(Id i) const {
    return Term(s_->to, s_->mapped(loop_)) - 1 - Term(s_->to, i);
  }

  constexpr Id total_image() const {
    for (const Id user : s_->round.users.of(fold_))
      if (s_->from.op(user) == Op::Total) return s_->image[user];
    return none;
  }

  constexpr Ids rows(Ids arrays, Id i) const {
    for (Id& x : arrays) x = x ? element(s_->to, x, i) : none;
    return arrays;
  }

  constexpr void enter_step(Id i) {
    s_->image[loop_] = i;
    s_->replay_contents(loop_);
  }

  constexpr Ids over_steps(Id op, const Ids& start, Op delivery, const Callback& f) {
    return fold(s_->to, s_->mapped(loop_), op, start, Calls([&](const Ids& i) {
                  enter_step(i[0]);
                  return f(i);
                }),
                delivery);
  }

  // The exclusive scan from the last step to the first. Its totals are the start value's adjoint.
  constexpr Ids scan_back(Id op, const Ids& start, const Callback& f) {
    Builder& b = s_->to;
    const Id loop = b.open(Op::For, {s_->mapped(loop_)});
    enter_step(mirrored(loop));
    const Id node = b.make({Op::Fold}, Ids{op} + start + f({mirrored(loop)}));
    Ids prefixes;
    for (int j = 0; j < reached_.size(); ++j)
      prefixes.push(b.make({Op::Before, b.type(start[j]), j}, {node}));
    b.close();
    for (int j = 0; j < reached_.size(); ++j)
      of_init_.push(b.make({Op::Total, b.type(start[j]), j}, {node}));
    return collect(b, loop, prefixes, {});
  }

  // Field k of s[i - 1], from the scan's own result if that is kept.
  constexpr Id state_before(int k, Id i) const {
    Builder& b = s_->to;
    if (!running_[k]) return element(b, before_[k], i);
    const Term at(b, i);
    return select(b, equal(at, 0), inits()[k], element(b, running_[k], ir::max(at - 1, 0)));
  }

  // The adjoints of both operands of step `i`, given those of its result.
  constexpr Ids pull_operator(Id i, const Ids& after) {
    Sweep& s = *s_;
    if (is_sum(s.from, op_)) return after + after;
    const Ids params = members(s.from, op_, Op::Param);
    for (const Id param : params) {
      const int k = static_cast<int>(s.from[param].imm);
      s.image[param] = k < fields_ ? state_before(k, i) : values()[k - fields_];
    }
    s.recompute(op_);
    for (int k = 0; k < fields_; ++k) s.add(s.from.arg(op_, k), after[k]);
    s.pull_contents(op_);
    Ids operands(2 * fields_);
    for (const Id param : params) operands[static_cast<int>(s.from[param].imm)] = s.take(param);
    return operands;
  }

  constexpr Type type_of_field(int k) const { return s_->from.type(s_->from.arg(op_, k)); }
  constexpr Term or_zero(Id d, int k) const {
    return {s_->to, d ? d : s_->to.constant(type_of_field(k), 0)};
  }

  // Column k of the map from the adjoint of s[i] to that of s[i - 1].
  constexpr Ids slopes(Id i, int k) {
    Ids unit(fields_);
    unit[k] = or_zero(none, k).like(1);
    return pull_operator(i, unit);
  }

  // Most operators leave some fields out of the recurrence. A trial step, never used, finds which.
  constexpr void find_reached_fields() {
    const Id trial = s_->to.open(Op::For, {s_->mapped(loop_)});
    enter_step(trial);
    for (int j = 0; j < reached_.size(); ++j) {
      const Ids column = slopes(trial, reached_[j]);
      for (int k = 0; k < fields_; ++k)
        if (column[k]) reached_.push_new(k);
    }
    s_->to.close();
  }

  // What step `i` makes of the adjoint from later steps: its offsets, then its matrix by rows.
  constexpr Ids affine_map(Id i, bool with_matrix) {
    const Ids offsets = pull_operator(i, rows(of_running_, i));
    const Ids direct = rows(of_before_, i);
    Ids map;
    for (const int k : reached_) map.push(or_zero(add_arrays(s_->to, offsets[k], direct[k]), k));
    if (!with_matrix) return map;
    List<Ids> columns;
    for (const int k : reached_) columns.push(slopes(i, k));
    for (const int k : reached_)
      for (const Ids& column : columns) map.push(or_zero(column[k], k));
    return map;
  }

  // The affine map that applies `first`, then `second`.
  constexpr Ids compose(const Ids& first, const Ids& second) const {
    Builder& b = s_->to;
    const int m = reached_.size();
    Ids both;
    for (int cell = 0; cell < first.size(); ++cell) {
      const int row = cell < m ? cell : cell / m - 1;
      Id sum = cell < m ? second[row] : none;
      for (int j = 0; j < m; ++j) {
        const Term earlier(b, first[cell < m ? j : m + j * m + cell % m]);
        sum = add_arrays(
            b, sum, Term(b, second[m + row * m + j]) * earlier.to(type_of_field(reached_[row])));
      }
      both.push(sum);
    }
    return both;
  }

  constexpr void scan_affine_maps() {
    Sweep& s = *s_;
    Sweep::Boundary captured(s, s.captured_by(op_));
    const bool sums = is_sum(s.from, op_);
    if (!sums) find_reached_fields();
    Ids start;
    for (const int k : reached_) start.push(or_zero(of_total_[k], k));
    for (const int k : reached_)
      for (int j = 0; j < reached_.size() && !sums; ++j) start.push(or_zero(none, k));
    List<Type> types;
    for (const Id x : start) types.push(s.to.type(x));
    const Calls composition(
        [&](const Ids& in) { return compose(in.slice(0, start.size()), in.drop(start.size())); });
    const Id op = sums ? s.image[op_] : lambda(s.to, types + types, composition, flag::promised);
    later_ = scan_back(op, start, Calls([&](const Ids& i) { return affine_map(i[0], !sums); }));
    captured.leave({});
  }

  Sweep* s_ = nullptr;
  Id fold_ = none;
  Id loop_ = none;
  Id op_ = none;
  int fields_ = 0;
  // By field: the adjoints of the three kinds of result, and the values s[i] and s[i - 1].
  Ids of_total_;
  Ids of_running_;
  Ids of_before_;
  Ids running_;
  Ids before_;
  bool scans_ = false;
  List<int> reached_;  // The fields whose adjoints are not zero. For each of them,
  Ids later_;          // what the steps after i give to s[i], last step first,
  Ids of_init_;        // and what all steps give to the start value.
};

}  // namespace weft::ad
