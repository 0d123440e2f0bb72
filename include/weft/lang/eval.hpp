#pragma once

#include <weft/cpu/target.hpp>
#include <weft/lang/results.hpp>
#include <weft/memory/containers.hpp>
#include <weft/run/destinations.hpp>
#include <weft/run/plan.hpp>
#include <weft/run/program.hpp>
#include <weft/support/types_only.hpp>

// Compiling a tree and running it.
namespace weft {

/// Somewhere to run: it has `run<Program>(call)` and `threaded()`.
template <class T>
concept Target = std::remove_cvref_t<T>::is_target;

namespace detail {

template <class Tree>
struct Source {
  using Recorder = Tape;
  static constexpr Ids record(Tape& tape) {
    return stored(tape, Tree::lower(nullptr, OuterScope{tape}, 0),
                  leaf_encodings<typename Tree::Form>());
  }
};

template <class Tree>
using ProgramOf = run::Program<Source<Tree>>;

/// Where a program runs unless told, and where its arrays end up, by the traits of its data.
/// <weft/gpu.hpp> has the case of device data.
template <bool OnDevice>
struct Home {
  template <int Results>
  using Kept = OnHost;

  static constexpr Cpu target(const auto&... /*data*/) { return par; }

  /// The target that the user named, made ready for this data.
  template <class Target>
  static constexpr const Target& reaching(const Target& target, const auto&... /*data*/) {
    return target;
  }

