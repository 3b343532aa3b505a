#pragma once

#include <complex>
#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise {

using Shape = std::vector<Index>;
using Complex64 = std::complex<float>;

/// The product of the lengths. Throws if one is negative or the product overflows.
Index element_count(const Shape& shape);
/// Strides, in elements, with the last axis fastest.
Shape row_major_strides(const Shape& shape);
/// "8 x 256 x 256"
std::string to_string(const Shape& shape);

/// Borrowed memory with a shape and strides in elements.
template <class T>
struct View {
  T* data = nullptr;
  Shape shape;
  Shape strides;
  Device device;

  View() = default;
  View(T* first, Shape lengths, Device where = {})
      : data(first), shape(std::move(lengths)), strides(row_major_strides(shape)), device(where) {}
  View(T* first, Shape lengths, Shape steps, Device where)
      : data(first), shape(std::move(lengths)), strides(std::move(steps)), device(where) {}
  template <class Mutable>
    requires std::same_as<const Mutable, T>
  View(const View<Mutable>& other) : View(other.data, other.shape, other.strides, other.device) {}

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] Index size() const { return element_count(shape); }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_contiguous() const {
    Index expected = 1;
    for (int axis = rank() - 1; axis >= 0; --axis) {
      if (shape[axis] != 1 && strides[axis] != expected) return false;
      expected *= shape[axis];
    }
    return true;
  }

  /// Axis i of the result is axis `axes[i]` of this view. Axes left out are held at index 0.
  [[nodiscard]] View with_axes(const std::vector<int>& axes) const {
    View result(data, {}, {}, device);
    for (const int axis : axes) {
      result.shape.push_back(shape.at(axis));
      result.strides.push_back(strides.at(axis));
    }
    return result;
  }

  /// Without the axes of length 1.
  [[nodiscard]] View squeezed() const {
    std::vector<int> axes;
    for (int axis = 0; axis < rank(); ++axis) {
      if (shape[axis] != 1) axes.push_back(axis);
    }
    return with_axes(axes);
  }

  /// With the axes in reverse order.
  [[nodiscard]] View transposed() const {
    return {data, {shape.rbegin(), shape.rend()}, {strides.rbegin(), strides.rend()}, device};
  }
};

namespace detail {
std::shared_ptr<void> allocate_array(Index count, Index element_bytes, Device device);
void copy_elements(const View<const void>& from, const View<void>& to, int element_bytes,
                   const Execution& execution);
}  // namespace detail

/// Owned, row-major memory. A new array's elements are not initialised.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(const Shape& shape, Device device = {})
      : Array(detail::allocate_array(element_count(shape), sizeof(T), device), shape, device) {}
  /// Takes a share in memory allocated elsewhere.
  Array(std::shared_ptr<void> memory, Shape shape, Device device)
      : memory_(std::move(memory)), shape_(std::move(shape)), device_(device) {}
  Array(const Array&) = delete;
  Array(Array&&) noexcept = default;
  Array& operator=(const Array&) = delete;
  Array& operator=(Array&&) noexcept = default;
  ~Array() = default;

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index size() const { return memory_ ? element_count(shape_) : 0; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Device device() const { return device_; }

  [[nodiscard]] View<T> view() { return {data(), shape_, device_}; }
  [[nodiscard]] View<const T> view() const { return {data(), shape_, device_}; }
  operator View<T>() { return view(); }
  operator View<const T>() const { return view(); }

 private:
  std::shared_ptr<void> memory_;
  Shape shape_;
  Device device_;
};

/// Copies between views of one shape, whatever their strides and devices. Elements have 4, 8 or 16 bytes.
template <class T>
void copy_into(const std::type_identity_t<View<const T>>& from, const View<T>& to,
               const Execution& execution = {}) {
  detail::copy_elements(View<const void>(from.data, from.shape, from.strides, from.device),
                        View<void>(to.data, to.shape, to.strides, to.device), sizeof(T), execution);
}

/// A row-major copy on `device`.
template <class T>
Array<std::remove_const_t<T>> to_array(const View<T>& view, Device device = {},
                                       const Execution& execution = {}) {
  Array<std::remove_const_t<T>> result(view.shape, device);
  copy_into(view, result.view(), execution);
  return result;
}

}  // namespace lanewise
