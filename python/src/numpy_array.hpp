// NumPy arrays for calls that must cost well under a microsecond.
#pragma once

#include <algorithm>
#include <complex>
#include <string_view>

#include "casters.hpp"

namespace lanewise::python {

/// NumPy's objects, which are kept for the life of the process.
struct NumPy {
  nb::handle ndarray;
  nb::handle empty;
  nb::handle dtype;

  static const NumPy& get() {
    static const NumPy numpy = [] {
      const nb::module_ module = nb::module_::import_("numpy");
      const auto keep = [&](const char* name) { return nb::object(module.attr(name)).release(); };
      return NumPy{.ndarray = keep("ndarray"), .empty = keep("empty"), .dtype = keep("dtype")};
    }();
    return numpy;
  }
};

/// Python's name for the type of a buffer's elements, in this machine's byte order and alignment.
template <class T>
constexpr std::string_view buffer_format() {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? "f" : "d";
  return sizeof(T) == sizeof(Complex64) ? "Zf" : "Zd";
}

/// Borrows the memory of a plain NumPy array. Anything else holds no type.
class NumpyArray {
 public:
  explicit NumpyArray(nb::handle array) {
    if (!array.type().is(NumPy::get().ndarray)) return;
    if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) != 0) {
      PyErr_Clear();
    } else if (std::all_of(buffer_.strides, buffer_.strides + buffer_.ndim,
                           [&](Index stride) { return (stride & (buffer_.itemsize - 1)) == 0; })) {
      format_ = buffer_.format;
    }
  }
  NumpyArray(const NumpyArray&) = delete;
  NumpyArray(NumpyArray&&) = delete;
  NumpyArray& operator=(const NumpyArray&) = delete;
  NumpyArray& operator=(NumpyArray&&) = delete;
  ~NumpyArray() { PyBuffer_Release(&buffer_); }

  template <class T>
  [[nodiscard]] bool holds() const {
    return format_ == buffer_format<T>();
  }

  [[nodiscard]] std::string_view format() const { return format_; }
  [[nodiscard]] const Py_buffer& buffer() const { return buffer_; }
  [[nodiscard]] bool is_writable() const { return buffer_.readonly == 0; }

  /// `T` may be const.
  template <class T>
  [[nodiscard]] View<T> view() const {
    Shape strides(buffer_.strides, buffer_.strides + buffer_.ndim);
    for (Index& stride : strides) stride /= Index{sizeof(T)};
    return {static_cast<T*>(buffer_.buf), Shape(buffer_.shape, buffer_.shape + buffer_.ndim),
            std::move(strides), Device::cpu()};
  }

 private:
  Py_buffer buffer_{};
  std::string_view format_;
};

/// An uninitialised, row-major NumPy array.
template <class T>
std::pair<nb::object, View<T>> new_numpy_array(const Shape& shape) {
  // Our memory is aligned for vectors and comes back with its pages mapped, but takes longer to wrap.
  constexpr Index least_own_bytes = Index{32} * 1024;
  if (element_count(shape) >= least_own_bytes / Index{sizeof(T)}) {
    auto* const held = new Array<T>(shape);
    const nb::capsule owner(held, [](void* pointer) noexcept { delete static_cast<Array<T>*>(pointer); });
    const std::vector<std::size_t> lengths(shape.begin(), shape.end());
    return {nb::ndarray<nb::numpy, T>(held->data(), lengths.size(), lengths.data(), owner).cast(),
            held->view()};
  }
  constexpr char inexact = std::is_floating_point_v<T> ? 'f' : 'c';
  static const nb::handle dtype =
      NumPy::get().dtype((std::is_integral_v<T> ? 'i' : inexact) + std::to_string(sizeof(T))).release();
  const auto lengths = nb::steal(PyTuple_New(std::ssize(shape)));
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    PyTuple_SET_ITEM(lengths.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  nb::object array = NumPy::get().empty(lengths, dtype);
  Py_buffer buffer{};
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  View<T> view(static_cast<T*>(buffer.buf), shape);
  PyBuffer_Release(&buffer);
  return {std::move(array), std::move(view)};
}

}  // namespace lanewise::python
