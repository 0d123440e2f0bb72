#pragma once

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/tuple.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <weft/ir/graph.hpp>
#include <weft/memory/narrow.hpp>

// Element types: scalars, tuples and adapted structs. Below the language, each is a list of
// scalars.
namespace weft {

namespace detail {

using memory::Computed;

/// An element that has no fields.
template <class T>
concept Simple = ir::Scalar<T> || memory::Narrow<T>;

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

template <class T>
concept Record = std::is_class_v<T> && !is_tuple<T> && boost::hana::Struct<T>::value;

template <class T>
inline constexpr std::size_t field_count = [] {
  if constexpr (is_tuple<T>)
    return std::tuple_size_v<T>;
  else
    return decltype(boost::hana::length(boost::hana::accessors<T>()))::value;
}();

template <std::size_t K, class T>
constexpr auto& field(T& whole) {
  using Plain = std::remove_const_t<T>;
  if constexpr (is_tuple<Plain>)
    return std::get<K>(whole);
  else
    return boost::hana::second(boost::hana::at_c<K>(boost::hana::accessors<Plain>()))(whole);
}

template <std::size_t K, class T>
using Field = std::remove_cvref_t<decltype(field<K>(std::declval<T&>()))>;

/// Calls `f` with the index of each field of `T`, as a type.
template <class T, class F>
constexpr void for_each_field(const F& f) {
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    (f(std::integral_constant<std::size_t, K>{}), ...);
  }(std::make_index_sequence<field_count<T>>{});
}

template <class T>
constexpr bool is_element() {
  if constexpr (is_tuple<T> || Record<T>)
    return []<std::size_t... K>(std::index_sequence<K...>) {
      return (is_element<Field<K, T>>() && ...);
    }(std::make_index_sequence<field_count<T>>{});
  else
    return Simple<T>;
}

/// Calls `f` with each scalar in an element.
template <class T, class F>
constexpr void for_each_scalar(T& element, const F& f) {
  if constexpr (Simple<std::remove_const_t<T>>)
    f(element);
  else
    for_each_field<std::remove_const_t<T>>([&](auto k) { for_each_scalar(field<k>(element), f); });
}

template <class T>
constexpr void append_scalar_types(List<ir::Type>& types) {
  if constexpr (Simple<T>)
    types.push(ir::type_of<Computed<T>>);
  else
    for_each_field<T>([&](auto k) { append_scalar_types<Field<k, T>>(types); });
}

template <class T>
constexpr List<ir::Type> scalar_types() {
  List<ir::Type> types;
  append_scalar_types<T>(types);
  return types;
}

template <class T>
inline constexpr int scalar_count = scalar_types<T>().size();
template <Simple T>
inline constexpr int scalar_count<T> = 1;

}  // namespace detail

/// What an array can hold: a scalar, or a tuple or adapted struct of elements.
template <class T>
concept Element = ir::Scalar<T> || detail::is_element<T>();

}  // namespace weft
