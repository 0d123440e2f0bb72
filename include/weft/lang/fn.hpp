#pragma once

#include <weft/lang/eval.hpp>
#include <weft/lang/lambdas.hpp>

namespace weft {
namespace detail {

struct Invoke {
  static constexpr Ids record(const Operands& in) { return in.function(0)(in.rest(1)); }
};

template <class F, class... Nodes>
constexpr auto invocation(Nodes... arguments) {
  using Body = ClosedLambda<F, Strong<typename Nodes::Form>...>;
  return tree<Invoke, Strong<Returned<F, typename Nodes::Form...>>>(Body{},
                                                                    std::move(arguments)...);
}

struct RefusedBody {
  constexpr Refused<> operator()(const auto&... /*arguments*/) const { return {}; }
};

/// Symbolic, or an expression: not yet data.
template <class X>
inline constexpr bool is_deferred = is_value<X> || is_expr<X> || is_segments<X>;
template <class... X>
inline constexpr bool is_deferred<std::tuple<X...>> = (is_deferred<std::remove_cvref_t<X>> || ...);
template <class... X>
inline constexpr bool is_deferred<Zipped<X...>> = true;
template <class A, class B>
inline constexpr bool is_deferred<std::pair<A, B>> = is_deferred<std::tuple<A, B>>;
template <class X, std::size_t N>
inline constexpr bool is_deferred<std::array<X, N>> = is_deferred<X>;

template <class F, class... X>
auto applied(X&&... arguments) {
  return invocation<F>(node<Passing::AsArgument>(std::forward<X>(arguments))...);
}

}  // namespace detail

inline namespace WEFT_BUILT_FOR {

/// A function with the memory that its results go to.
template <class F, class Destination>
class Into {
 public:
  Into(Destination dest, Site site) : dest_(dest), site_(site) {}

  template <Target T, Operand... X>
  void operator()(const T& target, X&&... arguments) const {
    detail::evaluate_into(target, dest_, detail::applied<F>(WEFT_FORWARD(arguments)...), site_);
  }
  template <Operand... X>
  void operator()(X&&... arguments) const {
    const auto whole = detail::applied<F>(WEFT_FORWARD(arguments)...);
    detail::evaluate_into(
        detail::HomeOf < whole.traits | Destination::traits > ::target(whole, dest_), dest_, whole,
        site_);
  }

 private:
  Destination dest_;
  Site site_;
};

/// A whole program. It is compiled, as the C++ is, once for each list of argument types.
template <class F>
class Fn {
 public:
  using Body = F;

  constexpr explicit Fn(Site site) : site_(site) {}
  constexpr Site site() const { return site_; }

  /// Given data, runs where the data is. Given a Value or an expression, is one more operation.
  template <Operand... X>
  [[nodiscard]] constexpr auto operator()(X&&... arguments) const {
    using namespace detail;
    if constexpr ((is_deferred<std::remove_cvref_t<X>> || ...)) {
      return operate<Invoke, Strong<Returned<F, FormOf<X>...>>>(
          site_, ClosedLambda<F, Strong<FormOf<X>>...>{}, node(WEFT_FORWARD(arguments))...);
    } else {
      const auto whole = applied<F>(WEFT_FORWARD(arguments)...);
      return evaluate(HomeOf<whole.traits>::target(whole), whole, site_);
    }
  }

  template <Target T, Operand... X>
  [[nodiscard]] auto operator()(const T& target, X&&... arguments) const {
    return detail::evaluate(target, detail::applied<F>(WEFT_FORWARD(arguments)...), site_);
  }

  /// Explains why an argument is not an operand.
  template <class... X>
    requires(((!Operand<X> && !Target<X>) || ...))
  auto operator()(X&&... /*arguments*/) const {
    return (sizeof(detail::NodeOf<std::conditional_t<Target<X>, int, X>>) + ...);
  }

  /// The same function, writing to existing memory of the right shape: one destination per result.
  template <class... D>
  [[nodiscard]] auto into(D&&... dests) const {
    const auto dest = [&] {
      if constexpr (sizeof...(D) == 1)
        return detail::destination(WEFT_FORWARD(dests)...);
      else
        return detail::Destinations<decltype(detail::destination(WEFT_FORWARD(dests)))...>{
            {detail::destination(WEFT_FORWARD(dests))...}};
    }();
    return Into<F, std::remove_const_t<decltype(dest)>>(dest, site_);
  }

  /// What the function becomes for these arguments. Nothing runs.
  template <Operand... X>
  Plan explain(X&&... arguments) const {
    const auto whole = detail::applied<F>(WEFT_FORWARD(arguments)...);
    return detail::plan_of(detail::HomeOf<whole.traits>::target(whole), whole, site_);
  }
  template <Target T, Operand... X>
  Plan explain(const T& target, X&&... arguments) const {
    return detail::plan_of(target, detail::applied<F>(WEFT_FORWARD(arguments)...), site_);
  }

 private:
  Site site_;
};

/// Makes a program of a generic lambda, which runs at compile time and so must capture nothing.
template <class F>
constexpr auto fn(F /*body*/, Site site = Site::here()) {
  static_assert(std::is_empty_v<F>,
                "weft: the lambda of a weft::fn cannot capture; pass the value as an argument");
  return Fn<std::conditional_t<std::is_empty_v<F>, F, detail::RefusedBody>>(site);
}

}  // namespace WEFT_BUILT_FOR
}  // namespace weft
