#pragma once

// Functions for Python, through nanobind. docs/python.md is the manual.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>

#include <array>
#include <memory>
#include <weft/interop/tensor.hpp>
#include <weft/weft.hpp>

namespace weft::python {

/// A parameter that is an array. It takes any, so that the error can say what is wrong with it.
template <class T, int Rank>
struct Given {
  nanobind::ndarray<nanobind::ro> array;
};

/// How a parameter of this type arrives from Python, and how it is then passed to the function.
template <class P>
struct Parameter {
  static_assert(ir::Scalar<P>,
                "weft: a parameter is a number, a weft::View<const T, Rank> or a tuple of these");
  using Type = P;
  using Passed = P;

  static P borrow(P number, const char* /*name*/) { return number; }
};

template <class T, int Rank>
struct Parameter<View<T, Rank>> {
  using Type = Given<std::remove_const_t<T>, Rank>;
  using Passed = View<const T, Rank>;

  static Passed borrow(const Type& given, const char* name) {
    const auto& array = given.array;
    const nanobind::dlpack::dtype type = array.dtype();
    return interop::checked_host_view<const T, Rank>({const_cast<void*>(array.data()),
                                                      array.device_type(),
                                                      {type.code, type.bits, type.lanes},
                                                      static_cast<int>(array.ndim()),
                                                      array.shape_ptr(),
                                                      array.stride_ptr()},
                                                     name);
  }
};

template <class... P>
struct Parameter<std::tuple<P...>> {
  using Type = std::tuple<typename Parameter<P>::Type...>;
  using Passed = std::tuple<typename Parameter<P>::Passed...>;

  static Passed borrow(const Type& fields, const char* name) {
    return std::apply([&](const auto&... x) { return Passed{Parameter<P>::borrow(x, name)...}; },
                      fields);
  }
};

/// Hands a result over to Python. An array becomes NumPy's, with no copy.
template <ir::Scalar T>
T handed_over(T number) {
  return number;
}

template <class T, int Rank>
auto handed_over(Array<T, Rank> array) {
  static_assert(interop::TensorElement<T> && !std::is_same_v<T, bfloat16>,
                "weft: NumPy has no such elements; return arrays of numbers, and cast bfloat16");
  using Owned = Array<T, Rank>;
  auto owned = std::make_unique<Owned>(std::move(array));
  std::size_t shape[Rank];
  for (int k = 0; k < Rank; ++k) shape[k] = static_cast<std::size_t>(owned->extent(k));
  const nanobind::capsule owner(owned.get(),
                                [](void* p) noexcept { delete static_cast<Owned*>(p); });
  T* const data = owned.release()->data();
  // An array of nothing has no memory, but NumPy wants an address.
  static T nowhere{};
  constexpr interop::DataType type = interop::data_type<T>;
  return nanobind::ndarray<nanobind::numpy, nanobind::ndim<Rank>>(
      data ? data : &nowhere, Rank, shape, owner, nullptr, {type.code, type.bits, 1});
}

template <class... R>
auto handed_over(std::tuple<R...> results) {
  return std::apply(
      [](R&... result) {
        return std::tuple<decltype(handed_over(std::move(result)))...>{
            handed_over(std::move(result))...};
      },
      results);
}

/// Raises the Python exception that stands for a Weft error.
[[noreturn]] inline void raise(const Error& error) {
  PyObject* const kind = dynamic_cast<const interop::WrongKind*>(&error) ? PyExc_TypeError
                         : dynamic_cast<const IndexError*>(&error)       ? PyExc_IndexError
                         : dynamic_cast<const ArithmeticError*>(&error)  ? PyExc_ZeroDivisionError
                         : dynamic_cast<const DeviceError*>(&error)      ? PyExc_RuntimeError
                                                                         : PyExc_ValueError;
  PyErr_SetString(kind, error.what());
  throw nanobind::python_error();
}

/// What nanobind calls.
template <class F, class... P>
struct Bound {
  F function;
  std::array<const char*, sizeof...(P)> names;

  auto operator()(const typename Parameter<P>::Type&... given) const {
    try {
      std::size_t next = 0;
      [[maybe_unused]] const auto name = [&] { return names[next++]; };
      return handed_over(without_gil({Parameter<P>::borrow(given, name())...}));
    } catch (const Error& error) {
      raise(error);
    }
  }

  auto without_gil(const std::tuple<typename Parameter<P>::Passed...>& arguments) const {
    const nanobind::gil_scoped_release unlocked;
    return std::apply(function, arguments);
  }
};

/// Adds `function` to a module, for parameters of the types `P` with these names. It runs without
/// the GIL. `function` is a weft::fn, or anything that takes the same and gives the same.
template <class... P, class F>
void def(nanobind::module_& module, const char* name, F function,
         const std::array<const char*, sizeof...(P)>& parameters, const char* doc = "") {
  for (const char* const parameter : parameters)
    if (!parameter) throw Error(name + std::string(" needs a name for each of its parameters"));
  std::apply(
      [&](auto... parameter) {
        module.def(name, Bound<F, P...>{function, parameters}, nanobind::arg(parameter)..., doc);
      },
      parameters);
}

}  // namespace weft::python

template <class T, int Rank>
struct nanobind::detail::type_caster<weft::python::Given<T, Rank>> {
  using Given = weft::python::Given<T, Rank>;
  using Shown = std::conditional_t<std::is_arithmetic_v<T>, const T, ro>;
  using Described = make_caster<ndarray<Shown, ndim<Rank>, device::cpu>>;
  NB_TYPE_CASTER(Given, Described::Name)

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return try_cast(source, value.array, false);
  }
};
