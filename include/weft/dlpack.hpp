#pragma once

// DLPack tensors as views, and arrays as DLPack tensors, with no copy. It needs DLPack's header.

#include <dlpack/dlpack.h>

#include <weft/interop/tensor.hpp>
#include <weft/weft.hpp>

namespace weft {

class Gpu;
template <class T, int Rank>
class DeviceView;

namespace interop {

inline Tensor described(const DLTensor& tensor) {
  return {static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
          tensor.device.device_type,
          {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes},
          tensor.ndim,
          tensor.shape,
          tensor.strides};
}

/// The number by which CUDA knows a GPU.
int cuda_index(const auto& gpu) {
  if (gpu.queue().properties().cuda_index < 0)
    throw DeviceError(gpu.name() + " was opened through OpenCL, whose memory DLPack cannot share");
  return gpu.queue().properties().cuda_index;
}

/// A managed tensor together with what it describes.
template <class Managed, class X>
struct Exported {
  X array;
  Lmad<X::rank> lmad = array.lmad();
  Managed managed{};
};

}  // namespace interop

/// Borrows a tensor in host memory. It raises an error unless it has this type and rank.
template <interop::TensorElement T, int Rank = 1>
View<T, Rank> from_dlpack(const DLTensor& tensor) {
  return interop::checked_host_view<T, Rank>(interop::described(tensor), "the tensor");
}

/// Borrows a tensor in the memory of `gpu`.
template <interop::TensorElement T, int Rank = 1>
DeviceView<T, Rank> from_dlpack(const std::same_as<Gpu> auto& gpu, const DLTensor& tensor) {
  const interop::Tensor given = interop::described(tensor);
  const int index = interop::cuda_index(gpu);
  if (given.device != interop::device::managed &&
      (given.device != interop::device::cuda || tensor.device.device_id != index))
    throw DeviceError("the tensor is on device " + std::to_string(tensor.device.device_id) +
                      " of DLPack's type " + std::to_string(given.device) + ", not on " +
                      gpu.name());
  const View<T, Rank> addresses = interop::checked_view<T, Rank>(given, "the tensor");
  return {gpu, addresses.data(), addresses.lmad()};
}

/// A tensor that owns an Array or a DeviceArray, or borrows what a view shows. Its consumer calls
/// its deleter. With DLPack 1.0 or later, `Managed` may be DLManagedTensorVersioned.
template <class Managed = DLManagedTensor, class X>
  requires interop::TensorElement<typename std::remove_cvref_t<X>::value_type>
[[nodiscard]] Managed* to_dlpack(X&& array) {
  using Plain = std::remove_cvref_t<X>;
  using T = std::remove_pointer_t<decltype(std::declval<Plain&>().data())>;
  static_assert(
      std::is_same_v<X, Plain> || !requires { array.all(); },
      "weft: std::move the array to give it away, or pass weft::view(array) to lend it");
  constexpr bool versioned = requires(Managed m) { m.flags; };
  static_assert(versioned || !std::is_const_v<T>,
                "weft: only a DLManagedTensorVersioned can say that its elements are const");

  using Holder = interop::Exported<Managed, Plain>;
  DLDevice device{kDLCPU, 0};
  if constexpr (requires { array.gpu(); }) {
    device = {kDLCUDA, interop::cuda_index(array.gpu())};
    array.gpu().synchronize();  // A tensor names no stream.
  }
  auto* const holder = new Holder{std::forward<X>(array)};
  constexpr interop::DataType type = interop::data_type<T>;
  Managed& managed = holder->managed;
  managed.dl_tensor = {const_cast<std::remove_const_t<T>*>(holder->array.data()),
                       device,
                       Plain::rank,
                       {type.code, type.bits, 1},
                       holder->lmad.extents.data(),
                       holder->lmad.strides.data(),
                       0};
  managed.manager_ctx = holder;
  managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->manager_ctx); };
#ifdef DLPACK_MAJOR_VERSION
  if constexpr (versioned) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = std::is_const_v<T> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
#endif
  return &managed;
}

}  // namespace weft
