#pragma once

#include <iosfwd>
#include <vector>
#include <weft/memory/array.hpp>

// From arrays to text and to the standard containers.
namespace weft {
namespace memory {

template <class Char, class T, int Rank>
void print(std::basic_ostream<Char>& out, const View<T, Rank>& values, int depth, auto width) {
  constexpr std::int64_t shown = Rank == 1 ? 8 : 4;
  const auto separate = [&] {
    out << ',';
    for (int k = 1; k < Rank; ++k) out << '\n';
    for (int k = 0; k <= (Rank > 1 ? depth : 0); ++k) out << ' ';
  };
  const std::int64_t n = values.extent(0);
  out << '[';
  for (std::int64_t i = 0; i < n; ++i) {
    if (i > 0) separate();
    if (i == shown && n > 2 * shown) {
      out << "...";
      separate();
      i = n - shown;
    }
    if constexpr (Rank > 1) {
      print(out, values[i], depth + 1, width);
    } else {
      out.width(width);
      if constexpr (std::is_integral_v<T> && !std::is_same_v<const T, const bool>)
        out << +values[i];
      else
        out << values[i];
    }
  }
  out << ']';
}

template <class Container, class T, int Rank>
void fill(Container& to, const View<T, Rank>& from) {
  if constexpr (requires { to.resize(0); })
    to.resize(static_cast<std::size_t>(from.extent(0)));
  else if (std::ssize(to) != from.extent(0))
    throw ShapeError("an axis of length " + std::to_string(from.extent(0)) +
                     " does not fit a container of " + std::to_string(std::size(to)));
  std::int64_t i = 0;
  for (auto&& element : to) {
    if constexpr (Rank > 1)
      fill(element, from[i++]);
    else
      element = from[i++];
  }
}

}  // namespace memory

/// Prints nested lists, a row to a line. Long axes show their ends. The stream's width, like its
/// precision, applies to every element.
template <class Char, class T, int Rank>
  requires requires(std::basic_ostream<Char>& out, const T& element) { out << element; }
std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const View<T, Rank>& values) {
  memory::print(out, values, 0, out.width(0));
  return out;
}

template <class Char, class T, int Rank>
auto operator<<(std::basic_ostream<Char>& out, const Array<T, Rank>& values)
    -> decltype(out << values.all()) {
  return out << values.all();
}

/// A copy of the elements, in row-major order.
template <class X>
  requires requires(const X& array) { view(array); }
auto to_vector(const X& array) {
  const auto source = view(array);
  using T = typename decltype(source)::value_type;
  const Array<T, decltype(source)::rank> dense(source);
  return std::vector<T>(dense.begin(), dense.end());
}

/// A copy in a sequence container that is nested once for each axis, such as
/// `std::vector<std::array<float, 3>>`.
template <class Container, class X>
  requires requires(const X& array) { view(array); }
Container to_container(const X& array) {
  Container copy{};
  memory::fill(copy, view(array));
  return copy;
}

}  // namespace weft
