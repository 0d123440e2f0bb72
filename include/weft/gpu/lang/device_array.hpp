#pragma once

#include <utility>
#include <weft/gpu/lang/target.hpp>
#include <weft/memory/array.hpp>

namespace weft {

/// Borrows device memory through an LMAD. Host code cannot dereference it.
template <class T, int Rank = 1>
class DeviceView : public memory::SymbolicIndexing<DeviceView<T, Rank>> {
 public:
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;

  DeviceView(Gpu gpu, T* origin, const Lmad<Rank>& lmad)
      : gpu_(std::move(gpu)), addresses_(origin, lmad) {}
  template <class U>
    requires std::is_same_v<const U, T> && (!std::is_const_v<U>)
  DeviceView(const DeviceView<U, Rank>& other)
      : DeviceView(other.gpu(), other.data(), other.lmad()) {}

  const Gpu& gpu() const { return gpu_; }
  /// The device's address of the element whose indices are all zero.
  T* data() const { return addresses_.data(); }
  const Lmad<Rank>& lmad() const { return addresses_.lmad(); }
  std::int64_t size() const { return addresses_.size(); }
  std::int64_t extent(int axis) const { return addresses_.extent(axis); }
  std::int64_t stride(int axis) const { return addresses_.stride(axis); }

  /// The same memory through another layout.
  template <int Other>
  DeviceView<T, Other> relaid(const Lmad<Other>& lmad) const {
    return {gpu_, data(), lmad};
  }

  using memory::SymbolicIndexing<DeviceView>::operator[];

  /// A view of a row; or, of a vector, an expression for an element.
  template <std::integral I>
  auto operator[](I i) const {
    if constexpr (Rank == 1)
      return index_symbolically(*this, i);
    else
      return DeviceView<T, Rank - 1>(gpu_, addresses_[i].data(), addresses_[i].lmad());
  }

  /// An expression for an element.
  template <class... I>
  auto operator()(const I&... at) const {
    return index_symbolically(*this, at...);
  }

  /// The layout as a View, for arithmetic on addresses alone.
  const View<T, Rank>& addresses() const { return addresses_; }

 private:
  Gpu gpu_;
  View<T, Rank> addresses_;
};

namespace gpu {

template <class T, int Rank>
memory::Strided erase(const DeviceView<T, Rank>& elements) {
  return memory::erase(elements.addresses());
}

inline void copy(const Gpu& gpu, const memory::Strided& dest, bool to_device,
                 const memory::Strided& source, bool from_device) {
  gpu.queue().device->copy(gpu.queue(), dest, to_device, source, from_device);
}

}  // namespace gpu

/// Owns row-major device memory. Copying it copies the elements, on the device.
template <class T, int Rank = 1>
  requires std::is_trivially_destructible_v<T> && (!std::is_const_v<T>)
class DeviceArray : public memory::SymbolicIndexing<DeviceArray<T, Rank>> {
 public:
  using value_type = T;
  using Extents = std::array<std::int64_t, Rank>;
  static constexpr int rank = Rank;

  /// An array of zeros.
  template <std::integral... I>
    requires(sizeof...(I) == Rank)
  DeviceArray(const Gpu& gpu, I... extents)
      : DeviceArray(uninitialised(gpu, {static_cast<std::int64_t>(extents)...})) {
    gpu.queue().fill(buffer_.address(), 0, size() * std::int64_t{sizeof(T)});
  }

  /// A copy of what a view shows.
  explicit DeviceArray(const DeviceView<const T, Rank>& source)
      : DeviceArray(uninitialised(source.gpu(), source.lmad().extents)) {
    gpu::copy(gpu_, gpu::erase(all()), true, gpu::erase(source), true);
  }

  /// Takes over memory that already holds the elements.
  DeviceArray(Gpu gpu, gpu::DeviceBuffer buffer, const Extents& extents)
      : gpu_(std::move(gpu)), buffer_(std::move(buffer)), lmad_(Lmad<Rank>::row_major(extents)) {}

  static DeviceArray uninitialised(const Gpu& gpu, const Extents& extents) {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(memory::checked_count(extents.data(), Rank), sizeof(T), &bytes))
      memory::raise_bad_shape(extents.data(), Rank);
    return {gpu, gpu.queue().allocate(bytes), extents};
  }

