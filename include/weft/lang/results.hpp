#pragma once

#include <weft/lang/operands.hpp>
#include <weft/run/destinations.hpp>

// From what a target gives, to what the user gets or the memory that they named.
namespace weft::detail {

/// Memory that a result goes to. Each kind has a `Form`, `traits`, and:
///   aim(slots)       describes its scalars and arrays, one per slot
///   receive(results) takes the scalars after the run
struct DestinationSlot {
  Word words[run::array_words(ir::max_rank)];
  memory::Strided array;

  template <int Rank>
  WEFT_INLINE void set(const void* data, int element_bytes, const Lmad<Rank>& lmad,
                       run::Result& result) {
    Word* out = words;
    pack_array(out, data, lmad);
    array = run::array_at(words, element_bytes, Rank);
    result.destination = &array;
  }
};

template <class Elements>
struct ArrayDestination;

template <class T, int Rank>
struct ArrayDestination<View<T, Rank>> {
  static_assert(!std::is_const_v<T>, "weft: the destination is const");
  using Form = Symbolic<T, Rank>;
  static constexpr int traits = 0;

  View<T, Rank> elements;

  WEFT_INLINE void aim(DestinationSlot*& slots, run::Result*& results) const {
    results->fields = scalar_count<T>;
    for_each_scalar_view(elements, [&](const auto& part) {
      slots++->set(part.data(), sizeof(*part.data()), part.lmad(), *results++);
    });
  }
  void receive(run::Result*& results) const { results += scalar_count<T>; }
};

/// Whether the adapted fields of an element take up all its bytes.
template <class T>
constexpr bool is_packed() {
  std::size_t bytes = 0;
  const List<Type> types = stored_types<T>();
  for (const Type type : types) bytes += static_cast<std::size_t>(ir::size_of(type));
  return bytes == sizeof(T);
}

/// Keeps no more than a few times the memory that the elements need: a filter reserves for all.
inline memory::Buffer fitted(memory::Buffer buffer, std::size_t bytes) {
  if (buffer.capacity() < memory::Pool::least_bytes || buffer.capacity() / 8 <= bytes)
    return buffer;
  memory::Buffer exact(bytes);
  if (bytes > 0) std::memcpy(exact.data(), buffer.data(), bytes);
  return exact;
}

template <class T, int Rank>
Array<T, Rank> take_array(run::Result*& next, bool threaded) {
  typename Array<T, Rank>::Extents extents;
  for (int k = 0; k < Rank; ++k) extents[k] = next->shape[k];
  if constexpr (Simple<T>) {
    const auto bytes = static_cast<std::size_t>(Lmad<Rank>{extents}.size()) * sizeof(T);
    return {fitted(std::move(next++->buffer), bytes), extents};
  } else {
    auto structs = Array<T, Rank>::uninitialised(extents);
    run::Result* const fields = next;
    DestinationSlot slots[scalar_count<T>];
    DestinationSlot* slot = slots;
    ArrayDestination<View<T, Rank>>{structs.all()}.aim(slot, next);
    // Fields that were not adapted, and padding, must not show what the memory held before.
    run::interleave(fields, scalar_count<T>, threaded,
                    std::bool_constant<is_packed<T>()>()
                        ? nullptr
                        : reinterpret_cast<std::byte*>(structs.data()),
                    sizeof(T));
    return structs;
  }
}

/// Array results in host memory.
struct OnHost {
  static constexpr gpu::DeviceBuffer* room(const run::Result* /*results*/) { return nullptr; }

  template <class T, int Rank, class Target>
  static Array<T, Rank> take(run::Result*& next, const Target& target) {
    return take_array<T, Rank>(next, target.threaded());
  }
};

template <class Form, class Space, class Target>
WEFT_INLINE auto take_result(run::Result*& next, Space& space, const Target& target) {
  static_assert(!is_segments<Form>,
                "weft: segments cannot be a result; map over them, or return the offsets");
  if constexpr (is_tuple<Form>) {
    return [&]<class... F>(As<std::tuple<F...>>) {
      return std::tuple<decltype(take_result<F>(next, space, target))...>{
          take_result<F>(next, space, target)...};
    }(As<Form>{});
  } else if constexpr (rank_of<Form> == 0) {
    ElementOf<Form> element{};
    for_each_scalar(element,
                    [&]<class S>(S& x) { x = ir::from_word<Computed<S>>(next++->shape[0]); });
    return element;
  } else {
    return space.template take<ElementOf<Form>, rank_of<Form>>(next, target);
  }
}

template <class T>
struct ScalarDestination {
  using Form = Symbolic<T, 0>;
  static constexpr int traits = 0;

  T* element;

  void aim(DestinationSlot*& /*slots*/, run::Result*& results) const { results += scalar_count<T>; }
  void receive(run::Result*& results) const {
    for_each_scalar(*element,
                    [&]<class S>(S& x) { x = ir::from_word<Computed<S>>(results++->shape[0]); });
  }
};

template <class... D>
struct Destinations {
  using Form = std::tuple<typename D::Form...>;
  static constexpr int traits = (0 | ... | D::traits);

  std::tuple<D...> parts;

  WEFT_INLINE void aim(DestinationSlot*& slots, run::Result*& results) const {
    std::apply([&](const D&... part) { (part.aim(slots, results), ...); }, parts);
  }
  void receive(run::Result*& results) const {
    std::apply([&](const D&... part) { (part.receive(results), ...); }, parts);
  }
};

template <class X>
auto destination(X&& x) {
  using Plain = std::remove_cvref_t<X>;
  if constexpr (Element<Plain>) {
    static_assert(std::is_same_v<X, Plain&>, "weft: a scalar destination must be a variable");
    return ScalarDestination<Plain>{&x};
  } else if constexpr (is_tuple<Plain>) {
    return std::apply(
        []<class... P>(P&&... part) {
          return Destinations<decltype(destination(std::forward<P>(part)))...>{
              {destination(std::forward<P>(part))...}};
        },
        std::forward<X>(x));
  } else {
    static_assert(
        requires { view(x); },
        "weft: a destination must be an Array, a View, a contiguous range or a variable");
    return ArrayDestination<decltype(view(std::forward<X>(x)))>{view(std::forward<X>(x))};
  }
}

}  // namespace weft::detail
