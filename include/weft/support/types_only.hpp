#pragma once

#include <string_view>

namespace weft::detail {

/// Whether it is nvcc's own front end that instantiates the template which names `Dependent`.
///
/// nvcc reads a .cu file twice itself, and then hands the host code to the C++ compiler. Its
/// evaluator cannot run Weft's passes, and need not: result types do not depend on them. No macro
/// tells the two apart, since the file is preprocessed only once for both. Their spelling does: GCC
/// writes "long int", and Clang has no "with".
template <class Dependent, class Probe = long>
constexpr bool in_nvcc_front_end() {
#ifdef __NVCC__
  constexpr std::string_view name = __PRETTY_FUNCTION__;
  return name.find("[with ") != name.npos && name.ends_with("Probe = long]");
#else
  return false;
#endif
}

/// Whether programs are given their types but not compiled, because a tool reads this file and no
/// code comes of it. A linter may specialise it.
template <class Tree>
inline constexpr bool only_checks_types = in_nvcc_front_end<Tree>();

}  // namespace weft::detail
