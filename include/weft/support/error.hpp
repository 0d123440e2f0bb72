#pragma once

#include <stdexcept>
#include <string>

namespace weft {

/// The base of everything that Weft throws, and what a failed `require` raises.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error("weft: " + message) {}
};

/// Unequal, negative or overflowing sizes, a zero step, or bad offsets.
class ShapeError : public Error {
  using Error::Error;
};

/// An index or a slice outside its array.
class IndexError : public Error {
  using Error::Error;
};

/// Integer division by zero.
class ArithmeticError : public Error {
  using Error::Error;
};

/// A GPU, its driver or its compiler is missing or has failed.
class DeviceError : public Error {
  using Error::Error;
};

}  // namespace weft
