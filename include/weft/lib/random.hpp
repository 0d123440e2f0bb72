#pragma once

#include <numbers>
#include <weft/lang/scalars.hpp>

// Counter-based random numbers: a draw is a pure function of a seed and a counter, so it is the
// same on every target and for any schedule. The stream of a seed is that of SplitMix64.
namespace weft {
namespace detail {

constexpr ir::Term scramble(ir::Term x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// A float in [0, 1), from the high bits of `bits`.
constexpr ir::Term unit_interval(ir::Term bits, Type type) {
  return type == Type::F32 ? (bits >> 40).to(Type::I32).to(type) * 0x1p-24
                           : (bits >> 11).to(Type::I64).to(type) * 0x1p-53;
}

template <bool Normal>
struct Draw {
  static constexpr Ids record(const Operands& in) {
    const Type type = in.result_types()[0];
    return ir::pointwise(
        in.b, in.rest(0), ir::Calls([&](const Ids& x) {
          const ir::Term seed = ir::Term(in.b, x[0]).to(Type::U64);
          const ir::Term counter = ir::Term(in.b, x[1]).to(Type::U64);
          const ir::Term bits =
              scramble(counter * 0x9e3779b97f4a7c15 + scramble(seed + 0x6a09e667f3bcc909));
          if constexpr (!Normal) return Ids{unit_interval(bits, type)};
          // Box and Muller's transform.
          const ir::Term turn =
              unit_interval(type == Type::F32 ? bits << 24 : scramble(bits), type);
          const ir::Term radius =
              ((1 - unit_interval(bits, type)).apply(ir::Op::Log) * -2).apply(ir::Op::Sqrt);
          return Ids{radius * (turn * (2 * std::numbers::pi)).apply(ir::Op::Cos)};
        }));
  }
};

template <bool Normal, class T, class S, class C>
constexpr auto draw(Site site, S&& seed, C&& counter) {
  static_assert(std::integral<element_t<S>> && std::integral<element_t<C>>,
                "weft: a seed and a counter must be integers");
  return call<Draw<Normal>, Value<T, rank_of<typename Meeting<S, C>::Form>>>(
      site, WEFT_FORWARD(seed), WEFT_FORWARD(counter));
}

}  // namespace detail

namespace random {

/// Uniform on [0, 1).
template <std::floating_point T, Operand S, Operand C>
constexpr auto uniform(S&& seed, C&& counter, Site site = Site::here()) {
  return detail::draw<false, T>(site, WEFT_FORWARD(seed), WEFT_FORWARD(counter));
}

/// Normal, with mean 0 and variance 1.
template <std::floating_point T, Operand S, Operand C>
constexpr auto normal(S&& seed, C&& counter, Site site = Site::here()) {
  return detail::draw<true, T>(site, WEFT_FORWARD(seed), WEFT_FORWARD(counter));
}

}  // namespace random
}  // namespace weft
