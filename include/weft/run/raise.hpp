#pragma once

#include <string>
#include <weft/ir/failure.hpp>
#include <weft/ir/type.hpp>
#include <weft/memory/lmad.hpp>
#include <weft/support/error.hpp>

namespace weft::run {

/// Throws the error for a check that failed, given the values that it shows.
[[noreturn, gnu::cold, gnu::noinline]] inline void raise(const ir::Failure& failure, Site caller,
                                                         const ir::Word* shown, int count) {
  using ir::Fault;
  using memory::format_shape;
  const std::string where = memory::format_site(failure.site.file ? failure.site : caller);
  const auto value = [&](int k) { return std::to_string(shown[k]); };
  switch (failure.fault) {
    case Fault::Index:
      throw IndexError("index " + value(0) + " is out of bounds for size " + value(1) + where);
    case Fault::Slice:
      throw IndexError("the slice from " + value(0) + " to " + value(1) +
                       " is out of bounds for size " + value(2) + where);
    case Fault::Division:
      throw ArithmeticError("integer division of " + value(0) + " by 0" + where);
    case Fault::UnequalShapes:
      throw ShapeError("the shapes " + format_shape(shown + 1, shown[0]) + " and " +
                       format_shape(shown + 1 + shown[0], count - 1 - shown[0]) + " differ" +
                       where);
    case Fault::UnequalRows:
      throw ShapeError("the rows of a map have the lengths " + value(0) + " and " + value(1) +
                       where + "; flat_map joins rows of any length");
    case Fault::UnequalBlocks:
      throw ShapeError("distributed arrays that are used together have blocks of " + value(0) +
                       " and " + value(1) + " rows" + where);
    case Fault::Size:
      throw ShapeError("the size " + value(0) + " is negative or too large" + where);
    case Fault::Reshape:
      throw ShapeError("cannot reshape " + value(0) + " elements to " +
                       format_shape(shown + 1, count - 1) + where);
    case Fault::ZeroStep: throw ShapeError("a slice's step is 0" + where);
    case Fault::Offsets:
      if (count == 0) throw ShapeError("segments needs at least one offset" + where);
      throw ShapeError("the offsets " + value(0) + " and " + value(1) +
                       " do not cut a row from an array of size " + value(2) + where);
    case Fault::Init:
      throw Error("the start value " + value(0) + " does not fit the accumulator's type" + where);
    case Fault::Requirement: break;
  }
  throw Error((failure.message ? failure.message : reinterpret_cast<const char*>(shown[0])) +
              where);
}

}  // namespace weft::run
