#pragma once

// Thrust's device memory as views, and device arrays as Thrust ranges, with no copy.

#include <thrust/device_ptr.h>

#include <weft/gpu.hpp>

namespace weft {

/// Borrows a thrust::device_vector or universal_vector, which must be on this GPU.
template <class Vector>
  requires requires(Vector& vector) { vector.data().get(); }
auto device_view(const Gpu& gpu, Vector& vector) {
  return device_view(gpu, thrust::raw_pointer_cast(vector.data()), vector.size());
}

/// The same for row-major memory at a Thrust pointer.
template <class T, std::integral... I>
auto device_view(const Gpu& gpu, thrust::device_ptr<T> data, I... extents) {
  return device_view(gpu, data.get(), extents...);
}

/// The start of an array's elements, for Thrust's algorithms.
template <class A>
  requires requires(A& array) { array.all().gpu(); }
auto thrust_begin(A& array) {
  return thrust::device_pointer_cast(array.data());
}
template <class A>
auto thrust_end(A& array) -> decltype(thrust_begin(array)) {
  return thrust_begin(array) + array.size();
}

}  // namespace weft
