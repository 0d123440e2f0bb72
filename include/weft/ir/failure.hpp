#pragma once

#include <cstdint>
#include <weft/ir/type.hpp>
#include <weft/support/site.hpp>

namespace weft::ir {

/// Why a check can fail at run time. The comments list the values that it shows.
enum class Fault : std::uint8_t {
  Index,          ///< index, size
  Slice,          ///< start, stop, size
  Division,       ///< dividend
  UnequalShapes,  ///< one shape, then the other
  UnequalRows,    ///< first length, other length
  Size,           ///< size
  Reshape,        ///< elements, then the new shape
  ZeroStep,
  UnequalBlocks,  ///< the rows that one rank has of two distributed arrays
  Offsets,        ///< start, stop, size
  Init,
  Requirement,  ///< the message's address, if it is known only at run time
};

/// What the imm of a Check, an Assert or a HostCall refers to.
struct Failure {
  Fault fault;
  Site site;
  const char* message;
  Word (*function)(const Word* arguments) = nullptr;
};

/// What makes a program fail to compile.
enum class Mistake : std::uint8_t {
  None,
  SizeConflict,
  AssignedCapture,
  InitDoesNotFit,
  CopyNeeded,
  RaggedRows,
  NoDerivative,
  TooLarge,
};

/// No size may exceed this, so sums of sizes and indices cannot overflow.
inline constexpr std::int64_t largest_size = std::int64_t{1} << 56;

}  // namespace weft::ir
