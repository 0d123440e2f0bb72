// For clang-tidy: compiling a file's Weft programs takes half its time, and shows it no new code.
#pragma once

#if __has_include(<weft/support/types_only.hpp>)
#include <weft/support/types_only.hpp>

template <class Tree>
  requires true
inline constexpr bool weft::detail::only_checks_types<Tree> = true;
#endif
