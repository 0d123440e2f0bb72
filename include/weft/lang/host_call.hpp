#pragma once

#include <weft/lang/scalars.hpp>

namespace weft {
namespace detail {

template <auto function, class R, class... P>
struct HostCall {
  using Result = R;
  static constexpr bool on_scalars = ir::Scalar<R> && (ir::Scalar<P> && ...);
  using Parameters = std::tuple<Value<P>...>;

  static constexpr Ids record(const Operands& in) {
    return ir::pointwise(in.b, in.rest(0), ir::Calls([&](Ids arguments) {
                           const List<Type> types{ir::type_of<P>...};
                           for (int k = 0; k < types.size(); ++k)
                             arguments[k] = ir::cast(in.b, types[k], arguments[k]);
                           return Ids{ir::host_call(in.b, ir::type_of<R>, on_words, arguments)};
                         }));
  }

 private:
  static Word on_words(const Word* words) {
    return [words]<std::size_t... K>(std::index_sequence<K...>) {
      return ir::to_word(function(ir::from_word<P>(words[K])...));
    }(std::index_sequence_for<P...>{});
  }
};

template <auto function, class R, class... P>
HostCall<function, R, std::remove_cvref_t<P>...> host_call_of(R (*)(P...));

}  // namespace detail

/// Calls a pure C++ function of scalars, on the host whatever the target is. Given arrays, it is
/// called for each element, from any number of threads.
template <auto function, Operand... X>
  requires(sizeof...(X) > 0)
constexpr auto host_call(X&&... arguments) {
  using namespace detail;
  using Op = decltype(host_call_of<function>(function));
  using Given = std::tuple<FormOf<X>...>;
  constexpr bool fits =
      Op::on_scalars && sizeof...(X) == std::tuple_size_v<typename Op::Parameters>;
  static_assert(fits,
                "weft: host_call needs a function that takes and gives scalars, and one operand "
                "for each of its parameters");
  if constexpr (fits) {
    static_assert(!stores_floats_in_integers<typename Op::Parameters, Given>(),
                  "weft: storing a float in an integer needs weft::cast<T>(x)");
    return call<Op, Value<typename Op::Result, rank_of<typename Meeting<X...>::Form>>>(
        {}, WEFT_FORWARD(arguments)...);
  } else {
    return Refused<Value<float, rank_of<Given>>>{};
  }
}

}  // namespace weft
