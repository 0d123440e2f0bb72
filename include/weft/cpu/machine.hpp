#pragma once

#include <weft/cpu/isa.hpp>
#include <weft/ir/graph.hpp>

// The machine that CPU code is lowered to. Its values are scalars and packs of one scalar per lane;
// an instruction that wants a pack repeats a scalar. Addresses are integers. Besides the scalar
// operations, Variable, Get, Set, Loop and When, it has the instructions below.
namespace weft::cpu {

using namespace ir;

struct Machine {
  int lanes;  ///< Of 32 bits in a register. A pack of 64-bit values takes two.
  int registers;
  bool fma;
  bool tuned;  ///< Whether it is worth the build time to unroll loops and to keep several versions.
};

constexpr Machine machine_for(Isa isa) {
  if (isa == Isa::avx512) return {16, 32, true, true};
  if (isa == Isa::avx2) return {8, 16, true, true};
  return {4, 16, false, false};
}

/// Booleans are bytes in memory.
constexpr Type stored_type(Type type) { return type == Type::Bool ? Type::U8 : type; }

/// The low byte of a Pure, Impure, Index or Effect node's imm. The rest is the `detail` below. A
/// mask comes last, and may be left out.
enum class Code : std::uint8_t {
  // Across lanes.
  Iota,
  FirstLanes,    ///< (count): a mask
  Any,           ///< (mask)
  CountLanes,    ///< (mask)
  Lane,          ///< (pack, lane): a scalar
  FirstActive,   ///< (pack, mask): a scalar; the last lane if none is active
  CompareUnder,  ///< (pack, pack, mask): the comparison `detail`, and the mask
  Quotient,      ///< (pack) of 32-bit integers, over the constant `detail`
  Limit,         ///< (pack, number): Min or Max, as detail says, of floats and one that is no NaN
  Shuffle,       ///< (pack, pack); detail is a Pattern and, shifted left by 8, a distance

  // Memory.
  Load,          ///< (address): a scalar
  LoadLanes,     ///< (address, mask)
  LoadStrided,   ///< (address, stride, mask); detail is the stride, if it is a constant
  Gather,        ///< (address, indices, mask); detail says that they are usually consecutive
  Store,         ///< (address, scalar)
  StoreLanes,    ///< (address, pack, mask)
  Stream,        ///< (address, pack, bypass the caches?, mask)
  StoreStrided,  ///< (address, pack, stride, mask)
  Scatter,       ///< (address, pack, indices, mask), lane after lane; detail is a monoid, or Select
  ScatterFrom,   ///< the same, with the address of indices whose Type is (detail >> 8)
  Compress,      ///< (address, pack, mask)
  Prefetch,      ///< (address)

  // The function's surroundings. Those that take many operands find them in the scratch words.
  Put,         ///< (value): to word `detail` of the frame
  Pass,        ///< (value): to scratch word `detail`
  Back,        ///< from scratch word `detail`
  Reserve,     ///< the address of slot `detail`, with room for: element bytes, rank, extents...
  Claim,       ///< the same for the result (detail >> 16), which may be the caller's memory
  SwapSlots,   ///< detail and (detail >> 16)
  Release,     ///< slot `detail`
  Shape,       ///< (extent or scalar): word (detail >> 16) of result `detail`
  Yield,       ///< slot `detail` becomes the result (detail >> 16)
  Fail,        ///< failure `detail`, showing (detail >> 16) words
  Stage,       ///< (a zero as wide as an element): fills a panel; see `transfer`
  Unstage,     ///< the reverse
  Skew,        ///< says that a stencil's step comes next; see `Skew::announce`
  FillWindow,  ///< (a zero as wide as an element, a zero index); see `fill_window`
  Copy,        ///< (a zero as wide as an element); see `copy_nest`
  Sort,        ///< (a zero of the elements' type): from, to, count, step; `detail` asks for indices
  HostCall,    ///< the function of failure `detail`, on the scratch words
  Call,        ///< runs the loop `detail`, on the frame in scratch
  Launch,      ///< runs the function's own loop in the Mode `detail`, on its own frame
};

enum class Pattern : std::uint8_t {
  Evens,  ///< Of the two packs, end to end.
  Odds,
  ShiftUp,  ///< By `distance` lanes, filling from the second pack's lowest.

  Exchange,  ///< Of lanes that are `distance` apart, a power of two.
  Spread,    ///< The last lane to all.
  Reverse,
};

/// How a parallel loop uses the lanes.
enum class Mode : std::uint8_t {
  Scalar,  ///< It does not: the loops inside it may.
  Lanes,   ///< One iteration to each; the loops inside run in step.
  Flat,    ///< It and its one inner map are one loop, because each row follows the last in memory.
  Tiled,   ///< Its one inner map does, for several of its own iterations at a time.
};

/// How threads share a parallel loop.
enum class Sharing : std::uint8_t {
  Ranges,   ///< Iterations are independent, but for reductions.
  Chain,    ///< Each range waits for the scans' totals so far.
  Private,  ///< Each range updates its own copy of the bins.
  Owners,   ///< Each task runs every iteration, and writes only its share of the cells.
  Serial,
};

/// A function that lowering makes.
struct Task {
  enum class Role : std::uint8_t {
    Body,       ///< Runs a range of the loop; or, for the root, the program.
    Choose,     ///< Picks the loop's Mode by its sizes, and launches it.
    Summary,    ///< Only finds the range's totals for the scans.
    JoinScans,  ///< Combines two ranges' totals.
    JoinFolds,
  };
  Id loop;
  Mode mode;
  Role role;
};

/// The first words of a task's frame. Totals follow, the scans' first; then as many again, for the
/// right operand of a join; then what the loop captures.
namespace word {
inline constexpr int begin = 0;
inline constexpr int end = 1;
inline constexpr int carried = 2;  ///< Whether the reductions' totals hold anything yet.
inline constexpr int ahead = 3;    ///< How many iterations ahead to prefetch.
inline constexpr int owner = 4;    ///< Ordered writes go only to this share of their buffer,
inline constexpr int owners = 5;   ///< out of so many.
inline constexpr int work = 6;     ///< Of the whole loop, as a double.
inline constexpr int granule = 7;  ///< Ranges should be multiples of this.
inline constexpr int partials =
    8;                           ///< The address of the sums over the parts of a split reduction,
inline constexpr int parts = 9;  ///< how many parts there are, or 0,
inline constexpr int finishing = 10;  ///< and whether their sums are all there.
inline constexpr int totals = 11;
}  // namespace word

}  // namespace weft::cpu