  /// Assigning a plain array needs no program.
  template <class T, int Rank, class L, int Traits>
    requires(L::rank == Rank && std::is_trivially_copyable_v<T> && is_packed<T>())
  WEFT_INLINE static void copy(const std::same_as<Cpu> auto& target,
                               const ArrayDestination<View<T, Rank>>& dest,
                               const ArrayLeaf<T, L, Traits>& source, Site site) {
    run::check_copy(memory::erase(dest.elements), memory::erase(source.elements), site);
    target.copy(dest.elements, source.elements);
  }
};

template <int Traits>
using HomeOf = Home<(Traits & holds::device_data) != 0>;

template <class Tree>
constexpr bool can_run() {
  constexpr bool live = !(Tree::traits & holds::values) && !Tree::template is_open<>;
  static_assert(live,
                "weft: a symbolic value cannot be evaluated; return it from the function instead");
  if constexpr (live && !(Tree::traits & holds::mistake) && !only_checks_types<Tree>) {
    constexpr bool traceable = run::Traceable<Source<Tree>>;
    static_assert(
        traceable,
        "weft: this function cannot run at compile time. If it uses a variable or a function that "
        "is not constexpr, make it constexpr, or pass it as an argument. If it is very large, "
        "split it into several functions. -DWEFT_VERBOSE_ERRORS shows which");
    if constexpr (traceable) {
      constexpr const auto& plan = ProgramOf<Tree>::template after<passes::pass_count>;
      using Checked [[maybe_unused]] =
          decltype(run::report<plan.mistake, plan.mistake_site.line>());
      return plan.mistake == ir::Mistake::None;
    }
  }
  return false;
}

inline namespace WEFT_BUILT_FOR {

/// Runs a tree that holds distributed arrays. <weft/mpi.hpp> defines it.
template <class Tree>
struct AcrossRanks;

template <class Target, class Tree>
  requires((Tree::traits & holds::distributed) != 0)
auto evaluate(const Target& named, const Tree& whole, Site site) {
  return AcrossRanks<Tree>::evaluate(named, whole, site);
}

template <class Target, class Tree>
auto evaluate(const Target& named, const Tree& whole, Site site) {
  using Form = Strong<typename Tree::Form>;
  const Target& target = HomeOf<Tree::traits>::reaching(named, whole);
  typename HomeOf<Tree::traits>::template Kept<leaf_count<Form>> kept;
  Word frame[Tree::words + 1];
  run::Result results[leaf_count<Form> + 1];
  if constexpr (can_run<Tree>()) {
    whole.pack(frame);
    target.template run<ProgramOf<Tree>>({frame, results, site, kept.room(results)});
  }
  run::Result* next = results;
  return take_result<Form>(next, kept, target);
}

template <class Program, std::size_t... K>
WEFT_INLINE void choose_routes(const run::Call& call, std::index_sequence<K...> /*results*/) {
  constexpr const auto& plan = Program::template after<passes::pass_count>;
  constexpr Word overwrites[] = {plan.nodes[plan.graph().arg(ir::root, K)].imm...};
  constexpr auto arguments = run::arguments_of<plan>;
  ((call.results[K].destination ? run::choose_route(call, K, sizeof...(K), arguments, overwrites[K])
                                : void()),
   ...);
}

template <class Program, class Target, class Destination>
WEFT_INLINE void run_into(const Target& target, const Destination& dest, const Word* frame,
                          Site site) {
  constexpr int count = leaf_count<typename Destination::Form>;
  run::Result results[count];
  DestinationSlot slots[count];
  DestinationSlot* slot = slots;
  run::Result* next = results;
  dest.aim(slot, next);
  const run::Call call{frame, results, site};
  choose_routes<Program>(call, std::make_index_sequence<count>{});
  target.template run<Program>(call);
  bool pending = false;
  for (const run::Result& result : results) pending |= result.destination && !result.written;
  if (pending) run::copy_to_destinations(call, count, target.threaded());
  dest.receive(next = results);
}

template <class Target, class Destination, class Tree>
void evaluate_into(const Target& named, const Destination& dest, const Tree& whole, Site site) {
  using Space = HomeOf<Tree::traits | Destination::traits>;
  const Target& target = Space::reaching(named, whole, dest);
  using Wanted = typename Destination::Form;
  using Given = Strong<typename Tree::Form>;
  static_assert(leaf_count<Wanted> == leaf_count<Given> && same_ranks<Wanted, Given>,
                "weft: the destination must have the rank and the fields of the result");
  static_assert(!stores_floats_in_integers<Wanted, Given>(),
                "weft: storing a float in an integer needs weft::cast<T>(x)");
  if constexpr (leaf_count<Wanted> != leaf_count<Given> || !same_ranks<Wanted, Given>) {
    return;
  } else if constexpr (!same_leaf_types<Wanted, Given>()) {
    evaluate_into(target, dest, tree<Convert, Wanted>(whole), site);
  } else if constexpr ((Tree::traits & holds::distributed) != 0) {
    AcrossRanks<Tree>::evaluate_into(target, dest, whole, site);
  } else if constexpr (requires { Space::copy(target, dest, whole, site); }) {
    Space::copy(target, dest, whole, site);
  } else if constexpr (can_run<Tree>()) {
    Word frame[Tree::words + 1];
    whole.pack(frame);
    run_into<ProgramOf<Tree>>(target, dest, frame, site);
  }
}

/// A target that rearranges plans also says what it would do with these arguments.
template <class Target, class Tree>
Plan plan_of(const Target& named, const Tree& whole, Site site) {
  using Program = ProgramOf<Tree>;
  if constexpr (!can_run<Tree>()) {
    return Plan({});
  } else if constexpr (requires(run::Call call) { named.template rehearse<Program>(call); }) {
    constexpr int count = leaf_count<typename Tree::Form>;
    typename HomeOf<Tree::traits>::template Kept<count> kept;
    Word frame[Tree::words + 1];
    run::Result results[count + 1];
    whole.pack(frame);
    const Target& target = HomeOf<Tree::traits>::reaching(named, whole);
    return Plan(Target::template plan<Program>(),
                target.template rehearse<Program>({frame, results, site, kept.room(results)}));
  } else {
    return Plan(Program::template graph<>.graph());
  }
}

}  // namespace WEFT_BUILT_FOR

struct Fill {
  static constexpr Ids record(const Operands& in) {
    Ids shape = in.rest(1);
    for (Id& extent : shape) extent = ir::as_size(in.b, extent);
    return in.each(0, [&](Id x) { return ir::replicate(in.b, shape, x); });
  }
};

/// What `assign` evaluates: a scalar fills its destination.
template <class D, class X>
auto assigned(const D& dest, X&& x) {
  constexpr int rank = rank_of<typename D::Form>;
  if constexpr (rank > 0 && rank_v<X> == 0 && requires { dest.elements; })
    return std::apply(
        [&](auto... extents) {
          return tree<Fill, Stacked<FormOf<X>, rank>>(node(std::forward<X>(x)), node(extents)...);
        },
        dest.elements.lmad().extents);
  else
    return node<Passing::AsArgument>(std::forward<X>(x));
}

}  // namespace detail

inline namespace WEFT_BUILT_FOR {

/// Runs an expression. Gives a scalar, an Array or a tuple of these.
template <Target T, Operand X>
[[nodiscard]] auto eval(const T& target, X&& x, Site site = Site::here()) {
  return detail::evaluate(target, detail::node<detail::Passing::AsArgument>(WEFT_FORWARD(x)), site);
}
template <Operand X>
[[nodiscard]] auto eval(X&& x, Site site = Site::here()) {
  const auto whole = detail::node<detail::Passing::AsArgument>(WEFT_FORWARD(x));
  return detail::evaluate(detail::HomeOf<whole.traits>::target(whole), whole, site);
}

/// Runs an expression into existing memory of the same shape, which may overlap its operands.
template <Target T, class D, Operand X>
void assign(const T& target, D&& dest, X&& x, Site site = Site::here()) {
  const auto to = detail::destination(WEFT_FORWARD(dest));
  detail::evaluate_into(target, to, detail::assigned(to, WEFT_FORWARD(x)), site);
}
template <class D, Operand X>
void assign(D&& dest, X&& x, Site site = Site::here()) {
  const auto to = detail::destination(WEFT_FORWARD(dest));
  const auto whole = detail::assigned(to, WEFT_FORWARD(x));
  detail::evaluate_into(detail::HomeOf < whole.traits | to.traits > ::target(whole, to), to, whole,
                        site);
}

/// What an expression becomes.
template <Target T, Operand X>
Plan explain(const T& target, X&& x, Site site = Site::here()) {
  return detail::plan_of(target, detail::node<detail::Passing::AsArgument>(WEFT_FORWARD(x)), site);
}
template <Operand X>
Plan explain(X&& x, Site site = Site::here()) {
  const auto whole = detail::node<detail::Passing::AsArgument>(WEFT_FORWARD(x));
  return detail::plan_of(detail::HomeOf<whole.traits>::target(whole), whole, site);
}

}  // namespace WEFT_BUILT_FOR
}  // namespace weft
