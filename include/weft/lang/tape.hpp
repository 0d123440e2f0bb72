#pragma once

#include <weft/ir/rewriter.hpp>

// Where symbolic values are recorded. A function's arguments bring its tape with them. A value such
// as `Value<float> s = 0.f` has none, so work on such values alone goes on a scratch tape, which is
// copied over when its results meet the real one.
namespace weft::detail {

using ir::Id;
using ir::Ids;
using ir::Type;
using ir::Word;

struct Tape;

/// Keeps a scratch tape alive.
class TapeRef {
 public:
  constexpr TapeRef() = default;
  constexpr explicit TapeRef(Tape* tape);
  constexpr TapeRef(const TapeRef& other) : TapeRef(other.tape_) {}
  constexpr TapeRef& operator=(TapeRef other) {
    Tape* const old = tape_;
    tape_ = other.tape_;
    other.tape_ = old;
    return *this;
  }
  constexpr ~TapeRef();

  constexpr Tape* get() const { return tape_; }

 private:
  Tape* tape_ = nullptr;
};

struct Tape : ir::Builder {
  bool scratch = false;
  int owners = 0;
  TapeRef met;  ///< A tape in use whose values a lambda mixed with this one's.

  constexpr Tape() { moves_regions = true; }

  /// The real tape outranks a scratch one with a lambda running, which outranks an idle one.
  constexpr int precedence() const { return !scratch ? 2 : depth() > 0 ? 1 : 0; }

  /// A value of which nothing is known, for recordings that will be thrown away.
  constexpr Id unknown(Type type, int rank) {
    const Id word = make({ir::Op::Input, rank ? Type::I64 : type, -size}, {});
    Ids shape(rank);
    for (Id& extent : shape) extent = word;
    return rank ? make({ir::Op::Blank, type, 0, 0, rank}, shape) : word;
  }

  constexpr void meet(Tape& other) {
    if (scratch && (!met.get() || met.get()->scratch)) met = TapeRef(&other);
  }
};

constexpr TapeRef::TapeRef(Tape* tape) : tape_(tape) {
  if (tape && tape->scratch) ++tape->owners;
}
constexpr TapeRef::~TapeRef() {
  if (tape_ && tape_->scratch && --tape_->owners == 0) delete tape_;
}

/// A new scratch tape, for a TapeRef to own.
constexpr Tape* scratch_tape() {
  Tape* const tape = new Tape;
  tape->scratch = true;
  return tape;
}

class Importer final : ir::Rewriter {
 public:
  constexpr Importer(const Tape& source, Tape& target)
      : Rewriter(source, target), first_failure_(target.failures.size()) {
    to.failures.append(source.failures);
    if (source.mistake != ir::Mistake::None) to.reject(source.mistake);
    walk(ir::root);
  }
  constexpr Id operator[](Id id) const { return image[id]; }

 private:
  constexpr Id rewrite(Id id) override {
    if (from.op(id) != ir::Op::Check) return copy(id);
    ir::Kind kind = kind_of(from[id]);
    kind.imm += first_failure_;
    return remake(to, kind, images(from.inputs(id)));
  }

  int first_failure_;
};

/// One scalar or array on a tape, or a literal. It remembers the region in which it was last
/// copied, which is how assignment to a captured variable is caught.
class Handle {
 public:
  constexpr Handle() = default;
  constexpr explicit Handle(Word literal) : payload_(literal) {}
  constexpr Handle(Tape& tape, Id id)
      : tape_(&tape), payload_(id), region_(tape.current()), depth_(tape.depth()) {}
  constexpr Handle(const Handle& other) : tape_(other.tape_) { take(other); }
  constexpr Handle& operator=(const Handle& other) {
    if (Tape* const tape = tape_.get(); tape && region_ != tape->current())
      tape->reject(ir::Mistake::AssignedCapture);
    tape_ = other.tape_;
    take(other);
    return *this;
  }
  constexpr ~Handle() = default;

  constexpr void offer_tape(Tape*& best) const {
    Tape* const tape = tape_.get();
    if (tape && (!best || (best != tape && tape->precedence() > best->precedence()))) best = tape;
  }

  /// The node for this value on `target`.
  constexpr Id on(Tape& target, Type type, int rank) const {
    Tape* const own = tape_.get();
    if (own == &target && region_ == target.current()) return static_cast<Id>(payload_);
    if (!own) return rank ? target.unknown(type, rank) : target.constant(type, payload_);
    if (!in_scope()) {
      target.reject(ir::Mistake::AssignedCapture);
      return target.unknown(type, rank);
    }
    const auto id = static_cast<Id>(payload_);
    if (own == &target) return id;
    if (own->precedence() == 0) return Importer(*own, target)[id];
    // Both are in use. The operation that opened the scratch tape will start again on the other.
    own->meet(target);
    target.meet(*own);
    return target.unknown(type, rank);
  }

 private:
  constexpr bool in_scope() const {
    Tape& tape = *tape_.get();
    return depth_ <= tape.depth() && tape.level(depth_).region == region_;
  }

  constexpr void take(const Handle& other) {
    payload_ = other.payload_;
    const bool restamp = tape_.get() && other.in_scope();
    region_ = restamp ? tape_.get()->current() : other.region_;
    depth_ = restamp ? tape_.get()->depth() : other.depth_;
  }

  TapeRef tape_;
  Word payload_ = 0;
  Id region_ = ir::root;
  int depth_ = 0;
};

}  // namespace weft::detail
