#pragma once

#include <string>
#include <weft/memory/narrow.hpp>
#include <weft/memory/view.hpp>

// DLPack's description of an array, whichever header declares it.
namespace weft::interop {

struct DataType {
  enum Code { Int = 0, Unsigned = 1, Float = 2, Brain = 4, Complex = 5, Bool = 6 };

  int code;
  int bits;
  int lanes = 1;

  bool operator==(const DataType&) const = default;

  /// As NumPy spells it.
  std::string name() const {
    if (*this == DataType{Bool, 8}) return "bool";
    constexpr const char* families[] = {"int",    "uint",    "float", "handle",
                                        "bfloat", "complex", "bool"};
    return (code <= Bool ? families[code] : "type " + std::to_string(code) + " of width ") +
           std::to_string(bits) + (lanes == 1 ? "" : 'x' + std::to_string(lanes));
  }
};

template <class T>
concept TensorElement = std::is_arithmetic_v<T> || memory::Narrow<std::remove_const_t<T>>;

template <TensorElement T>
inline constexpr DataType data_type{std::is_same_v<const T, const bool>       ? DataType::Bool
                                    : std::is_same_v<const T, const bfloat16> ? DataType::Brain
                                    : !std::is_integral_v<T>                  ? DataType::Float
                                    : std::is_signed_v<T>                     ? DataType::Int
                                                                              : DataType::Unsigned,
                                    8 * sizeof(T)};

/// DLPack's numbers for the kinds of memory.
namespace device {
inline constexpr int cpu = 1, cuda = 2, pinned = 3, managed = 13;
}

struct Tensor {
  void* data;
  int device;
  DataType type;
  int rank;
  const std::int64_t* extents;
  const std::int64_t* strides;  ///< None means row-major.
};

/// The tensor has the wrong type of element, or is in the wrong kind of memory.
struct WrongKind : Error {
  using Error::Error;
};

/// The tensor's elements, if they are what is asked for. `name` is for the errors.
template <TensorElement T, int Rank>
View<T, Rank> checked_view(const Tensor& tensor, const char* name) {
  if (tensor.type != data_type<T>)
    throw WrongKind(name + (" must hold " + data_type<T>.name()) + ", not " + tensor.type.name());
  if (tensor.rank != Rank)
    throw ShapeError(name + (" must have rank " + std::to_string(Rank)) + ", not the shape " +
                     memory::format_shape(tensor.extents, tensor.rank));
  typename Lmad<Rank>::Axes extents;
  for (int k = 0; k < Rank; ++k) extents[k] = tensor.extents[k];
  Lmad<Rank> lmad = Lmad<Rank>::row_major(extents);
  for (int k = 0; k < Rank && tensor.strides; ++k) lmad.strides[k] = tensor.strides[k];
  if (lmad.size() > 0 &&
      (!tensor.data || reinterpret_cast<std::uintptr_t>(tensor.data) % alignof(T) != 0))
    throw Error(name + (" is not at an aligned address for " + data_type<T>.name()) + "; copy it");
  return {static_cast<T*>(tensor.data), lmad};
}

template <TensorElement T, int Rank>
View<T, Rank> checked_host_view(const Tensor& tensor, const char* name) {
  if (tensor.device != device::cpu && tensor.device != device::pinned)
    throw WrongKind(name + (" must be in host memory, not on DLPack's device type " +
                            std::to_string(tensor.device)));
  return checked_view<T, Rank>(tensor, name);
}

}  // namespace weft::interop
