// Kernels take row-major memory on their own device. Callers' arrays are used in place where they are that
// already, and copied where they are not.
#pragma once

#include <cstdint>

#include "core/memory.hpp"
#include "lanes/complex.hpp"
#include "lanewise/array.hpp"

namespace lanewise {

/// Queues a copy between views of one shape. It is complete on return if `to` is not on the context's GPU.
void copy_view(const Context& context, const View<const void>& from, const View<void>& to, int element_bytes);

template <class T>
void copy_view(const Context& context, const std::type_identity_t<View<const T>>& from, const View<T>& to) {
  copy_view(context, {from.data, from.shape, from.strides, from.device},
            {to.data, to.shape, to.strides, to.device}, sizeof(T));
}

template <class T>
bool is_usable_in_place(const Context& context, const View<T>& view) {
  return view.device == context.device() && view.is_contiguous() &&
         reinterpret_cast<std::uintptr_t>(view.data) % sizeof(T) == 0;
}

template <class T>
using Element = typename KernelElement<T>::Type;

template <class T>
View<T> view_of(const Context& context, Element<T>* data, const Shape& shape) {
  return {reinterpret_cast<T*>(data), shape, context.device()};
}

/// A row-major copy on the context's device.
template <class T>
Buffer<Element<T>> to_buffer(const Context& context, const View<const T>& view) {
  Buffer<Element<T>> buffer(context, view.size());
  copy_view(context, view, view_of<T>(context, buffer.data(), view.shape));
  return buffer;
}

/// Hands a result to the caller on `device`, with no copy if it is there already.
template <class T>
Array<T> to_array(const Context& context, const Buffer<Element<T>>& buffer, const Shape& shape,
                  Device device) {
  if (device == context.device()) return {buffer.memory(), shape, device};
  Array<T> array(shape, device);
  copy_view(context, view_of<T>(context, buffer.data(), shape), array.view());
  return array;
}

template <class T>
class Input {
 public:
  Input() = default;
  Input(const Context& context, const View<const T>& view)
      : data_(reinterpret_cast<const Element<T>*>(view.data)) {
    if (is_usable_in_place(context, view)) return;
    copy_ = to_buffer(context, view);
    data_ = copy_.data();
  }

  [[nodiscard]] const Element<T>* data() const { return data_; }

 private:
  Buffer<Element<T>> copy_;
  const Element<T>* data_ = nullptr;
};

template <class T>
class Output {
 public:
  /// `overlaps_input` forces a copy, for kernels that cannot write over what they read.
  Output(const Context& context, const View<T>& view, bool overlaps_input = false) : view_(view) {
    if (overlaps_input || !is_usable_in_place(context, view)) copy_ = {context, view.size()};
  }

  [[nodiscard]] Element<T>* data() const {
    return copy_.data() != nullptr ? copy_.data() : reinterpret_cast<Element<T>*>(view_.data);
  }

  /// Call once the result is written.
  void deliver(const Context& context) const {
    if (copy_.data() != nullptr) copy_view(context, view_of<T>(context, copy_.data(), view_.shape), view_);
  }

 private:
  View<T> view_;
  Buffer<Element<T>> copy_;
};

/// Whether the ranges of memory that two row-major views cover meet.
template <class A, class B>
bool overlap(const View<A>& a, const View<B>& b) {
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  return a.device == b.device && address(a.data) < address(b.data + b.size()) &&
         address(b.data) < address(a.data + a.size());
}

}  // namespace lanewise
