#pragma once

#include <utility>
#include <weft/gpu/lang/best.hpp>
#include <weft/gpu/lang/device_array.hpp>
#include <weft/lang/eval.hpp>

// Device arrays as operands, as results and as destinations.
namespace weft::detail {

template <class T, class L>
struct DeviceLeaf : Leaf<Symbolic<T, L::rank>, holds::arrays | holds::device_data,
                         scalar_count<T> * run::array_words(L::rank)> {
  DeviceView<const T, L::rank> elements;

  void pack(Word* words) const { ArrayLeaf<T, L>{{}, elements.addresses()}.pack(words); }

  template <class Scope>
  static constexpr Ids lower(const DeviceLeaf* /*self*/, const Scope& scope, int word) {
    return declare_argument<T, L>(scope.tape, word, run::on_device);
  }
};

template <class T, int Rank>
struct Adapter<DeviceView<T, Rank>> {
  template <Passing>
  static DeviceLeaf<std::remove_const_t<T>, LayoutFor<false, Rank>> node(
      const DeviceView<T, Rank>& x) {
    return {{}, x};
  }
};

template <class T, int Rank>
struct Adapter<DeviceArray<T, Rank>> {
  using Borrowed = DeviceLeaf<T, LayoutFor<true, Rank>>;
  struct MaybeCaptured : Borrowed {
    static constexpr int traits = Borrowed::traits | holds::containers;
  };

  template <Passing passing, class X>
  static auto node(X&& x) {
    if constexpr (passing == Passing::AsArgument) {
      return Borrowed{{}, std::as_const(x).all()};
    } else if constexpr (std::is_lvalue_reference_v<X>) {
      return MaybeCaptured{{{}, std::as_const(x).all()}};
    } else {
      const Shared<DeviceArray<T, Rank>> owner(std::forward<X>(x));
      return Owning<Borrowed, DeviceArray<T, Rank>>{{{}, (*owner).all()}, owner};
    }
  }
};

template <class T, int Rank>
struct ArrayDestination<DeviceView<T, Rank>> {
  using Form = Symbolic<T, Rank>;
  static constexpr int traits = holds::device_data;

  DeviceView<T, Rank> elements;

  void aim(DestinationSlot*& slots, run::Result*& results) const {
    for (int k = 0; k < scalar_count<T>; ++k) results[k].on_device = true;
    ArrayDestination<View<T, Rank>>{elements.addresses()}.aim(slots, results);
  }
  void receive(run::Result*& results) const { results += scalar_count<T>; }
};

/// Finds the GPU of the first device array in a tree or a destination, and checks the others.
template <class X>
void find_gpu(const X& x, const Gpu*& found) {
  const auto in_each = [&](const auto&... part) { (find_gpu(part, found), ...); };
  if constexpr (!(X::traits & holds::device_data)) {
    return;
  } else if constexpr (requires { x.elements; }) {
    const Gpu& gpu = x.elements.gpu();
    if (!found) found = &gpu;
    if (gpu.queue().device != found->queue().device)
      throw DeviceError("an array is on " + gpu.name() + " but the call runs on another device, " +
                        found->name() + "; move it with to_host and to_device");
  } else if constexpr (requires { x.operands; }) {
    boost::hana::unpack(x.operands, in_each);
  } else if constexpr (requires { x.parts; }) {
    std::apply(in_each, x.parts);
  } else {
    in_each(x.body);
  }
}

template <>
struct Home<true> {
  template <int Results>
  struct Kept {
    gpu::DeviceBuffer buffers[Results + 1];
    const run::Result* first = nullptr;

    gpu::DeviceBuffer* room(const run::Result* results) {
      first = results;
      return buffers;
    }

    template <class T, int Rank, class Target>
    DeviceArray<T, Rank> take(run::Result*& next, const Target& target) {
      const Gpu& gpu = gpu_of(target);
      typename DeviceArray<T, Rank>::Extents extents;
      std::copy_n(next->shape, Rank, extents.begin());
      if constexpr (Simple<T>) {
        return {gpu, std::move(buffers[next++ - first]), extents};
      } else {
        auto structs =
            std::apply([&](auto... n) { return DeviceArray<T, Rank>(gpu, n...); }, extents);
        for_each_scalar_view(structs.all().addresses(), [&](const auto& part) {
          const memory::Strided dest = memory::erase(part);
          const memory::RowMajor source(gpu::pointer_to(buffers[next++ - first].address()),
                                        dest.element_bytes, Rank, dest.extents);
          gpu::copy(gpu, dest, true, source.array, true);
        });
        return structs;
      }
    }
  };

  static Gpu target(const auto&... data) { return first_of(nullptr, data...); }

  template <class Target>
  static Target reaching(const Target& target, const auto&... data) {
    if constexpr (std::is_same_v<Target, Gpu>) {
      return first_of(&target, data...);
    } else if constexpr (std::is_same_v<Target, Best>) {
      const Gpu& home = first_of(nullptr, data...);
      return {target.gpu && target.gpu->queue().device == home.queue().device ? *target.gpu : home,
              true};
    } else if constexpr (requires { target.inner; }) {
      Target wrapper = target;
      wrapper.inner = reaching(target.inner, data...);
      return wrapper;
    } else {
      static_assert(sizeof(Target) == 0,
                    "weft: this target cannot reach device memory; name a GPU or weft::best(), or "
                    "use weft::to_host");
      return target;
    }
  }

  /// Assigning a plain array needs no program.
  template <class Target, class To, class Tree>
    requires requires(const Tree& tree) {
      requires std::is_same_v<typename To::value_type,
                              typename decltype(tree.elements)::value_type>;
      requires To::rank == decltype(tree.elements)::rank;
      requires Simple<typename To::value_type>;
    }
  static void copy(const Target& target, const ArrayDestination<To>& dest, const Tree& whole,
                   Site site) {
    const memory::Strided to = erased(dest.elements);
    const memory::Strided from = erased(whole.elements);
    run::Result result;
    result.destination = &to;
    std::copy_n(from.extents, from.rank, result.shape);
    run::check_destination(result, site);
    if (memory::overlaps_itself(to)) run::raise_self_overlap(to, site);
    gpu::copy(gpu_of(target), to, (ArrayDestination<To>::traits & holds::device_data) != 0, from,
              (Tree::traits & holds::device_data) != 0);
  }

 private:
  static const Gpu& gpu_of(const Gpu& gpu) { return gpu; }
  static const Gpu& gpu_of(const Best& best) { return *best.gpu; }
  static const Gpu& gpu_of(const auto& wrapper) { return gpu_of(wrapper.inner); }

  static const Gpu& first_of(const Gpu* found, const auto&... data) {
    (find_gpu(data, found), ...);
    return *found;
  }

  template <class Elements>
  static memory::Strided erased(const Elements& elements) {
    if constexpr (requires { elements.gpu(); })
      return gpu::erase(elements);
    else
      return memory::erase(elements);
  }
};

}  // namespace weft::detail