  DeviceArray(const DeviceArray& other) : DeviceArray(other.all()) {}
  DeviceArray(DeviceArray&& other) noexcept
      : gpu_(other.gpu_),
        buffer_(std::move(other.buffer_)),
        lmad_(std::exchange(other.lmad_, {})) {}
  DeviceArray& operator=(DeviceArray other) noexcept {
    std::swap(gpu_, other.gpu_);
    std::swap(buffer_, other.buffer_);
    std::swap(lmad_, other.lmad_);
    return *this;
  }
  ~DeviceArray() = default;

  const Gpu& gpu() const { return gpu_; }
  /// On CUDA, a pointer that kernels and libraries accept. On OpenCL, only `device_view` does.
  T* data() { return reinterpret_cast<T*>(buffer_.address()); }
  const T* data() const { return reinterpret_cast<const T*>(buffer_.address()); }
  const Lmad<Rank>& lmad() const { return lmad_; }
  std::int64_t size() const { return lmad_.size(); }
  bool empty() const { return size() == 0; }
  std::int64_t extent(int axis) const { return lmad_.extents[axis]; }

  DeviceView<T, Rank> all() { return {gpu_, data(), lmad_}; }
  DeviceView<const T, Rank> all() const { return {gpu_, data(), lmad_}; }
  operator DeviceView<T, Rank>() & { return all(); }
  operator DeviceView<const T, Rank>() const& { return all(); }
  WEFT_REFUSED("a view of a temporary would dangle; name the array first")
  operator DeviceView<const T, Rank>() const&& { return all(); }

  using memory::SymbolicIndexing<DeviceArray>::operator[];

  template <std::integral I>
  auto operator[](I i) {
    return all()[i];
  }
  template <std::integral I>
  auto operator[](I i) const {
    return all()[i];
  }

  template <class... I>
  auto operator()(const I&... at) const {
    return index_symbolically(*this, at...);
  }

 private:
  Gpu gpu_;
  gpu::DeviceBuffer buffer_;
  Lmad<Rank> lmad_;
};

template <class T, int Rank>
DeviceView<T, Rank> view(DeviceView<T, Rank> already) {
  return already;
}
template <class T, int Rank>
DeviceView<T, Rank> view(DeviceArray<T, Rank>& array) {
  return array.all();
}
template <class T, int Rank>
DeviceView<const T, Rank> view(const DeviceArray<T, Rank>& array) {
  return array.all();
}
template <class T, int Rank>
DeviceView<const T, Rank> view(const DeviceArray<T, Rank>&& array) {
  static_assert(Rank < 0,
                "weft: a view of a temporary would dangle; name the array first, or pass it to the "
                "operation as it is");
  return array.all();
}

/// A row-major view of the caller's own device or managed memory.
template <class T, std::integral... I>
  requires(sizeof...(I) > 0)
DeviceView<T, sizeof...(I)> device_view(const Gpu& gpu, T* data, I... extents) {
  return {gpu, data, weft::view(data, extents...).lmad()};
}

/// A copy on the GPU of an Array, a View or a contiguous range.
template <class X>
auto to_device(const Gpu& gpu, const X& elements) {
  const auto source = weft::view(elements);
  using Source = decltype(source);
  auto array = DeviceArray<typename Source::value_type, Source::rank>::uninitialised(
      gpu, source.lmad().extents);
  gpu::copy(gpu, gpu::erase(array.all()), true, memory::erase(source), false);
  return array;
}

/// A copy on the host. It waits for the work that gives the elements.
template <class T, int Rank>
Array<std::remove_const_t<T>, Rank> to_host(const DeviceView<T, Rank>& elements) {
  auto array = Array<std::remove_const_t<T>, Rank>::uninitialised(elements.lmad().extents);
  gpu::copy(elements.gpu(), memory::erase(array.all()), false, gpu::erase(elements), true);
  return array;
}
template <class T, int Rank>
Array<T, Rank> to_host(const DeviceArray<T, Rank>& elements) {
  return to_host(elements.all());
}

}  // namespace weft
